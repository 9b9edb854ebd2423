"""What the assets tell the UI. tests/operating/test_shown.py looks at it in a browser."""

from urllib.request import urlopen

import pytest
from dagster import AssetKey

from agentlab_pipeline.core.shipped import SHIPPED
from agentlab_pipeline.core.usage import Usage
from agentlab_pipeline.defs.assets.warehouse import is_behind
from agentlab_pipeline.defs.definitions import defs
from agentlab_pipeline.defs.instance.partitions import CELLS, add_missing_partitions, cell_id_of
from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.findings.highlights import Highlights
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.pipeline.loading import FINDING_TABLES
from agentlab_pipeline.pipeline.planning.register import register
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.warehouse.schema import SEARCH_DECISIONS, SEARCH_ROUNDS
from tests.support.browser import served
from tests.support.cheap import SOLVES, cheap_grid, here, here_json
from tests.support.grids import planned
from tests.support.mock_provider import Fault, MockProvider
from tests.support.searches import Launched, search_grid
from tests.support.stored import Result, store_trials, without_fsync
from tests.support.tiny_task import tiny_task

THINKS = Result(usage=Usage(output_tokens=1000, reasoning_tokens=100))


@pytest.fixture
def mock():
    with MockProvider(SOLVES) as mock:
        yield mock


@pytest.fixture
def instance():
    with open_instance(open_lab()) as instance:
        yield instance


def refreshed(instance):
    """By asset: its metadata."""
    result = defs.resolve_job_def("refresh_findings").execute_in_process(instance=instance)
    shown = [event.materialization for event in result.get_asset_materialization_events()]
    return {one.asset_key.path[0]: one.metadata for one in shown}


def statuses(instance):
    keys = instance.get_dynamic_partitions("cells")
    found = [instance.get_status_by_partition(AssetKey(name), keys, CELLS) for name in ("agent_run", "composite_score")]
    return {status.value for by_key in found for status in by_key.values()}


def test_a_cell_stays_red_until_its_last_repeat_works(mock, instance):
    # The repeat that works comes last, in a run of its own.
    mock.script = lambda request: Fault(400, "Bad.") if len(mock.requests) <= 3 else SOLVES(request)
    grid = cheap_grid(mock, repeats=2)
    done = here_json("run", grid, "--max-spend", 9, "--jobs", 1, expect=1)
    assert (done["ran"], done["left"], list(done["problems"].values())) == (1, 1, [1])
    assert statuses(instance) == {"FAILED"}
    assert here_json("run", grid)["ran"] == 1
    assert statuses(instance) == {"MATERIALIZED"}


def test_every_finding_has_rows_and_sentences_and_a_link_that_opens(mock, instance, monkeypatch):
    def result(cell, repeat):
        able, hinted = cell.axes["model"] == "able", cell.axes["hint"] == "b"
        return Result(functional=0.1 + 0.4 * able + 0.3 * able * hinted + 0.02 * repeat, cost_usd=0.1 + able)

    store_trials("name: down\naxes: {linter: [on, off]}", lambda cell, repeat: Result(error="Down."), published=False)
    store_trials("name: thinking\naxes: {effort: [high, max]}", lambda cell, repeat: THINKS, published=False)
    Launched(search_grid(tasks=2, name="searched"), 100).go(workers=1, most=2)
    tasks = [str(tiny_task(name)) for name in ("one", "two")]
    store_trials(cheap_grid(mock, models=("able", "weak"), hints=("a", "b"), repeats=3, task=tasks).read_text(), result)
    with served() as dashboard:
        monkeypatch.setenv("AGENTLAB_DASHBOARD_URL", dashboard)
        shown = refreshed(instance)
        for table in (*FINDING_TABLES, SEARCH_ROUNDS, SEARCH_DECISIONS):
            metadata = shown[table.name]
            assert "sentences" in metadata, table.name
            assert "top rows" in metadata or table.name == "finding_notes", table.name
            with urlopen(metadata["dashboard"].url) as page:
                assert page.status == 200
    assert shown["main_effects"]["top rows"].records[0].data["value"] == "able"
    assert {shown["main_effects"][name].text.split(", ")[1] for name in ("about", "about (2)")} == {
        "task one",
        "task two",
    }


def test_a_finding_that_cannot_be_shown_stops_no_refresh(instance, monkeypatch):
    monkeypatch.setattr(Highlights, "of", lambda self, table: 1 / 0)
    assert "ZeroDivisionError" in refreshed(instance)["main_effects"]["about"].text


def test_the_link_goes_where_the_dashboard_serves_unless_told(instance, monkeypatch):
    assert "default: 8050" in " ".join(here("dashboard", "--help").stdout.replace("│", "").split())
    assert refreshed(instance)["main_effects"]["dashboard"].url == "http://127.0.0.1:8050/"
    monkeypatch.setenv("AGENTLAB_DASHBOARD_URL", "lab.example:8050")
    assert "must begin with http" in refreshed(instance)["main_effects"]["dashboard"].text


def test_a_new_allowance_is_shown_though_no_trial_landed(mock, instance):
    here("add", cheap_grid(mock))
    assert refreshed(instance)["grid_progress"]["grids"].records[0].data["allowance"] == "none"
    assert not is_behind(instance, open_lab())
    here("allow", "grid", "--max-spend", 12)
    assert is_behind(instance, open_lab())
    assert refreshed(instance)["grid_progress"]["grids"].records[0].data["allowance"] == "$12.00"
    assert not is_behind(instance, open_lab())


def keys_of(instance, plan):
    with without_fsync():
        register(open_lab(), plan)
    keys = add_missing_partitions(instance, open_lab())
    assert all(cell_id_of(key) == cell_id for cell_id, key in keys.items())
    return keys


def as_listed(key):
    return key[:13], key[-13:]


@pytest.mark.parametrize("name", ["demo", "first", "screening"])
def test_the_ends_of_the_keys_tell_a_shipped_grids_cells_apart(instance, name):
    keys = keys_of(instance, plan_grid(SHIPPED / f"grid_definitions/{name}.yaml", None)).values()
    values = {tuple(end.partition("~")[side] for end, side in zip(as_listed(key), (0, 2), strict=True)) for key in keys}
    assert len(values) == len(keys)


@pytest.mark.parametrize(
    ("models", "starts"),
    [
        (("claude-haiku-4-5", "claude-sonnet-4-5"), {"haiku", "sonnet"}),
        (("gpt-4o", "gpt-4o-mini"), {"4o", "4o_mini"}),
        (("claude-sonnet-4-5", "claude-sonnet-4-6", "glm-5"), {"cs45", "cs46", "g5"}),
        (("a.b", "a-b"), {"1", "2"}),
    ],
)
def test_a_key_starts_with_what_sets_its_value_apart(mock, instance, models, starts):
    keys = keys_of(instance, planned(cheap_grid(mock, models=models).read_text()))
    assert {key.partition("~")[0] for key in keys.values()} == starts


def test_a_cell_keeps_the_key_that_an_earlier_release_gave_it(mock, instance):
    plan = planned(cheap_grid(mock, hints=("a", "b")).read_text())
    old = f"grid-hint_a-{plan.cells[0].id}"
    instance.add_dynamic_partitions("cells", [old])
    keys = keys_of(instance, plan)
    assert keys[plan.cells[0].id] == old
    assert sorted(instance.get_dynamic_partitions("cells")) == sorted(keys.values())
