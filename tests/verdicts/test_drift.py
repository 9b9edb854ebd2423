"""What changes under a task is not blamed on the agent."""

import json
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import _format_1_fingerprint
from agentlab_pipeline.tasks.checks import CHECKS_ENV
from agentlab_pipeline.tasks.task import load_task
from tests.support.cheap import here
from tests.support.projects import write_all
from tests.support.runners import PROJECTS, expected_of, score, unchecked_task, verdict

TWO = pytest.mark.parametrize("runner", ["pytest", "node"])
# For what does not depend on the runner. Node's starts sooner.
EITHER = pytest.mark.parametrize("runner", ["node", pytest.param("pytest", marks=pytest.mark.thorough)])


def folder_task(runner):
    """Its starter and environment are folders, which can change."""
    project = PROJECTS[runner]
    settings = project.settings(Path.cwd()) | {"environment": str(Path("environment").resolve())}
    write_all("environment", {"dependency.txt": "1"})
    write_all("starter", project.starter | project.product())
    task = unchecked_task(".", project.starter | project.product(), project.hidden | project.fix, **settings)
    changed = yaml.safe_load((task / "task.yaml").read_text()) | {"starter": "../starter"}
    (task / "task.yaml").write_text(yaml.safe_dump(changed))
    here("check-task", task, "--repeats", 2)
    return task


@EITHER
def test_a_changed_starter_reference_or_environment_is_refused_until_it_is_checked(runner):
    task, source = folder_task(runner), PROJECTS[runner].source
    for path in (Path("starter", source), task / "reference" / source, Path("environment/dependency.txt")):
        before = path.read_text()
        path.write_text(before + "\n")
        with pytest.raises(BadInputError, match="check-task"):
            score(task, {})
        path.write_text(before)
        assert verdict(score(task, PROJECTS[runner].fix)) == (1, True)


def later_task(runner, monkeypatch, old_text, new_text):
    """After its check, the machine changes so that a text in the hidden tests reads differently."""
    project = PROJECTS[runner]
    flag = '__import__("os").getenv("LATER")' if runner == "pytest" else "process.env.LATER"
    choice = f"({new_text} if {flag} else {old_text})" if runner == "pytest" else f"({flag} ? {new_text} : {old_text})"
    before, fix = (
        {path: files[path].replace(old_text, choice) for path in project.hidden}
        for files in (project.starter, project.hidden)
    )
    task = project.task(".", before, fix)
    monkeypatch.setitem(CHECKS_ENV, "LATER", "1")
    return task


@EITHER
def test_an_old_test_that_the_reference_now_fails_is_excused(runner, monkeypatch):
    project = PROJECTS[runner]
    unit = '"cm"' if runner == "pytest" else "'cm'"
    task = later_task(runner, monkeypatch, unit, '"in"')
    result = score(task, project.fix)
    assert verdict(result) == (1, True) and len(result["details"]["drifted"]) == 1
    assert not score(task, project.fix | dict([project.other]))["works"]


@EITHER
def test_a_result_is_not_judged_while_the_reference_fails_the_same_new_test(runner, monkeypatch):
    task = later_task(runner, monkeypatch, "42", "43")
    with pytest.raises(SetupError, match="fails on this machine too"):
        score(task, PROJECTS[runner].fix)


@TWO
def test_a_task_checked_in_format_1_gets_right_verdicts_and_is_left_as_it_is(runner):
    project = PROJECTS[runner]
    task = project.task(".")
    now = expected_of(task)
    # That format counted old tests that could not load as tests to fix.
    old = {"fingerprint": _format_1_fingerprint(load_task(str(task))), "must_fix": now["must_fix"] + now["must_keep"]}
    (task / "expected.json").write_text(json.dumps(old))
    assert verdict(score(task, project.product(added="0"))) == (0, False)
    assert verdict(score(task, project.fix)) == (1, True)
    assert expected_of(task) == old
