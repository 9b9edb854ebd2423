"""Shows that a task can tell good work from none."""

from collections.abc import Iterator
from contextlib import contextmanager

from agentlab_pipeline.pipeline.checking.leak_warnings import leak_warnings
from agentlab_pipeline.pipeline.checking.score_folder import score_folder
from agentlab_pipeline.scoring.checkers.checker import TaskCheck, repeatability
from agentlab_pipeline.scoring.checkers.harbor.task_check import check_harbor_task
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work, work_of
from agentlab_pipeline.scoring.criteria import differing, first_few, passed_if
from agentlab_pipeline.scoring.registry import checker_for
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.patch import Patch, reference_patch
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.kits.prepare import whole_starter
from agentlab_pipeline.workspace.reuse import checked_out
from agentlab_pipeline.workspace.sandbox import Provisions
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.snapshot import Snapshot
from agentlab_pipeline.workspace.starting import without_repository
from agentlab_pipeline.workspace.task_sandbox import set_up_task
from agentlab_pipeline.workspace.tree import Tree


def check_task(task: Task, repeats: int) -> TaskCheck:
    if task.harbor:
        return check_harbor_task(task, repeats)
    checker, solution = checker_for(task), reference_patch(task)
    with _as_result(task, solution) as (reference, taken):
        check = checker.check_task(task, reference, taken, repeats) or _check_scores(task, reference, repeats)
    if lost := [name for name in solution.over(whole_starter(task)) if taken.leaves_out(name)]:
        check.warnings.append(f"A trial does not keep these files, nor changes to them: {first_few(lost)}.")
    check.warnings += leak_warnings(task)
    return check


def reference_work(suite: Suite) -> Work:
    with _as_result(suite.task, suite.reference, suite.provisions) as (reference, taken):
        return work_of(reference.files, taken, suite.starter)


@contextmanager
def _as_result(task: Task, patch: Patch, provisions: Provisions | None = None) -> Iterator[tuple[Tree, Snapshot]]:
    """The files go through set-up and snapshot as a trial's do, so that whatever a trial would lose is lost here."""
    starter, links = whole_starter(task), load_material(task).links
    with checked_out(starter) as checkout:
        set_up_task(task, checkout, links, provisions)
        patch.apply(checkout.folder)
        found = checkout.capture(starter, links)
    with scratch_folder() as folder:
        yield Tree(folder, found.files), without_repository(found.snapshot) if task.git_init else found.snapshot


def _check_scores(task: Task, reference: Tree, repeats: int) -> TaskCheck:
    with _as_result(task, Patch()) as (nothing, _):
        after, before = (
            [score_folder(tree.folder, task, ["functional"])["functional"] for _ in range(repeats)]
            for tree in (reference, nothing)
        )
    flaky: set[str] = set()
    for scores in (after, before):
        flaky |= differing([{name: check.outcome for name, check in one.criteria.items()} for one in scores])
    failing = [f"{name} ({check.evidence})" for name, check in after[0].criteria.items() if check.outcome != "pass"]
    evidence = f"It does not pass {first_few(failing)}." if failing else f"Criteria passed: {len(after[0].criteria)}."
    return TaskCheck(
        {
            "reference_passes": passed_if(after[0].score == 1, evidence),
            "doing_nothing_fails": passed_if(before[0].works is False, f"The starter scores {before[0].score}."),
            "checks_repeat": repeatability(flaky, repeats),
        }
    )
