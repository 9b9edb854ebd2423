"""Runs only some of a task's tests, where its command allows that."""

import re

from agentlab_pipeline.environments.recipes.registry import arguments_for
from agentlab_pipeline.scoring.checkers.hidden_tests.runs import Runs
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite, checks_of
from agentlab_pipeline.tasks.material import read_starter
from agentlab_pipeline.tasks.patch import hidden_patch, reference_patch
from agentlab_pipeline.tasks.task import Task


def runs_for(task: Task) -> Runs:
    """It builds nothing, since another environment would undo a finished task's check."""
    if not re.search(r"\$\{?[@*#]", checks_of(task).command):
        return Runs()
    if task.install:
        hidden = hidden_patch(task)
        files = hidden.over(reference_patch(task).over(read_starter(task).files))
        return Runs(arguments_for(files, list(hidden.written), task.install))
    # A command of the user's own, which takes test files.
    return Runs(list) if task.image else Runs()


def related_tests(suite: Suite) -> list[str]:
    """The changed test files, and those that are named after a changed file."""
    stems = {_stem(path) for path in suite.needed} - {"", "index", "init", "main"}
    tests = (path for path in suite.roles.tests if path in suite.solved)
    return sorted(path for path in tests if path in suite.hidden.written or _stem(path) in stems)


def _stem(path: str) -> str:
    return re.sub(r"^tests?_|_test$|_spec$|Tests?$", "", path.rpartition("/")[2].partition(".")[0]).strip("_").lower()
