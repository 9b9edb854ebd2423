"""What a sandbox back end must offer, and the back ends by name."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import IO, Protocol, Self

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.registry import Registry
from agentlab_pipeline.workspace.sandbox.layout import Layout

_SHIPPED = {
    "bubblewrap": "agentlab_pipeline.workspace.sandbox.bubblewrap.launch:Bubblewrap",
}


class SandboxProcess(Protocol):
    """Like `subprocess.Popen` with three pipes. Leaving the `with` block kills it and all that it started."""

    stdin: IO[bytes]
    stdout: IO[bytes]
    stderr: IO[bytes]
    # Set by `wait` and `kill`. A fatal signal gives 128 plus its number.
    exit_code: int | None
    # What the sandbox did, such as killing a process at the memory limit.
    notes: list[str]

    def fileno(self) -> int:
        """Becomes readable when the process ends, if not before."""

    def wait(self, timeout_s: float | None = None) -> int | None:
        """The exit code, or None if it is still running."""

    def kill(self) -> None:
        """Kill it and every process that it started, wherever they have gone since."""

    def discard_rest_of(self, stream: int) -> None:
        """Read and drop whatever background processes still write to this pipe, which the caller will close."""

    def poll(self) -> int | None:
        return self.wait(0)

    def close(self) -> None:
        for stream in (self.stdin, self.stdout, self.stderr):
            with suppress(OSError):
                stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.close()


# Takes a program with its arguments, all of its variables, and `stderr` as `subprocess.Popen` does.
Spawn = Callable[[Sequence[str], Mapping[str, str], int], SandboxProcess]


class Backend(Protocol):
    """Isolates processes. Only `Sandbox` calls one. docs/sandbox.md says what they must see, and their limits."""

    def can_overlay(self, folder: Path) -> bool:
        """Whether an `overlay` mount of this folder costs no copy."""

    def open(self, layout: Layout) -> AbstractContextManager[Spawn]:
        """Raises `SetupError` if it cannot start. On exit, no process of the sandbox is left."""


def workspace_owner() -> tuple[int, int] | None:
    """The user and group that the back end would hand a workspace's files to, if it does."""
    return getattr(chosen_backend(), "workspace_owner", None)


def chosen_backend() -> Backend:
    name = os.environ.get("AGENTLAB_SANDBOX") or "bubblewrap"
    try:
        return Registry[Backend]("sandbox", "agentlab.sandboxes", _SHIPPED).load(name)
    except BadInputError as error:
        raise SetupError(f"{error} Correct or unset AGENTLAB_SANDBOX.") from None
