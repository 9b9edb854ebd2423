"""Agents that a grid defines in YAML."""

import json
import re
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.agents.registry import agent_of
from agentlab_pipeline.store.lab import open_lab
from tests.support.cheap import here, published
from tests.support.grids import ids, planned, refusal, write
from tests.support.mock_provider import MockProvider, Say, by_turn, call
from tests.support.tiny_recipe import TINY
from tests.support.tiny_task import tiny_task

EXAMPLE = re.search(r"```yaml\n(.*?)```", (Path(__file__).parents[2] / "docs/own-agents.md").read_text(), re.DOTALL)[1]
GUIDANCE = {"guidance": {"with": {"prompt": "Keep ${MODEL} as it is.", "files": {"AGENTS.md": {"text": "Be exact."}}}}}


def run(mock, name, recipe, wire, task_keys=""):
    task, axes = str(tiny_task(extra=task_keys)), {"model": "m", "linter": "off", **GUIDANCE}
    grid = {"task": task, "repeats": 1, "agent": name, "agents": {name: recipe}, "axes": axes}
    path = write("grid.yaml", json.dumps(grid | {"models": {"m": mock.model(wire=wire)}}))
    here("run", path, "--max-spend", 10)
    return published("SELECT agent, works, cost_usd FROM trials JOIN cells USING (cell_id)")


def test_a_script_solves_a_task_and_is_billed():
    with MockProvider(by_turn(call("shell", command="echo 42 > answer.txt; echo Oops"), Say("Done."))) as mock:
        assert run(mock, "tiny", TINY, "anthropic") == [("tiny", True, pytest.approx(mock.billed_usd))]
    assert "Be exact." in mock.requests[0].prompt and mock.requests[0].prompt.endswith("Keep ${MODEL} as it is.")
    assert published("SELECT tool_errors FROM trials") == [(1,)]
    [(confirming,)] = published("SELECT confirm_grid FROM recommendations")
    assert ids(confirming) == list(open_lab().trials.cell_ids())


@pytest.mark.thorough
def test_the_manuals_example_runs():
    def script(request):
        solved = request.turn or "run_shell_command" not in request.tool_names
        return Say("Done.") if solved else call("run_shell_command", command="echo 42 > answer.txt")

    with MockProvider(script) as mock:
        found = run(mock, "qwen", yaml.safe_load(EXAMPLE)["agents"]["qwen"], "chat")
    assert found == [("qwen", True, pytest.approx(mock.billed_usd))]
    assert json.dumps(mock.requests[0].body).count("Be exact.") == 1


def test_the_definition_is_in_the_cells_id_and_travels_with_it():
    builtin, own = planned(EXAMPLE).cells
    assert agent_of(own.brief).wires == ("chat",)
    assert [
        cell_id == cell.id
        for cell_id, cell in zip(ids(EXAMPLE.replace("0.24.4", "0.24.5")), (builtin, own), strict=True)
    ] == [True, False]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("@0.24.4", "@latest", "exact version"),
        ("${MODEL}", "${MODLE}", "Did you mean 'MODEL'"),
        ("${API_KEY}", "sk-5f2c9e71d0aa", "gets no secret"),
        ("${BASE_URL}", "$BASE_URL", "with the braces"),
        ("~/.qwen", ".qwen", "must start with ~/"),
        ("wire: chat", "wire: openai", "is not a wire"),
        ("wire: chat", "wire: chat\n    failed_call_pattern: (", "regular expression"),
        ("qwen:", "codex:", "is not an agent"),
        ("qwen --yolo", "qwen '--yolo", "cannot be split"),
    ],
)
def test_a_mistake_is_named(old, new, words):
    assert words in refusal(EXAMPLE.replace(old, new))


def test_a_shipped_agents_name_is_taken():
    assert "is taken" in refusal(EXAMPLE.replace("builtin, qwen", "builtin").replace("  qwen:", "  Claude-Code:"))


def test_a_program_can_stash_and_commit_in_a_new_repository():
    work = "git status -s; echo 42 >answer.txt; git stash -uq; git stash pop >/dev/null; git add .; git commit -qm A"
    with MockProvider(by_turn(call("shell", command=f"{work}; git log --format=%s"), Say("Done."))) as mock:
        assert run(mock, "tiny", TINY, "anthropic", "git_init: true")[0][1] is True
    assert '"A\\nInitial commit' in json.dumps(mock.requests[1].body)
