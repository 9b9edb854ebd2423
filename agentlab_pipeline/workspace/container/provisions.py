"""How a Harbor task's image runs: its user, folder, limits and services."""

import time
from functools import partial
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import real_path
from agentlab_pipeline.tasks.harbor import Harbor, Healthcheck
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.sandbox import Provisions, Root, Sandbox, SandboxLimits

# Harbor gives the entrypoint a command that sleeps. One that never runs it is taken to be a server itself.
_START = """
"$@" sh -c ': >/dev/shm/.started; exec sleep 2147483647' </dev/null >/dev/null 2>&1 &
for _ in {1..200}; do [ -e /dev/shm/.started ] || ! kill -0 $! 2>/dev/null && break; sleep 0.05; done
rm -f /dev/shm/.started
"""
_LOGS = ("/logs/agent", "/logs/artifacts", "/logs/verifier")


def harbor_of(task: Task) -> Harbor:
    if task.harbor is None:
        raise SetupError(f"The task {task.name} is not in Harbor's format.")
    return task.harbor


def image_of(task: Task) -> Image:
    if (image := task.built_image) is None:
        raise SetupError(f"The task {task.name} has no image.")
    return image


def workdir_of(task: Task, image: Image) -> str:
    return real_path(image, harbor_of(task).container.workdir or image.config.workdir)


def limits_of(task: Task) -> SandboxLimits:
    """The usual ones, or more where the task asks for it."""
    usual, asked = SandboxLimits(), harbor_of(task).container
    memory, disk = max(usual.memory_bytes, asked.memory_bytes), max(usual.disk_bytes, asked.disk_bytes)
    return SandboxLimits(memory_bytes=memory, disk_bytes=disk)


def container_provisions(task: Task, image: Image, layer: Path | None, *, for_tests: bool = False) -> Provisions:
    harbor = harbor_of(task)
    container = harbor.container
    user = harbor.tests_user if for_tests else container.user
    return Provisions(
        env=container.env,
        npm=False,
        root=Root(image, user, workdir_of(task, image), layer, folders=_LOGS),
        limits=limits_of(task),
        start=partial(_start, image.config.entrypoint, container.healthcheck, must_be_healthy=not for_tests),
    )


def _start(entrypoint: tuple[str, ...], check: Healthcheck | None, sandbox: Sandbox, *, must_be_healthy: bool) -> None:
    """Where an agent's changes keep a service from starting again, it is for the tests to say so."""
    if entrypoint:
        sandbox.run(["/bin/bash", "-c", _START, "start", *entrypoint])
    if check and not _becomes_healthy(sandbox, check) and must_be_healthy:
        raise SetupError(f"The container did not pass its healthcheck: {check.command}")


def _becomes_healthy(sandbox: Sandbox, check: Healthcheck) -> bool:
    counted_from, failures = time.monotonic() + check.start_period_sec, 0
    while not sandbox.run(check.command, timeout_s=check.timeout_sec, stretches=True).ok:
        failures += time.monotonic() >= counted_from
        if failures >= max(check.retries, 1):
            return False
        current_stop().wait(check.interval_sec)
    return True
