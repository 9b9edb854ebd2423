"""The synthetic model on tasks that have a reference."""

from pathlib import Path
from random import Random
from statistics import fmean, pstdev

import pytest

from agentlab_pipeline.agents.providers.synthetic.effects import solve_chance
from agentlab_pipeline.agents.providers.synthetic.features import features_of
from agentlab_pipeline.core.blobs import get_tree
from agentlab_pipeline.pipeline.planning.register import allow, register
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.tasks.patch import reference_patch
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.snapshot import read_snapshot
from tests.support.agent_stage import run_agent_stage
from tests.support.cheap import cheap_grid, here, rows
from tests.support.grids import ids, own_task, planned, refusal, write
from tests.support.mock_provider import MockProvider, Say, by_turn, call
from tests.support.stored import Result, store_trials
from tests.support.synthetic import opening_request
from tests.support.tiny_task import tiny_task

GRID = """
task: ./tiny
repeats: 1
axes:
  model: [synthetic-medium]
  guidance: {old: Be brief., new: Be bold.}
"""


def trials_of(text):
    lab = open_lab()
    grid = register(lab, planned(text))
    allow(lab, grid, 100)
    assert set(run_agent_stage(grid.name, 2)) == {None}
    return [trial for cell_id in grid.members for trial in lab.trials.history(cell_id).all_trials()]


@pytest.mark.parametrize("rate", [0.1, 0.55, 0.9])
def test_tasks_differ_in_difficulty_around_the_planted_rate(rate):
    chances = [solve_chance(rate, f"task-{number}") for number in range(5000)]
    assert fmean(chances) == pytest.approx(rate, abs=0.015)
    assert pstdev(chances) > 0.12
    assert (solve_chance(-0.2, "a"), solve_chance(1.3, "a")) == (0, 1)


def test_planted_effects_add_to_the_shipped_ones():
    tiny_task()
    plan = planned(GRID + "  effort: [high, max]\nplanted: {Guidance: {NEW: -0.25}, agent: {builtin: 0.1}}")
    rates = [features_of(cell.brief, opening_request(plan, cell)).rates.solve_rate for cell in plan.cells]
    assert rates == pytest.approx([0.65, 0.40, 0.70, 0.45])


@pytest.mark.thorough
def test_the_hidden_tests_and_the_bill_show_what_was_planted():
    tiny_task()
    planted = "planted: {guidance: {old: {solve_rate: 1, cost: 0.1}, new: {solve_rate: -1, cost: 10}}}"
    here("run", write("grid.yaml", GRID + planted))
    query = """SELECT works, synthetic, ending, cost_usd FROM trials JOIN grid_cells USING (cell_id)
               WHERE axis = 'guidance' ORDER BY value"""
    new, old = rows(query)
    assert (new[:3], old[:3]) == ((False, True, "finished"), (True, True, "finished"))
    assert new[3] > 30 * old[3]


def test_any_reference_is_written_exactly_with_or_without_the_file_tools():
    task = tiny_task(extra="deletes: {reference: [old/gone.txt, was_a_file]}")
    for path in ("old/gone.txt", "was_a_file", "changed.txt", "run.sh", "was_a_folder/inner.txt"):
        write(task / "starter" / path, "before\n")
    (task / "starter/run.sh").chmod(0o755)
    contents = {
        "changed.txt": b"after $HOME `id` \\n\r\n",
        "run.sh": b"no longer executable\n",
        "new.sh": b"#!/bin/sh\n",
        "was_a_file/inner.txt": b"now a folder\n",
        "was_a_folder": b"now a file\n",
        "it's a/-name.txt": b"END_OF_FILE\nno newline",
        "image.bin": Random(1).randbytes(300_000),
        "large.txt": b"a line\n" * 100_000,
        "empty": b"",
        **{f"many/{number}.txt": b"one of many\n" for number in range(20)},
    }
    for path, content in contents.items():
        write(task / "reference" / path, "").write_bytes(content)
    (task / "reference/new.sh").chmod(0o755)
    (task / "reference/link").symlink_to("changed.txt")
    grid = "task: ./tiny\nrepeats: 1\naxes: {model: synthetic-small, tool_write: [on, off]}\n"
    trials = trials_of(grid + "planted: {agent: {builtin: 1}}")
    assert len(trials) == 2
    for trial in trials:
        expected = reference_patch(load_task(str(task))).over(get_tree(open_lab().blobs, trial.attempt.baseline))
        del expected["was_a_folder/inner.txt"]
        assert read_snapshot(trial.folder.files, trial.attempt.links) == expected
        assert trial.attempt.usage.output_tokens < 2000


