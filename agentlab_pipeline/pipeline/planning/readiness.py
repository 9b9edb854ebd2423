"""Makes a grid's tasks ready, or refuses them all at once, before any money is spent."""

import json
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from agentlab_pipeline.core.errors import AgentLabError, BadInputError, SetupError, StoppedError
from agentlab_pipeline.core.stopping import Stop, stopped_by
from agentlab_pipeline.environments.digest import environment_digest
from agentlab_pipeline.images.store import find_image
from agentlab_pipeline.scoring.checkers.harbor.proof import refuse_what_is_lacking
from agentlab_pipeline.scoring.registry import checker_for
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.images import warn_of_missing_images
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import image_of
from agentlab_pipeline.workspace.task_image import ensure_task_image

_POLL_S = 0.1


def refuse_what_lacks_means(tasks: Sequence[Task]) -> None:
    """It builds and runs nothing."""
    _for_each([task for task in tasks if task.harbor], refuse_what_is_lacking)


def build_images(tasks: Sequence[Task]) -> bool:
    """Returns whether any was missing."""
    refuse_what_lacks_means(tasks)
    missing = {task.name for task in tasks if (source := task.image_source) and find_image(source) is None}
    if missing:
        warn_of_missing_images(Home.from_environment())
        # Harbor's tasks are tried at once, so that one refusal names all that fail either way.
        _for_each([task for task in tasks if task.harbor or task.name in missing], _build_and_try)
    return bool(missing)


def refuse_what_cannot_run(tasks: Sequence[Task]) -> None:
    """A task that is unchecked, or lacks its environment or its image."""
    refuse_what_lacks_means(tasks)
    for task in tasks:
        environment_digest(task)
        if task.image:
            image_of(task)
        if not task.harbor:
            checker_for(task).prepare(task)
    _for_each([task for task in tasks if task.harbor], _build_and_try)


def _build_and_try(task: Task) -> None:
    ensure_task_image(task)
    if task.harbor:
        checker_for(task).prepare(task)


def _for_each(tasks: Sequence[Task], work: Callable[[Task], object]) -> None:
    """Each may take minutes, so one task's fault does not hide the next one's."""
    stop = Stop()

    def fault_of(task: Task) -> AgentLabError | None:
        try:
            with stopped_by(stop):
                stop.raise_if_set()
                work(task)
        except StoppedError:
            raise
        except AgentLabError as error:
            return error
        return None

    with ThreadPoolExecutor(len(os.sched_getaffinity(0)), "ready") as pool:
        running = {task.name: pool.submit(fault_of, task) for task in tasks}
        try:
            # Polars has the system restart a wait that Ctrl-C interrupts, so one with no end would never notice.
            while wait(running.values(), _POLL_S).not_done:
                pass
        finally:
            stop.set()
    faults = {name: fault for name, done in running.items() if (fault := done.result())}
    if faults:
        lines = [str(fault) for fault in faults.values()]
        rule = f"exclude:\n  - when: {{task: {json.dumps(list(faults))}}}\n    reason: cannot run here"
        kind = BadInputError if all(isinstance(fault, BadInputError) for fault in faults.values()) else SetupError
        raise kind("\n".join([*lines, "To run a grid's other tasks, add this rule to it:", rule]))
