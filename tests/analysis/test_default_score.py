"""What ranks the cells: solved or not on a change to an existing project, and the composite from scratch."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.records import Epoch
from tests.dashboard.whole_site import whole_site
from tests.support.cheap import here, here_json, rows
from tests.support.grids import own_task
from tests.support.stored import Result, store_trials

GRID = "name: g\ntask: {task}\nrepeats: {repeats}\naxes: {{effort: [high, max]}}\n"


@pytest.fixture(autouse=True)
def fix():
    return own_task("fix", "prompt: Fix the bug.\nfrom_scratch: false")


def store(result_of, task="fix", repeats=3):
    return store_trials(GRID.format(task=task, repeats=repeats), result_of)


def solves_or_tidies(cell, repeat):
    """`max` solves two trials in three, untidily. `high` solves none, and has the higher composite."""
    if cell.axes["effort"] == "high":
        return Result(0.2, sonar=1, cost_usd=1)
    return Result(float(repeat < 3), sonar=0.2, cost_usd=2)


def effects(found):
    return {row["value"]: row["effect"] for axis in found["axes"] for row in axis["values"]}


def said(found):
    return " ".join(finding["sentence"] for finding in found["findings"])


def test_a_fix_outranks_tidy_code_that_fixes_nothing_also_once_the_task_is_gone(fix):
    store(solves_or_tidies)
    here("analyze", "--confirm", "confirm.yaml")
    assert "effort: [max]" in Path("confirm.yaml").read_text()
    shutil.rmtree(fix)
    open_lab().home.warehouse.unlink()

    found = here_json("analyze", "--budget", 2, "--target", 0.7)
    assert (found["metric"], effects(found)) == ("works", approx({"max": 1 / 3, "high": -1 / 3}))
    assert found["best_within_budget"]["axes"] == {"effort": "max"} and found["cheapest_reaching_target"] is None
    for sentence in (
        "The mean solve rate is 33%, over 6 trials in 2 cells.",
        "The best cell is effort=max. It solves 2 of 3 trials, at $2.000 a trial.",
        "No recommended cell reaches a solve rate of 70%.",
    ):
        assert sentence in said(found)
    assert rows("SELECT metric, score FROM recommendations") == [("works", approx(2 / 3))]
    assert effects(here_json("analyze", "--metric", "composite")) == approx({"high": 1 / 12, "max": -1 / 12})


def test_a_language_that_sonar_cannot_read_has_the_same_scale():
    store(lambda cell, repeat: Result(0.7, sonar=None))
    assert rows("SELECT DISTINCT metric, score FROM cell_results") == [("works", 1)]
    assert "Sonar" not in said(here_json("analyze"))


def test_a_solve_rates_interval_stays_between_none_and_all():
    store_trials("task: fix\nrepeats: 3\naxes: {effort: [max]}", solves_or_tidies)
    assert "The mean solve rate is 67% (95% interval 21% to 94%)" in said(here_json("analyze"))


@pytest.mark.parametrize("axes", ["linter: [on, off]", "linter: [on, off], playwright: [available, off]"])
def test_all_solved_against_none_is_clear_beside_other_axes(axes):
    grid = f"task: fix\nrepeats: 3\naxes: {{effort: [high, max], {axes}}}"
    store_trials(grid, lambda cell, repeat: Result(float(cell.axes["effort"] == "max")))
    assert [axis["axis"] for axis in here_json("analyze")["axes"] if axis["clear"]] == ["effort"]


def test_the_composites_interactions_stay_beside_it():
    store_trials("task: fix\naxes: {effort: [high, max], linter: [on, off]}", solves_or_tidies)
    assert sorted(rows("SELECT metric FROM interactions")) == [("cold_cost_usd",), ("composite",), ("works",)]


@pytest.mark.parametrize(("repeats", "clear", "reading"), [(2, False, "unclear"), (10, True, "better")])
def test_all_solved_against_none_has_an_interval(repeats, clear, reading):
    store(lambda cell, repeat: Result(float(cell.axes["effort"] == "max")), repeats=repeats)
    found, works = here_json("analyze"), here_json("paired")["totals"][0]
    assert (found["axes"][0]["clear"], works["reading"]) == (clear, reading)
    if clear:
        # Wilson's interval reaches 27.75 points from each side's rate, and Newcombe's joins the two.
        assert "the solve rate is 100.0 points higher with max than with high (95% interval 60.8 to 100.0)" in said(
            found
        )
        assert works["ci_low"] == approx(1 - 0.2775 * 2**0.5, abs=1e-4)


def test_a_mixed_grid_compares_its_tasks_on_works_and_each_keeps_its_own_score():
    store(solves_or_tidies, task="[fix, tetris]")
    found = here_json("analyze")
    assert [task["metric"] for task in (found, *found["other_tasks"])] == ["works", "composite"]
    assert (found["across_tasks_metric"], found["across_tasks"][0]["lowest"]) == ("works", approx(1 / 3))
    note = "The tasks are compared on works, so that they share a scale. Their own findings rank tetris by composite."
    assert note in here("analyze").output
    site = whole_site()
    assert note in site["grids/g/across-tasks.html"] and "<h2>Share that works" in site["grids/g/across-tasks.html"]
    assert here_json("paired")["metric"] == "works"


def test_the_paired_report_leads_with_it():
    store(solves_or_tidies)
    assert here_json("paired")["totals"][0]["metric"] == "works"
    headline = "the solve rate: 67% for “max” and 0% for “high”. Paired by task, the difference is +66.7 points"
    assert headline in here("paired").output and headline in whole_site()["grids/g/paired.html"]


def test_the_pages_rank_by_it():
    grid = store(solves_or_tidies)
    site = whole_site()
    assert "<h2>Share that works</h2>" in site["grids/g/tasks/fix/insights.html"]
    assert "The frontier of cost and share that works" in site["grids/g/tasks/fix/efficiency.html"]
    assert '<dt>Solved</dt><dd class="figure">2</dd><dd class="note">of 3 trials' in site["index.html"]
    for cell in grid.members:
        solved = "yes" if grid.labels_of(cell)["effort"] == "max" else "no"
        assert f'<dt>Solved</dt><dd class="figure">{solved}</dd>' in site[f"trials/{cell}/1-1/index.html"]


@pytest.mark.parametrize(
    ("task", "sonar", "versions", "expected"),
    [
        ("fix", 1, {}, ("works", 1, 0, -1)),
        ("fix", 1, {"sonar": "0-new-code"}, ("works", 1, 0, -1)),
        ("fix", 1, {"functional": "0"}, ("works", 1, 0, None)),
        ("tetris", 1, {}, ("composite", 0.875, 0.625, -0.25)),
        ("tetris", None, {}, ("functional", 0.75, 0.25, -0.5)),
    ],
)
@pytest.mark.sample(2)
def test_epochs_are_compared_by_it(task, sonar, versions, expected):
    grid = store(lambda cell, repeat: Result(0.75, sonar=sonar, versions=versions), task, repeats=1)
    for cell in grid.members:
        open_lab().trials.open_epoch(cell, Epoch(number=2, reason="the model changed", repeats=(1,)))
    store(lambda cell, repeat: Result(0.25, sonar=sonar), task, repeats=1)

    assert rows("SELECT DISTINCT metric, score_before, score_after, score_change FROM epoch_changes") == [expected]
    page, change = whole_site()["grids/g/epochs.html"], expected[-1]
    assert (">2 of 2<" in page) == (change is not None) and f">{expected[1]:.3f}<" in page
    assert ("No change is given for 2 cells" if change is None else f"<strong>−{-change:.3f}</strong>") in page
