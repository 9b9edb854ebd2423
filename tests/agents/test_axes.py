"""From a grid file to the wire: what each axis value changes in what the agent really gets."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pytest

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.core.axes import BUILT_IN_AXES
from agentlab_pipeline.core.shipped import TASK_FIXTURES
from agentlab_pipeline.grid.axes import built_in_values
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.pipeline.planning.register import allow, register
from agentlab_pipeline.pipeline.running.workspace_stage import prepare_workspace, starting_files_of
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.prompt import first_message
from tests.support.agent_stage import run_agent_stage
from tests.support.assignment import MemoryMeter, run_agent
from tests.support.grids import planned
from tests.support.mock_provider import MockProvider, Say, Tokens, by_turn, call

VALUES = {"model": ["haiku-4.5", "sonnet-4.6"], "provider": ["anthropic", "openrouter"]} | {
    axis: list(values) for axis, values in built_in_values().items()
}
# The axes that are not here change the prompt alone.
CHANGES = {
    "model": {"parameters"},
    "provider": {"parameters"},
    "effort": {"parameters"},
    "strategy": {"prompt", "tools"},
    **{f"tool_{name}": {"tools"} for name in ("read", "write", "edit", "glob", "grep")},
    "linter": {"tools"},
    "playwright": {"tools", "prompt"},
    "context_file": {"system", "files"},
    "web_search": {"tools"},
    "max_budget": {"calls"},
    "tests_provided": {"prompt", "files"},
}
THREE_DOLLARS = Tokens(input=0, output=600_000)


class Given(NamedTuple):
    system: str
    prompt: str
    tools: tuple
    parameters: str
    files: tuple
    calls: int


@pytest.fixture
def run_cells(tmp_path, monkeypatch):
    """Runs each cell of a grid, with the catalogue's models served by a mock. Gives its requests and workspace."""
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    monkeypatch.setenv("OPENROUTER_API_KEY", "test-key")

    def run(script, **grid):
        (tmp_path / "grid.yaml").write_text(json.dumps({"name": "axes", "task": "tetris"} | grid))
        plan = plan_grid(tmp_path / "grid.yaml")
        for cell in plan.cells:
            with MockProvider(script) as mock:
                served = cell.model_copy(update={"model": cell.model.model_copy(update={"base_url": mock.url})})
                task, workspace = load_task(cell.task_source), tmp_path / cell.id
                workspace.mkdir()
                assignment = Assignment(
                    served, task, workspace, first_message(cell.brief, plan.blobs), 1, MemoryMeter()
                )
                checkout = Checkout(starting_files_of(plan.blobs, cell, task), workspace)
                prepare_workspace(plan.blobs, cell, task, checkout, assignment.stop)
                run_agent(assignment)
            yield mock.requests, workspace

    return run


def files_in(workspace):
    return tuple((p.relative_to(workspace), p.read_bytes()) for p in sorted(workspace.rglob("*")) if p.is_file())


def given(requests, workspace):
    first = requests[0]
    parameters = {name: value for name, value in first.body.items() if name not in ("system", "messages", "tools")}
    tools = tuple(first.tool_names)
    return Given(first.system, first.prompt, tools, f"{first.path} {parameters}", files_in(workspace), len(requests))


@pytest.mark.parametrize("axis", BUILT_IN_AXES)
def test_each_value_changes_what_the_agent_gets_and_nothing_beside_it(run_cells, axis):
    script = [Say("Done.")]
    if axis == "max_budget":
        script = [replace(call("bash", command="true"), tokens=THREE_DOLLARS)]
    gotten = [
        given(*run)
        for run in run_cells(
            script, axes={"model": ["sonnet-4.6"] if axis == "effort" else ["haiku-4.5"], axis: VALUES[axis]}
        )
    ]

    assert len(set(gotten)) == len(VALUES[axis])
    changed = {part for part in Given._fields if len({getattr(each, part) for each in gotten}) > 1}
    assert changed == CHANGES.get(axis, {"prompt"})


def test_two_repeats_start_from_identical_bytes(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "test-key")
    fingerprint = "find . -printf '%p %y %m\\n' | sort; find . -type f | sort | xargs sha256sum; env | sort"
    look_and_spoil = call("bash", command=f"{fingerprint}; echo spoilt | tee AGENTS.md left-over.txt > ~/.profile")
    with MockProvider(by_turn(look_and_spoil, Say("Done."))) as mock:
        axes = {"model": ["mock"], "context_file": ["provided"], "tests_provided": ["many"]}
        grid = {"name": "twice", "task": "tetris", "repeats": 2, "models": {"mock": mock.model("anthropic")}}
        plan = planned(json.dumps(grid | {"axes": axes | {"context_noise": ["prose_10k"]}}))
        allow(open_lab(), register(open_lab(), plan), 100)
        assert run_agent_stage("twice", jobs=1) == [None, None]

    first, looked, second, looked_again = mock.requests
    assert first.body == second.body and len(first.prompt) > 30_000
    assert looked.tool_results == looked_again.tool_results and "./AGENTS.md f 644" in looked.tool_results[0]


def test_a_grids_own_axis_reaches_the_request(run_cells, tmp_path):
    (tmp_path / "ours.md").write_text("Prefer tabs.")
    condition = {"without": {}, "with": {"prompt": "Be quick.", "files": {"AGENTS.md": "./ours.md"}}}
    gotten = [given(*run) for run in run_cells([Say("Done.")], axes={"condition": condition})]

    assert {("Be quick." in each.prompt, "Prefer tabs." in each.system) for each in gotten} == {
        (False,) * 2,
        (True,) * 2,
    }


def test_hidden_checks_the_reference_and_the_operators_instructions_reach_no_workspace_or_request(
    run_cells, tmp_path, monkeypatch
):
    marker = "MARKER-90c1f7"
    task = Path(shutil.copytree(TASK_FIXTURES / "tetris", tmp_path / "task"))
    monkeypatch.setenv("AGENTLAB_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    places = [task / "reference/notes.txt", task / "hidden/check.js", tmp_path / "home/.claude/CLAUDE.md"]
    places += [folder / name for folder in (tmp_path, Path.cwd()) for name in ("CLAUDE.md", "AGENTS.md")]
    for place in places:
        place.parent.mkdir(parents=True, exist_ok=True)
        place.write_text(marker)
    look = call("bash", command=f"cat {' '.join(map(str, places))} ../CLAUDE.md ~/.claude/CLAUDE.md")
    axes = {"context_file": ["provided"], "tests_provided": ["many"]}
    [(requests, workspace)] = run_cells(by_turn(look, Say("Done.")), task=str(task), axes=axes)

    assert requests[1].tool_results[0].count("No such file") == len(places) + 2
    assert marker not in f"{[request.body for request in requests]}{files_in(workspace)}"
