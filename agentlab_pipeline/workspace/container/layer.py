"""Packs and unpacks what was written over an image.

An agent made the layer, so only a sandbox opens its paths. The archive has overlayfs's own marks: a deleted path is a
character device 0/0, and a folder that was made anew has the attribute `user.overlay.opaque`.
"""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Provisions, Sandbox, SandboxLimits
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner
from agentlab_pipeline.workspace.scratch import scratch_folder

_LAYER = "/opt/layer"
_ARCHIVE = "layer.tar.gz"
_TIMEOUT_S = 3600
_LIMITS = SandboxLimits(disk_bytes=2**40)
_MOST_LISTED_BYTES = 200 * 2**20
_ATTRIBUTES = ("--xattrs", "--xattrs-include=user.*")
# They tie a file to one copy of the image.
_OVERLAYS_OWN = tuple(f"--xattrs-exclude=user.overlay.{name}" for name in ("origin", "impure", "uuid"))
# No program can open such a path whole, and tar cannot write it.
_HARMLESS = ("File name too long", "Exiting with failure status")


class Entry(NamedTuple):
    # From the root, with its slash.
    path: str
    is_folder: bool


class Layer:
    def __init__(self, sandbox: Sandbox) -> None:
        self._sandbox = sandbox

    def entries(self) -> list[Entry]:
        """Each path that was written or deleted, and the folders above those."""
        listed = self._run("list", ["find", _LAYER, "-mindepth", "1", "-printf", r"%y/%P\0"]).stdout
        return [Entry(os.fsdecode(line[1:]), line[:1] == b"d") for line in listed.split(b"\0") if line[1:2] == b"/"]

    def undo(self, paths: Iterable[str]) -> None:
        """The image's own files show again. The paths are among the `entries`, so no link leads to one."""
        if names := b"".join(os.fsencode(f"{_LAYER}{path}\0") for path in paths):
            self._run("change", ["xargs", "-0", "rm", "-rf", "--"], names)

    def pack(self) -> Path:
        options = ("--sparse", "--numeric-owner", "--format=posix", "--use-compress-program=gzip -1", *_OVERLAYS_OWN)
        self._run("pack", ["tar", "--create", f"--file={_ARCHIVE}", *_ATTRIBUTES, *options, "-C", _LAYER, "."])
        return self._sandbox.workspace / _ARCHIVE

    def unpack(self, archive: Path) -> None:
        options = ("--gzip", "--same-permissions", "--no-same-owner", "--delay-directory-restore", "--warning=none")
        # A copy, since the sandbox may not be able to read a file of the home.
        shutil.copyfile(archive, copy := self._sandbox.workspace / _ARCHIVE)
        copy.chmod(0o644)
        self._run("unpack", ["tar", "--extract", f"--file={_ARCHIVE}", *_ATTRIBUTES, *options, "-C", _LAYER])

    def _run(self, what: str, command: list[str], stdin: bytes = b"") -> CommandResult:
        # As the root of its own namespace, it can open a file of any mode.
        done = self._sandbox.run(
            ["unshare", "-Ur", *command],
            stdin=stdin,
            timeout_s=_TIMEOUT_S,
            max_output_bytes=_MOST_LISTED_BYTES,
        )
        errors = done.stderr.decode(errors="replace").splitlines()
        if not done.ok and not (errors and all(any(words in line for words in _HARMLESS) for line in errors)):
            raise AttemptError(f"Cannot {what} the container's changes: {' '.join(errors)[-500:] or done.exit_code}")
        return done


@contextmanager
def open_layer(folder: Path) -> Iterator[Layer]:
    """No sandbox may have it mounted meanwhile. An archive that it packs lasts as long."""
    if owner := workspace_owner():
        os.chown(folder, *owner)
    provisions = Provisions([Mount(folder, _LAYER, "writable")], npm=False, nests=True, limits=_LIMITS)
    with scratch_folder() as work, Sandbox(work, provisions=provisions, with_node=False) as sandbox:
        yield Layer(sandbox)