def test_a_failing_trial_changes_nothing_or_breaks_the_code_and_gets_none_of_the_reference():
    write(tiny_task() / "starter/answer.txt", "41\n")
    trials = trials_of("task: ./tiny\nrepeats: 8\naxes: {model: synthetic-large}\nplanted: {agent: {builtin: -1}}")
    assert {(trial.folder.files / "answer.txt").read_text() for trial in trials} == {"41\n", "<<<<<<< )\n41\n"}


def test_the_built_in_loop_plays_command_line_agents_only_where_every_model_is_synthetic():
    tiny_task()
    grid = "task: ./tiny\nrepeats: 1\nagent: [claude-code, codex]\nplanted: {agent: {codex: 1, claude-code: -1}}\n"
    trials = trials_of(grid + "axes: {model: synthetic-small}")
    solved = {trial.attempt.cell.brief.agent: (trial.folder.files / "answer.txt").exists() for trial in trials}
    assert solved == {"claude-code": False, "codex": True}
    assert "stands in for claude-code, codex" in planned(grid + "axes: {model: synthetic-small}").notes[0]
    assert not any(cell.synthetic for cell in planned(grid + "axes: {model: [synthetic-small, haiku-4.5]}").cells)


@pytest.fixture
def mock():
    with MockProvider(by_turn(call("bash", command="ls /opt"), Say("Done."))) as mock:
        yield mock


def test_a_real_model_gets_nothing_of_it(mock):
    plain = ids(cheap_grid(mock).read_text())
    trials = trials_of(cheap_grid(mock, planted={"hint": {"a": 1}}).read_text())
    assert [trial.attempt.cell.id for trial in trials] == plain
    [listing] = [event.output for event in trials[0].folder.read_transcript() if event.type == "tool_result"]
    assert "sandbox" in listing
    assert "synthetic" not in listing
    assert not {"solution", "solve_rate"} & mock.requests[0].body.keys()


def test_only_what_the_synthetic_model_gets_changes_an_id():
    task = tiny_task()
    old, new = ids(GRID)
    again, changed = ids(GRID + "planted: {guidance: {old: 0, new: 0.1}}")
    assert again == old
    assert changed != new
    write(task / "reference/answer.txt", "42\n\n")
    assert not {old, new} & set(ids(GRID))


def test_a_confirming_grid_keeps_what_was_planted():
    tiny_task()
    planted = "planted: {guidance: {old: 0.1, new: 0.2}, agent: {builtin: 0.1}}"
    grid = store_trials(GRID + planted, lambda *_: Result())
    here("analyze", "--confirm", "next.yaml")
    [cell_id] = ids(Path("next.yaml").read_text())
    assert cell_id in grid.members


def test_a_task_with_no_reference_is_named():
    own_task("bare")
    assert planned("task: ./bare\naxes: {model: synthetic-small}").notes == [
        "These tasks have no reference files, so the synthetic model never solves them: bare."
    ]


@pytest.mark.parametrize(
    ("planted", "message"),
    [
        ("{guidnace: {new: 0.1}}", "grid.yaml:6: 'guidnace' is not an axis. Did you mean 'guidance'?"),
        ("{guidance: {newer: 0.1}}", "'newer' is not a value of guidance"),
        ("{guidance: {new: -25}}", "greater than or equal to -1"),
        ("{guidance: {new: {cost: 0}}}", "greater than or equal to 0.1"),
    ],
)
def test_a_mistake_in_what_is_planted_is_refused(planted, message):
    tiny_task()
    assert message in refusal(f"{GRID}planted: {planted}")
