"""A task folder that has left, and a full disk, fail whatever touches them next. The message names the cause."""

import errno
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.scoring.structural import StructuralScorer
from agentlab_pipeline.store.faults import describe
from tests.support.cheap import SOLVES, cheap_grid, here, here_json, rows, trials_started
from tests.support.command import agentlab
from tests.support.disk import disk_to_fill, fill
from tests.support.mock_provider import MockProvider


@pytest.fixture
def mock():
    with MockProvider(SOLVES) as mock:
        yield mock


@pytest.mark.parametrize("stage", ["agent", "scoring"])
def test_a_task_folder_that_moves_in_mid_run_is_named_and_costs_no_trial(mock, monkeypatch, stage):
    def moving(work):
        def move_and_work(*arguments):
            if not moved:
                moved.append(task.rename("elsewhere"))
            return work(*arguments)

        return move_and_work

    grid, task, moved = cheap_grid(mock, repeats=2), Path("tiny").resolve(), []
    if stage == "agent":
        mock.script = moving(SOLVES)
    else:
        monkeypatch.setattr(StructuralScorer, "score", moving(StructuralScorer.score))
    said = f"The task folder {task} was moved, renamed or deleted."
    problems = here_json("run", grid, "--max-spend", 9, "--jobs", 1, expect=1)["problems"]
    assert [(problem[: len(said)], count) for problem, count in problems.items()] == [(said, 2)]
    assert here_json("status")["grids"][0]["obstacles"][0].startswith(said)
    with pytest.raises(BadInputError, match="Was it moved"):
        here("run", grid)

    moved[0].rename(task)
    assert here_json("run", grid)["left"] == 0
    assert rows("SELECT functional FROM trials") == [(1,), (1,)]
    assert trials_started(mock) == {("m", "a"): 2}


@pytest.fixture
def small_disk():
    with disk_to_fill() as disk:
        yield disk or pytest.skip("this user cannot mount a disk to fill")


@pytest.mark.parametrize("variable", ["AGENTLAB_HOME", pytest.param("AGENTLAB_SCRATCH", marks=pytest.mark.thorough)])
@pytest.mark.thorough
def test_a_disk_that_fills_in_mid_run_is_named(mock, small_disk, variable):
    def fills(request):
        fill(small_disk)
        return SOLVES(request)

    grid, env, mock.script = cheap_grid(mock), {variable: str(small_disk / "ours")}, fills
    said = agentlab("run", grid, "--max-spend", 9, env=env, expect=1).stderr
    assert f"The disk of {small_disk}/ours" in " ".join(said.split()) and "Traceback" not in said

    (small_disk / "filler").unlink()
    mock.script = SOLVES
    agentlab("run", grid, env=env)


@pytest.mark.parametrize(
    "error",
    [
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
        OSError(errno.EDQUOT, os.strerror(errno.EDQUOT), "/some/file"),
        shutil.Error([("a", "b", f"[Errno 28] {os.strerror(errno.ENOSPC)}")]),
        sqlite3.OperationalError("database or disk is full"),
    ],
)
def test_each_way_of_saying_that_a_disk_is_full_is_known(error):
    assert " is full. Free some space" in describe(error)


def test_another_fault_of_the_disk_keeps_its_own_words():
    assert (
        describe(PermissionError(errno.EACCES, "Permission denied")) == "PermissionError: [Errno 13] Permission denied"
    )


def test_rescore_passes_over_a_dropped_cell_whose_task_has_moved(mock):
    here("run", cheap_grid(mock), "--max-spend", 9)
    grid = cheap_grid(mock, hints=("b",), task="./elsewhere")
    Path("tiny").rename("elsewhere")
    here("add", grid)
    assert "no grid has them and their task's folder is gone: 1" in here("rescore").output
