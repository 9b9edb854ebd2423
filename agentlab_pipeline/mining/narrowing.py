"""Runs only some of a task's tests, where its command allows that."""

import re

from agentlab_pipeline.scoring.checkers.hidden_tests.runs import Runs
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite, checks_of
from agentlab_pipeline.tasks.task import Task, load_task
from agentlab_pipeline.workspace.install.build import ensure_environment


def runs_for(task: Task) -> Runs:
    """Builds the task's environment if it must."""
    environment = ensure_environment(task)
    takes_arguments = re.search(r"\$\{?[@*#]", checks_of(load_task(task.source)).command)
    return Runs(environment.arguments if environment and takes_arguments else None)


def related_tests(suite: Suite) -> list[str]:
    """The changed test files, and those that are named after a changed file."""
    stems = {_stem(path) for path in suite.needed} - {"", "index", "init", "main"}
    tests = (path for path in suite.roles.tests if path in suite.solved)
    return sorted(path for path in tests if path in suite.hidden.written or _stem(path) in stems)


def _stem(path: str) -> str:
    return re.sub(r"^tests?_|_test$", "", path.rpartition("/")[2].partition(".")[0]).strip("_")
