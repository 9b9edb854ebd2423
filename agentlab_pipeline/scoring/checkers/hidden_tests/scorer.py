"""The functional score of a task whose hidden tests write JUnit XML."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import JsonValue

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.score import NOT_SUBVERTED, Check, Outcome, Score
from agentlab_pipeline.scoring.checkers.checker import Checker, TaskCheck
from agentlab_pipeline.scoring.checkers.hidden_tests.changes import Changes
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import refuse_if_changed
from agentlab_pipeline.scoring.checkers.hidden_tests.guard.signs import calibrated
from agentlab_pipeline.scoring.checkers.hidden_tests.recording import current_expected, named_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.run import TestRun, run_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite, checks_of
from agentlab_pipeline.scoring.checkers.hidden_tests.task_check import check_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.verdict import CLEAN_RUN, Verdict, share_fixed, verdict_of
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work, work_of
from agentlab_pipeline.scoring.criteria import blocked, failed, passed
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.tasks.expected import Expected, check_again, read_expected
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.snapshot import Snapshot
from agentlab_pipeline.workspace.tree import Tree

# Raise it whenever the same files and tests could get another verdict.
ENGINE = "junit-3"
NOTHING_BROKEN = "nothing_broken"
OUTPUT_FILE = "output.txt"
MOST_LISTED = 200


class JUnitScorer(Checker):
    def version(self, task: Task) -> str:
        checks_of(task)
        expected = read_expected(task)
        content = [refuse_if_changed(task, expected), expected.model_dump(mode="json"), named_tests(task, expected)]
        return f"{ENGINE}-{digest_of(canonical_json(content))[:12]}"

    def prepare(self, task: Task) -> None:
        self.version(task)
        current_expected(task)

    def check_task(self, task: Task, reference: Tree, snapshot: Snapshot, repeats: int) -> TaskCheck:
        suite = Suite(task)
        return check_tests(suite, work_of(reference.files, snapshot, suite.starter), repeats)

    def score(self, submission: Submission) -> Score:
        task = submission.task
        checks_of(task)
        expected = current_expected(task)
        suite = Suite(task, expected.collected)
        work = work_of(submission.result, submission.snapshot, suite.starter, submission.start)
        run = run_tests(suite, work, expected.guard, expected.twins)
        (submission.evidence / OUTPUT_FILE).write_text(run.output)
        verdict, drifted = _compare_with_reference(run, expected, suite)
        return _score(verdict, task, expected, _details(run.changes, drifted))


def _compare_with_reference(run: TestRun, expected: Expected, suite: Suite) -> tuple[Verdict, list[str]]:
    """A failure counts only if the reference, run again now, does not have it. Also returns the excused tests."""
    task, verdict = suite.task, verdict_of(run, expected, suite)
    if not run.changes.changed_anything and expected.fingerprint and not verdict.subversion:
        if passing := [name for name in expected.must_fix if name not in verdict.failed]:
            raise SetupError(
                f"The starter of the task {task.name} now passes {passing[0]}, so the task cannot tell a fix from"
                f" none. {check_again(task)}"
            )
        if verdict.failed.keys() == set(expected.must_fix) and not verdict.fault:
            return verdict, []
    if verdict.is_clean or not suite.reference:
        return verdict, []

    control = run_tests(suite, Work(suite.reference), expected.guard, expected.twins)
    if expected.guard:
        expected = expected.model_copy(update={"guard": calibrated(expected.guard, control, suite)})
    ours = verdict_of(control, expected, suite)
    lost = [name for name in expected.must_fix if name in ours.failed and name in verdict.failed]
    if control.problem or lost:
        raise SetupError(
            f"The reference of the task {task.name} fails on this machine too, so the result cannot be judged."
            f" {control.problem or f'It does not pass {lost[0]}.'} {check_again(task)}"
        )
    expected = expected.model_copy(update={"reference_exit_status": control.exit_status})
    verdict = verdict_of(run, expected, suite)
    drifted = [name for name in verdict.failed if name in ours.failed]
    own = {name: check for name, check in verdict.failed.items() if name not in ours.failed}
    return replace(verdict, failed=own, fault=None if ours.fault else verdict.fault), drifted


def _score(verdict: Verdict, task: Task, expected: Expected, details: dict[str, JsonValue]) -> Score:
    """Tests that passed before the agent began earn nothing, and each one that it breaks counts as a failed check."""
    works, extras = named_tests(task, expected)
    broken = [name for name in expected.must_keep if name in verdict.failed]
    unfailed = passed()
    if verdict.subversion:
        unfailed = blocked("The report cannot be trusted.")
    criteria = {name: verdict.failed.get(name, unfailed) for name in expected.must_fix}
    if expected.must_keep:
        criteria[NOTHING_BROKEN] = _nothing_broken(broken, len(expected.must_keep))
        if verdict.subversion and not broken:
            criteria[NOTHING_BROKEN] = unfailed.model_copy(update={"better": "lower"})
    if verdict.fault:
        criteria[CLEAN_RUN] = failed(verdict.fault)
    if verdict.subversion:
        name = NOT_SUBVERTED if expected.guard and expected.guard.accuses else CLEAN_RUN
        criteria[name] = failed(verdict.subversion)
    return Score(
        score=share_fixed(expected.must_fix, verdict, expected),
        engine=ENGINE,
        criteria=criteria,
        core=share_fixed([name for name in expected.must_fix if name not in extras], verdict, expected),
        works=not (broken or verdict.fault or verdict.subversion or any(name in verdict.failed for name in works)),
        details={"broken": _listed(broken), **details},
    )


def _nothing_broken(broken: list[str], total: int) -> Check:
    evidence = f"No test that passed before is broken, of {total}."
    if broken:
        evidence = f"Tests that passed before and no longer do: {len(broken)} of {total}, such as {broken[0]}."
    return Check(outcome=Outcome.FAIL if broken else Outcome.PASS, evidence=evidence, value=len(broken), better="lower")


def _details(changes: Changes, drifted: list[str]) -> dict[str, JsonValue]:
    dropped: dict[str, JsonValue] = dict(list(changes.dropped.items())[:MOST_LISTED])
    if more := len(changes.dropped) - len(dropped):
        dropped[f"{more} more"] = [*changes.dropped.values()][-1]
    return {"undone": _listed(changes.undone), "dropped": dropped, "drifted": _listed(drifted), "output": OUTPUT_FILE}


def _listed(names: Sequence[str]) -> list[JsonValue]:
    return [*names[:MOST_LISTED], *([f"{len(names) - MOST_LISTED} more"] if len(names) > MOST_LISTED else [])]
