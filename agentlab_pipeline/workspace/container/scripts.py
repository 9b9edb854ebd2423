"""Runs a Harbor task's own scripts, which may download packages: its solution and its tests."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.tasks.harbor import SOLUTION
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import container_provisions, harbor_of
from agentlab_pipeline.workspace.downloads import DownloadLog, Recording, served_downloads
from agentlab_pipeline.workspace.install.image.registries import registries_for
from agentlab_pipeline.workspace.install.java import JAVA_VARIABLES
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Provisions, Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder

KEPT_OUTPUT_BYTES = 100_000
_SOLUTION_TIMEOUT_S = 3600


class SolutionRun(NamedTuple):
    ran: CommandResult
    downloads: DownloadLog
    downloaded: int
    left_a_process: bool


def has_solution(task: Task) -> bool:
    return (task.folder / SOLUTION).is_file()


@contextmanager
def script_sandbox(
    task: Task, script: str, provisions: Provisions, recording: Recording, registries: Registries | None
) -> Iterator[tuple[Sandbox, DownloadLog]]:
    """With a copy of the script's folder at the root. Without `registries`, only what is recorded can be downloaded."""
    folder = (task.folder / script).parent
    with scratch_folder() as copy:
        shutil.copytree(folder, copy, symlinks=True, dirs_exist_ok=True)
        _make_runnable(task.folder / script, copy)

        def make(mounts: Sequence[Mount], env: Mapping[str, str]) -> Sandbox:
            mounts = [Mount(copy, f"/{folder.name}", "writable"), *mounts]
            own = {**(provisions.root.environment if provisions.root else {}), **provisions.env}
            joined = {name: f"{own[name]} {env[name]}" for name in JAVA_VARIABLES if name in own}
            return Sandbox(copy, mounts=mounts, env={**env, **joined}, provisions=provisions, with_node=False)

        with served_downloads(make, recording, registries) as opened:
            yield opened


def run_script(
    sandbox: Sandbox,
    script: str,
    env: Mapping[str, str],
    timeout_s: float,
    stop: Stop | None = None,
    *,
    kill_background: bool = True,
) -> CommandResult:
    return sandbox.run(
        f"exec </dev/null 2>&1; /{script}",
        env=env,
        timeout_s=timeout_s,
        stretches=True,
        stop=stop,
        max_output_bytes=2 * KEPT_OUTPUT_BYTES,
        kill_background=kill_background,
    )


def run_solution(task: Task, image: Image, layer: Path, stop: Stop | None = None) -> SolutionRun:
    """It is the task's own code, so it reaches the registries as a build does."""
    if not has_solution(task):
        raise BadInputError(f"The task {task.name} has no reference solution: there is no {task.folder / SOLUTION}.")
    harbor, provisions = harbor_of(task), container_provisions(task, image, layer)
    env = {"DEBIAN_FRONTEND": "noninteractive", **harbor.solution_env}
    timeout_s = harbor.agent_timeout_s or _SOLUTION_TIMEOUT_S
    with scratch_folder() as folder:
        recording = Recording(folder)
        with script_sandbox(task, SOLUTION, provisions, recording, registries_for(image)) as (sandbox, log):
            services = _processes(sandbox)
            ran = run_script(sandbox, SOLUTION, env, timeout_s, stop, kill_background=False)
            left = _processes(sandbox) - services
        return SolutionRun(ran, log, len(recording.urls), bool(left))


def _processes(sandbox: Sandbox) -> set[str]:
    return set(sandbox.run('for one in /proc/[0-9]*; do [ "$one" = /proc/$$ ] || echo "$one"; done').output.split())


def _make_runnable(script: Path, copy: Path) -> None:
    """A checkout may have lost its mode, or given it Windows's line ends."""
    (copy / script.name).unlink()
    (copy / script.name).write_bytes(script.read_bytes().removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))
    (copy / script.name).chmod(0o755)
