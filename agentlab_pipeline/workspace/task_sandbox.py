"""What a task puts in a sandbox, which is the same for its set-up, its agent and its checks.

Copies of the answer are covered for the checks too, so that no result passes by calling one. Only where the tests
cannot run that way do they get the real copies. The agent never does.
"""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.environments.leaks.answer import read_answer
from agentlab_pipeline.environments.npm import needs_npm
from agentlab_pipeline.environments.recipes.recipe import WORKSPACE_BIN
from agentlab_pipeline.tasks.checks import CHECKS_ENV, MOST_REPORT_BYTES
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.toolchain.cache import cache_folder, fill_once
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.container.provisions import container_provisions, image_of
from agentlab_pipeline.workspace.covers.mounts import ENVIRONMENT_INSIDE, Covers, covers_of, environment_places
from agentlab_pipeline.workspace.reuse import checked_out, owned_by
from agentlab_pipeline.workspace.sandbox import Mount, Provisions, Root, Sandbox
from agentlab_pipeline.workspace.sandbox.layout import environment_in
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.starting import set_up

SETUP_TIMEOUT_S = 900
_PRINTED_PASS = re.compile(rb'(?m)^ok\b|(?:\.\.\. ok| s = \.)$|"status":"passed"')
_CHANGES = "/opt/changes"


def task_sandbox(
    task: Task, workspace: Path, *, mounts: Iterable[Mount] = (), env: Mapping[str, str] | None = None
) -> Sandbox:
    """For checks. An agent's is `Assignment.sandbox`."""
    return Sandbox(workspace, mounts=mounts, env=env, provisions=task_provisions(task))


def task_provisions(task: Task, *, for_agent: bool = False) -> Provisions:
    if task.whole_container:
        return container_provisions(task, image_of(task), None)
    covers = covers_of(task)
    return _provisions(task, covers, covered=for_agent or not checks_need_copies(task, covers))


def require_sandbox(tasks: Iterable[Task]) -> None:
    """Raises unless a sandbox starts, with npm if one of the tasks needs it."""
    npm = any(needs_npm(task, read_answer(task)) for task in tasks if not task.image)
    with scratch_folder() as folder, Sandbox(folder, provisions=Provisions(npm=npm)):
        pass


def run_setup(
    task: Task,
    command: str,
    workspace: Path,
    stop: Stop | None = None,
    mounts: Iterable[Mount] = (),
    *,
    for_agent: bool = False,
    provisions: Provisions | None = None,
) -> None:
    """Only what it leaves in the workspace lasts."""
    with Sandbox(
        workspace, mounts=mounts, provisions=provisions or task_provisions(task, for_agent=for_agent)
    ) as sandbox:
        result = sandbox.run(command, timeout_s=SETUP_TIMEOUT_S, stop=stop, merge_stderr=True)
    if not result.ok:
        how = f"did not end in {SETUP_TIMEOUT_S} s" if result.timed_out else "failed"
        raise SetupError(
            f"The set-up command of task {task.name} {how}:\n{result.output[-2000:].strip()}\n"
            "It runs in the sandbox, with no network. The task's `environment` can bring in what it would download."
        )


def set_up_task(task: Task, checkout: Checkout, links: Mapping[str, str], provisions: Provisions | None = None) -> None:
    """For checks. An agent's workspace is set up by its brief."""
    run = partial(run_setup, task, task.setup, checkout.folder, provisions=provisions) if task.setup else None
    set_up(checkout, links, run, git_init=task.git_init)


def checks_need_copies(task: Task, covers: Covers) -> bool:
    """Whether the reference passes fewer tests with the stand-ins than without. Each machine tries that once."""
    if not covers.can_be_lifted or task.checks is None or task.checks.black_box:
        return False

    def try_both(entry: Path) -> None:
        passed, flawless = _passes_of_reference(task, covers, covered=True)
        if not flawless and _passes_of_reference(task, covers, covered=False)[0] > passed:
            (entry / "needed").touch()

    settings = task.model_dump(mode="json", include={"checks", "setup", "deletes", "git_init"})
    state = digest_of(canonical_json([covers.state, settings]))[:32]
    return (fill_once(cache_folder() / "stand-ins" / f"tried-{state}", try_both) / "needed").exists()


def _provisions(task: Task, covers: Covers, *, covered: bool) -> Provisions:
    folder = task.environment_folder
    mounts = [Mount(folder, place) for place in environment_places(folder)] if folder else []
    # What `setup-workspace` makes, in an environment that `install` built.
    made = f"{(folder / WORKSPACE_BIN).readlink()}:" if folder and (folder / WORKSPACE_BIN).is_symlink() else ""
    root = Root(image, replaced=covers.replaced(lifted=not covered)) if (image := task.built_image) else None
    env = {"PATH": f"{made}{ENVIRONMENT_INSIDE}/bin:{environment_in(root)['PATH']}"} if folder else {}
    mounts += covers.mounts() if covered else []
    return Provisions(mounts, env, [task.folder], not root and needs_npm(task, covers.search.answer), root=root)


def _passes_of_reference(task: Task, covers: Covers, *, covered: bool) -> tuple[int, bool]:
    """How many hidden tests pass, and whether all do. It is a rough count, on which no score rests."""
    assert task.checks is not None
    answer, provisions = covers.search.answer, _provisions(task, covers, covered=covered)
    # It may be asked while an attempt runs, whose checkouts must never have held the reference.
    with owned_by(None), checked_out(answer.starter) as checkout, scratch_folder() as changes:
        write_tree(answer.changed | answer.hidden, changes)
        try:
            set_up_task(task, checkout, {}, provisions)
        except SetupError:
            return 0, False
        with Sandbox(checkout.folder, mounts=[Mount(changes, _CHANGES)], provisions=provisions) as sandbox:
            sandbox.run(["rm", "-rf", "--", *task.deletes.reference, *task.deletes.hidden])
            sandbox.run(["cp", "-R", "--remove-destination", f"{_CHANGES}/.", "."])
            ran = sandbox.run(task.checks.script, timeout_s=task.checks.timeout_s, stretches=True, env=CHECKS_ENV)
            reports = f"shopt -s globstar; cat -- {task.checks.report_pattern}"
            report = sandbox.run(reports, env=CHECKS_ENV, max_output_bytes=MOST_REPORT_BYTES).stdout
    if task.checks.from_output:
        return len(_PRINTED_PASS.findall(report)), ran.ok
    cases = re.split(rb"<testcase\b", report)[1:]
    passed = sum(not re.search(rb"<(failure|error|skipped)\b", case) for case in cases)
    return passed, ran.ok and 0 < passed == len(cases)
