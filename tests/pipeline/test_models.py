from dataclasses import replace
from datetime import timedelta

import pytest

from agentlab_pipeline.pipeline.models import fingerprint as listing
from agentlab_pipeline.pipeline.models.check import check_models
from agentlab_pipeline.pipeline.models.fingerprint import superseded_names
from agentlab_pipeline.pipeline.planning.register import allow
from agentlab_pipeline.pipeline.running.top_up import next_requests
from agentlab_pipeline.store.lab import open_lab
from tests.support.cheap import SOLVES, cheap_grid, here, here_json, published, trials_started
from tests.support.mock_provider import Fault, MockProvider
from tests.support.stored import Result, store_trials


def listed(**created):
    return [{"id": name, "object": "model", "created": moment} for name, moment in created.items()]


@pytest.fixture
def mock():
    with MockProvider(SOLVES, models=listed(m=1, other=1)) as mock:
        yield mock


def stored(mock, result_of=lambda cell, repeat: Result(), **grid):
    text = cheap_grid(mock, **{"models": ("m", "other"), "hints": ("a", "b"), "repeats": 2} | grid).read_text()
    return store_trials(text, result_of)


def stale_cells(grid):
    check_models(open_lab())
    stale = published("SELECT DISTINCT cell_id FROM trials WHERE stale")
    return sorted((grid.labels_of(cell_id)["model"], grid.labels_of(cell_id)["hint"]) for (cell_id,) in stale)


def due(reason):
    return next_requests(open_lab(), reason, most=99, busy=(), was_cancelled=lambda launch: False)


def test_a_changed_listing_marks_that_models_cells_stale_and_says_the_cost(mock):
    grid = stored(mock)
    assert stale_cells(grid) == []
    mock.models = listed(m=2, other=1)
    assert stale_cells(grid) == [("m", "a"), ("m", "b")]
    again = check_models(open_lab())
    assert again.opened == {} and (again.reruns.trials, again.reruns.expected_usd) == (4, 2.0)
    assert "about $2.00" in here("status").stdout

    assert due("rerun") == [], "the schedule's allowance is zero until it is given one"
    allow(open_lab(), None, 50)
    assert {request.cell_id for request in due("rerun")} == set(again.reruns.stale_cells)
    assert mock.requests == []


@pytest.mark.parametrize(
    "trouble", [Fault(500), Fault(401), Fault(200, body="<html>"), [], [{"id": "m"}, {"id": "other"}]]
)
@pytest.mark.sample(2)
def test_an_outage_is_no_change(mock, trouble):
    grid = stored(mock)
    for models in (mock.models, trouble, mock.models):
        mock.models = models
        assert stale_cells(grid) == []
    mock.models = listed(m=1, other=2)
    assert len(stale_cells(grid)) == 2


def test_a_retired_model_is_reported_and_not_rerun(mock):
    grid = stored(mock, lambda cell, repeat: Result(age=timedelta(days=9)), max_age="7d")
    mock.models = listed(other=1)
    assert stale_cells(grid) == [("other", "a"), ("other", "b")]
    assert "m at http://127.0.0.1" in next(line for line in here("status").stdout.splitlines() if "RETIRED" in line)


def test_results_past_the_maximum_age_are_stale(mock):
    ages = {"a": timedelta(days=8), "b": timedelta(days=6)}
    grid = stored(mock, lambda cell, repeat: Result(age=ages[cell.axes["hint"]]), max_age="7d")
    assert stale_cells(grid) == [("m", "a"), ("other", "a")]


def test_replies_show_a_change_where_there_is_no_list(mock):
    mock.models = Fault(404)

    def result(cell, repeat):
        old = cell.axes["hint"] == "a"
        version = "v1" if old or cell.axes["model"] == "other" else "v2"
        return Result(served_model=version, age=timedelta(days=old))

    assert stale_cells(stored(mock, result)) == [("m", "a")]


@pytest.mark.parametrize(
    ("served", "gone"),
    [("", ""), ("aaa", ""), ("aab", "a"), ("abab", ""), ("ababa", ""), ("abc", "ab"), ("ab" + "a" * 10, "b")],
)
def test_a_name_is_gone_once_it_has_stopped_answering(served, gone):
    assert superseded_names(list(served)) == set(gone)


def test_only_the_trials_before_a_change_are_stale_however_late_the_schedule_first_looks(mock, monkeypatch):
    monkeypatch.setattr(listing, "_FRESH_S", 0)
    here("run", cheap_grid(mock, hints=("early",)), "--max-spend", 9)
    mock.models = listed(m=2)
    mock.script = lambda request: replace(SOLVES(request), cost=0.25)
    grid = cheap_grid(mock, hints=("early", "late"))
    assert "Cells that are stale now: 1." in here("run", grid).stderr
    assert published("SELECT count(*) FROM trials WHERE stale") == [(1,)]
    assert here_json("check-models")["reruns"]["trials"] == 1
    assert due("top_up") == [], "a grid does not pay for reruns unless its operator asks"
    here("run", grid)
    assert trials_started(mock) == {("m", "early"): 2, ("m", "late"): 1}
    assert published("SELECT epoch, stale FROM trials ORDER BY 1") == [(1, False), (2, False)]


def test_the_paired_report_names_stale_cells(mock):
    grid = stored(mock, models=("m",))
    stale_cells(grid)
    assert "Stale" not in here("paired").stdout
    mock.models = listed(m=2)
    stale_cells(grid)
    assert "results are too old: 2." in here("paired").stdout
