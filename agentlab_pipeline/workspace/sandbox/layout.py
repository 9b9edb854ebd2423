"""What a sandbox holds, whichever back end makes it."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from pydantic import Field

from agentlab_pipeline.core.paths import typed_path
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.core.shipped import SHIPPED
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.toolchain.offline_npm import OFFLINE_REGISTRY
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, is_shared
from agentlab_pipeline.workspace.sandbox.root import Root
from agentlab_pipeline.workspace.scratch import scratch_root

WORKSPACE = "/workspace"
HOME = "/home/agent"
TOOLS = "/opt/sandbox"
_PACKAGE = Path(__file__).parents[2]

ENVIRONMENT = {
    "PATH": f"{TOOLS}/bin:{SYSTEM_PATH}",
    "HOME": HOME,
    "USER": "agent",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "DO_NOT_TRACK": "1",
    "NEXT_TELEMETRY_DISABLED": "1",
    "npm_config_offline": "true",
    "npm_config_registry": OFFLINE_REGISTRY,
    "npm_config_replace_registry_host": "always",
    "npm_config_omit_lockfile_registry_resolved": "true",
    "npm_config_audit": "false",
    "npm_config_fund": "false",
    "npm_config_update_notifier": "false",
}


def environment_in(root: Root | None) -> dict[str, str]:
    """An image's own variables and programs come first, and npm's offline cache is not in it."""
    if root is None:
        return ENVIRONMENT
    ours = {name: value for name, value in ENVIRONMENT.items() if not name.startswith("npm_config_")}
    return {**ours, **root.environment, "PATH": f"{root.environment['PATH']}:{TOOLS}/bin"}


class Mount(NamedTuple):
    """A host file, folder or Unix socket. An overlay takes writes, and forgets them with the sandbox."""

    source: Path
    target: str
    mode: Literal["read_only", "overlay", "writable"] = "read_only"


class SandboxLimits(Record):
    memory_bytes: int = Field(default=4 * 2**30, gt=0)
    # Threads count too.
    processes: int = Field(default=1024, gt=1)
    # The workspace and what is written to overlays.
    disk_bytes: int = Field(default=4 * 2**30, gt=0)
    # Each of /tmp, /dev/shm and the home folder, which are held in memory.
    temporary_bytes: int = Field(default=2**30, gt=0)


class Layout(NamedTuple):
    """What a back end shows, besides the system's programs and the temporary folders."""

    # Writable, at WORKSPACE, where commands start.
    workspace: Path
    # A later one may lie inside an earlier one.
    mounts: list[Mount]
    # Symbolic links' targets, by their paths in the sandbox.
    links: dict[str, str]
    # Host folders among SYSTEM_FOLDERS, which must look empty.
    hidden: list[Path]
    limits: SandboxLimits
    # Whether its processes may make user namespaces, as a build does. They then have no say over root's files.
    nests: bool = False
    # Only for a back end that has `runs_images`.
    root: Root | None = None


def folders_to_hide(hide: Iterable[Path]) -> list[Path]:
    """The given folders, Agent Lab's and the operator's, where they lie among the system's."""
    here = Path.cwd()
    checkouts = [folder for folder in (here, *here.parents) if (folder / ".git").exists()]
    state = typed_path(os.environ.get("AGENTLAB_HOME") or ".agentlab")
    private = [*hide, *checkouts, here, state, Path.home(), SHIPPED, _PACKAGE, cache_folder(), scratch_root()]
    if sys.prefix != sys.base_prefix:
        private.append(Path(sys.prefix))
    exposed = {folder.resolve() for folder in private if folder.is_dir() and is_shared(folder.resolve())}
    return sorted(folder for folder in exposed if exposed.isdisjoint(folder.parents))
