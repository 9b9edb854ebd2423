"""A layout, as arguments to bubblewrap."""

import os
import posixpath
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path

from agentlab_pipeline.toolchain.programs import SYSTEM_FOLDERS, find_bubblewrap
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import chown_to_agent
from agentlab_pipeline.workspace.sandbox.layout import HOME, TOOLS, WORKSPACE, Layout, Mount
from agentlab_pipeline.workspace.scratch import scratch_folder

TEMPORARY_FOLDERS = {"/tmp": "1777", "/dev/shm": "1777", HOME: "0755"}
HOST_ETC = ("alternatives", "chromium", "chromium.d", "fonts", "ld.so.cache", "mime.types", "os-release", "services")
_HERE = Path(__file__).parent
MADE_UP_ETC = _HERE / "etc"


def _system_arguments() -> Iterator[str]:
    """The host's programs, read-only."""
    for folder in SYSTEM_FOLDERS:
        if folder.is_symlink():
            yield from ("--symlink", str(folder.readlink()), str(folder))
        elif folder.is_dir():
            yield from ("--ro-bind", str(folder), str(folder))


def layout_arguments(layout: Layout, cleanup: ExitStack) -> Iterator[str]:
    if layout.nests:
        # Bubblewrap would make these for their owner alone, and under root the sandbox is not that.
        for place in ("/usr/local/bin", "/etc/hosts", *layout.links, *(mount.target for mount in layout.mounts)):
            yield from ("--dir", posixpath.dirname(place))
    yield from _system_arguments()
    for folder in layout.hidden:
        yield from ("--tmpfs", str(folder), "--remount-ro", str(folder))
    for name in HOST_ETC:
        yield from ("--ro-bind-try", f"/etc/{name}", f"/etc/{name}")
    for file in sorted(MADE_UP_ETC.iterdir()):
        yield from ("--ro-bind", str(file), f"/etc/{file.name}")
    yield from ("--proc", "/proc", "--dev", "/dev")
    for temporary, mode in TEMPORARY_FOLDERS.items():
        yield from ("--perms", mode, "--size", str(layout.limits.temporary_bytes), "--tmpfs", temporary)
    yield from ("--ro-bind", str(_HERE / "inside"), f"{TOOLS}/inside")
    yield from ("--bind", str(layout.workspace), WORKSPACE)
    for place, target in layout.links.items():
        yield from ("--symlink", target, place)
    for mount in layout.mounts:
        yield from mount_arguments(mount, cleanup)


def can_overlay(folder: Path) -> bool:
    """An overlay keeps each file's owner, so one of another user's folder would refuse every write."""
    return folder.stat().st_uid == os.geteuid() and supports_overlays()


@cache
def supports_overlays() -> bool:
    """Needs bubblewrap 0.10, and a kernel that lets a user namespace mount one."""
    overlay = ("--overlay-src", str(_HERE), "--tmp-overlay", "/probe")
    probe = [str(find_bubblewrap()), "--unshare-user", *_system_arguments(), *overlay, "/bin/true"]
    return subprocess.run(probe, capture_output=True, env={}).returncode == 0


def mount_arguments(mount: Mount, cleanup: ExitStack) -> list[str]:
    source = mount.source.resolve()
    if mount.mode != "overlay":
        return ["--bind" if mount.mode == "writable" else "--ro-bind", str(source), mount.target]
    if can_overlay(source):
        return ["--overlay-src", str(source), "--tmp-overlay", mount.target]
    copy = cleanup.enter_context(scratch_folder())
    shutil.copytree(source, copy, symlinks=True, dirs_exist_ok=True)
    chown_to_agent(copy)
    return ["--bind", str(copy), mount.target]
