"""Installs a program on first use, and shows it to the sandbox. None of a package's code runs on the host."""

import re
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.toolchain.node_tools import node_tools, npm_package
from agentlab_pipeline.toolchain.programs import find_newest_node
from agentlab_pipeline.toolchain.python_tools import python_package
from agentlab_pipeline.workspace.sandbox import Mount

# Where the sandbox has the installed folder. Nothing in it is on the PATH, so the agent's commands do not find it.
PROGRAM = "/opt/program"
HOST_NODE = "/opt/program-node/node"
HOST_PYTHON = f"{PROGRAM}/bin/python"
_RUNS_WITH_NODE = re.compile(rb"#!.*\bnode\b")


class Installed(NamedTuple):
    # What starts it in the sandbox.
    command: list[str]
    mounts: list[Mount]


def from_npm(name: str, version: str, command: str) -> Installed:
    """`command` is one that the package declares."""
    return _node_command(npm_package(name, version), f"node_modules/.bin/{command}")


def from_npm_lock(folder: Path, file: str) -> Installed:
    """`folder` holds a package.json and its lock file. `file` is a pattern within `node_modules`."""
    return _node_command(node_tools(folder), f"node_modules/{file}")


def from_pypi(name: str, version: str, command: str, lock: Path | None = None) -> Installed:
    """`command` is one that the package declares."""
    folder = python_package(f"{name}=={version}", lock)
    script = _find(folder, f"bin/{command}")
    # Isolated, so that neither a task's PYTHONPATH nor its code stands in for one of the program's packages.
    python = [HOST_PYTHON, "-I"] if _first_line(folder / script).startswith(b"#!") else []
    return Installed([*python, f"{PROGRAM}/{script}"], [Mount(folder, PROGRAM)])


def _node_command(folder: Path, pattern: str) -> Installed:
    file = _find(folder, pattern)
    if _RUNS_WITH_NODE.match(_first_line(folder / file)):
        mounts = [Mount(folder, PROGRAM), Mount(find_newest_node(), HOST_NODE)]
        return Installed([HOST_NODE, f"{PROGRAM}/{file}"], mounts)
    return Installed([f"{PROGRAM}/{file}"], [Mount(folder, PROGRAM)])


def _find(folder: Path, pattern: str) -> Path:
    """Of several builds, the one with the shortest name is the usual one: for glibc, and not for musl."""
    files = [file.relative_to(folder) for file in folder.glob(pattern) if file.is_file()]
    if not files:
        raise SetupError(f"The package has no {pattern} for this machine. It is installed in {folder}.")
    return min(files, key=lambda file: (len(str(file)), file))


def _first_line(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.readline(200)
