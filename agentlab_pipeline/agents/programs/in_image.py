"""Fits a program's launch to an image, so that no recipe needs to."""

from collections.abc import Mapping
from pathlib import Path

from agentlab_pipeline.agents.gateway.serving import Launch
from agentlab_pipeline.agents.programs.install import HOST_NODE, HOST_PYTHON, PROGRAM
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.workspace.sandbox import HOME, Mount, Root
from agentlab_pipeline.workspace.sandbox.runtime import NODE, PYTHON, RUNTIME

_VENV = "/opt/program-python"


def fitted_to(root: Root, task_env: Mapping[str, str], launch: Launch) -> Launch:
    """The host's Node and Python do not run there, and the image's may be too old or missing."""
    (first, *rest), mounts = launch.arguments, list(launch.mounts)
    if first == HOST_NODE:
        first, mounts = NODE, [mount for mount in mounts if mount.target != HOST_NODE]
    elif first == HOST_PYTHON:
        first = f"{_VENV}/bin/python"
        mounts.append(Mount(fill_once(cache_entry("program-python", [], PYTHON, PROGRAM), _write_venv), _VENV))
    seen = {**root.environment, **task_env}
    # The gateway is on the loopback, and no proxy can be reached.
    has_proxy = any(name.lower() in ("http_proxy", "all_proxy") for name in seen)
    env = dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1,localhost") if has_proxy else {}
    # HOME is a link to the home folder, unless the image has one of that name or the task names another.
    at_home = {
        str(Path(seen["HOME"], Path(path).relative_to(HOME))): text
        for path, text in launch.files.items()
        if Path(path).is_relative_to(HOME)
    }
    files = {**launch.files, **at_home}
    return launch._replace(arguments=[first, *rest], mounts=mounts, env={**env, **launch.env}, files=files)


def _write_venv(folder: Path) -> None:
    """It has the runtime's Python, and the packages of whichever program is mounted."""
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(PYTHON)
    for name in ("lib", "lib64"):
        (folder / name).symlink_to(f"{PROGRAM}/lib")
    (folder / "pyvenv.cfg").write_text(f"home = {RUNTIME}/bin\ninclude-system-site-packages = false\n")
    for name in (".", "bin", "pyvenv.cfg"):
        (folder / name).chmod(0o755)
