import jsonschema
import pytest
import yaml

from agentlab_pipeline.analysis.suite import results
from agentlab_pipeline.core.blobs import get_tree
from agentlab_pipeline.findings.search.view import search_of
from agentlab_pipeline.grid.designs import search
from agentlab_pipeline.grid.json_schema import grid_schema
from agentlab_pipeline.pipeline.planning.register import add_grid
from agentlab_pipeline.pipeline.searching.cells import SearchCells
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import open_lab
from tests.support.cheap import here, here_json
from tests.support.grids import own_task, planned, reasons, refusal, write

TWO = "axes: {linter: [on, off]}\n"


def own_axes(*sizes):
    axes = {
        f"x{axis}": {f"v{n}": {"prompt": f"Rule {axis}.{n}"} for n in range(size)} for axis, size in enumerate(sizes)
    }
    return yaml.safe_dump({"axes": axes})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{TWO}goal: best", "grid.yaml:2: only a search has a goal"),
        (f"{TWO}design: search\ngoal: cheapest", "as in `goal: {cheapest_within: 0.03}`"),
        (f"{TWO}design: search\ngoal: {{cheapest_within: 3}}", "3 points as 0.03"),
        (f"{TWO}design: search\ngoal: {{cheapest_within: -0.1}}", "3 points as 0.03"),
        (f"{TWO}design: search\ngoal: {{cheapest: 0.1}}", "Did you mean 'cheapest_within'"),
        ("design: search", "two configurations or more"),
        ("design: search\naxes: {model: [synthetic-small, haiku-4.5]}", "synthetic models against real ones"),
        (f"design: search\n{own_axes(100, 100, 100)}", "1,000,000 configurations on 1 task. The limits are 5,000"),
    ],
)
def test_a_mistake_is_named(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize(("goal", "margin"), [("best", None), ("{cheapest_within: 0.03}", 0.03)])
def test_a_goal_is_read_and_fits_the_schema(goal, margin):
    text = f"{TWO}design: search\ngoal: {goal}"
    jsonschema.validate(yaml.safe_load(text), grid_schema())
    assert planned(text).search.space.cheapest_within == margin


def test_whatever_can_be_searched_can_be_pooled():
    assert search.MAX_CONFIGURATIONS <= results.MAX_CONFIGURATIONS and search.MAX_PAIRS <= results.MAX_PLACES


def test_without_repeats_a_configuration_may_get_about_a_hundred_trials():
    repeats = [planned(f"{text}\n").repeats for text in (f"{TWO}design: search", f"{TWO}design: search\nrepeats: 3")]
    assert repeats == [100, 3]
    assert planned("task: small-fixes\ndesign: search\naxes: {effort: [high, max]}").repeats == 13


def test_configurations_are_one_only_if_they_are_the_same_on_every_task():
    for name, readme in (("a", "Be brief."), ("b", "Another.")):
        write(own_task(f"suite/{name}") / "starter/README.md", readme)
    values = "{none: {}, blank: {}, brief: {files: {README.md: {text: Be brief.}}}}"
    plan = planned(f"task: ./suite\ndesign: search\naxes: {{guide: {values}}}")
    assert plan.search.space.configurations == (("none",), ("brief",))
    assert reasons(plan) == {"redundant: with guide: blank the agent gets exactly what it gets with guide: none": 2}


def test_thousands_of_configurations_make_no_cell_until_one_is_chosen():
    for number in range(55):
        own_task(f"suite/t{number:02}", f"prompt: Fix bug {number}.")
    text = f"task: ./suite\ndesign: search\n{own_axes(10, 10, 20)}exclude: [{{when: {{task: t00, x0: v0}}}}]"
    path = write("big.yaml", text)
    plan = here_json("plan", path)
    assert (plan["search"]["configurations"], plan["search"]["most_trials"]) == (2000, 3 * (110_000 - 200))
    assert plan["cells"] == [] and plan["forecast"]["worst_case_usd"] == 0
    assert here_json("add", path)["partitions"] == []
    assert not Home.from_environment().trials.exists()


def test_plan_gives_the_allowance_as_the_bill():
    said = here("plan", "demo-search").stdout
    assert "among 12 configurations on 8 tasks" in said and "at most --max-spend" in said
    assert "Worst case" not in said


@pytest.mark.parametrize(
    "text",
    [
        "task: [tetris, csv_pipeline]\naxes: {linter: [on, off], human_language: [en, es], effort: [max]}\ntimeout: 5m",
        "agent: [builtin, codex, pi]\naxes: {model: [synthetic-small], context_noise: [clean, prose_1k]}",
        "axes: {model: [haiku-4.5, sonnet-4.6], provider: [anthropic, openrouter], max_budget: [0.5, high]}",
        "axes: {guide: {'no': {}, '1.10': {files: {AGENTS.md: ./guide.md}}}}\nexclude: []\nstep_limit: [5, 9]",
    ],
)
def test_the_cells_that_a_search_makes_later_are_those_of_the_full_grid(text):
    write("guide.md", "Be brief.")
    full = {cell.id: cell for cell in planned(text).cells}
    grid = add_grid(write("search.yaml", f"{text}\ndesign: search"), None)
    cells, most = SearchCells(open_lab(), grid), search_of(grid).most
    made = [cells.add(configuration, task)[0] for configuration, task in zip(*most.nonzero(), strict=True)]
    assert {cell.id: cell for cell in made} == full
    for cell in made:
        assert get_tree(open_lab().blobs, cell.brief.files) is not None
        assert not cell.brief.noise or open_lab().blobs.get(cell.brief.noise)
