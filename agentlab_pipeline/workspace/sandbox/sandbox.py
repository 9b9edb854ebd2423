"""The one way to open a sandbox, and to run commands in it."""

import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import NamedTuple, Self

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import Stop, current_stop
from agentlab_pipeline.workspace.sandbox.backend import SandboxProcess, Spawn, chosen_backend
from agentlab_pipeline.workspace.sandbox.capture import CommandResult, capture
from agentlab_pipeline.workspace.sandbox.layout import (
    TOOLS,
    WORKSPACE,
    Layout,
    Mount,
    SandboxLimits,
    environment_in,
    folders_to_hide,
)
from agentlab_pipeline.workspace.sandbox.node import node_layout
from agentlab_pipeline.workspace.sandbox.root import Root
from agentlab_pipeline.workspace.sandbox.runtime import runtime_links, with_runtime
from agentlab_pipeline.workspace.sandbox.time_limit import TimeLimit

# Linux refuses an argument over 128 KiB, and a character takes up to four bytes.
LONGEST_ARGUMENT = 30_000


class Provisions(NamedTuple):
    """What a task puts in each of its sandboxes."""

    mounts: Sequence[Mount] = ()
    env: Mapping[str, str] = {}
    hide: Sequence[Path] = ()
    # The pinned npm and its offline cache, which are installed on first use.
    npm: bool = True
    # As in `Layout`.
    nests: bool = False
    root: Root | None = None
    limits: SandboxLimits | None = None
    # Called once it is open, to start the image's services.
    start: "Callable[[Sandbox], None] | None" = None


# By the workspaces of running attempts. A context variable would not reach the threads that an agent starts.
_provisions: dict[Path, Callable[[], Provisions]] = {}


@contextmanager
def provisioned(workspace: Path, provisions: Callable[[], Provisions]) -> Iterator[None]:
    """Meanwhile, any sandbox on this folder or on one inside it gets these, whoever opens it."""
    _provisions[key := workspace.resolve()] = provisions
    try:
        yield
    finally:
        del _provisions[key]


class Sandbox:
    """No network, no keys and no view of the host. Safe to use from several threads.

    On a running attempt's workspace it has the task's `provisions` without being given them.
    `hide` names folders that must stay unseen even if they lie among the system's.
    `workspace` should be a scratch folder: under root, its files change owner.
    """

    def __init__(
        self,
        workspace: Path,
        *,
        mounts: Iterable[Mount] = (),
        env: Mapping[str, str] | None = None,
        hide: Iterable[Path] = (),
        limits: SandboxLimits | None = None,
        with_node: bool = True,
        provisions: Provisions | None = None,
    ) -> None:
        self.workspace = workspace.resolve()
        registered = filter(None, map(_provisions.get, (self.workspace, *self.workspace.parents)))
        given = provisions or next(registered, Provisions)()
        self._backend = chosen_backend()
        self.root, self._start = given.root, given.start
        # Where commands start.
        self.folder = (self.root and self.root.workdir) or WORKSPACE
        if self.root is None:
            ours, links = node_layout(self._backend, npm=given.npm) if with_node else ([], {})
            links |= runtime_links(with_node=with_node)
        elif getattr(self._backend, "runs_images", False):
            self.root, ours, links = with_runtime(self.root)
        else:
            raise SetupError("The task has an image, which the sandbox that AGENTLAB_SANDBOX names cannot run.")
        mounts, hidden = [*ours, *given.mounts, *mounts], folders_to_hide([*given.hide, *hide])
        limits = limits or given.limits or SandboxLimits()
        self._layout = Layout(self.workspace, mounts, links, hidden, limits, given.nests, self.root)
        self._environment = {**environment_in(self.root), **given.env, **(env or {})}
        # A task may set its own PATH.
        if self.root and f"{TOOLS}/bin" not in self._environment["PATH"].split(":"):
            self._environment["PATH"] += f":{TOOLS}/bin"
        self._spawn: Spawn | None = None
        self._lock = threading.Lock()
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        for mount in self._layout.mounts:
            if not mount.source.exists():
                raise SetupError(f"Cannot mount {mount.source.resolve()} in the sandbox: it does not exist.")
        self._spawn = self._cleanup.enter_context(self._backend.open(self._layout))
        try:
            if self._start:
                self._start(self)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._spawn = None
            self._cleanup.close()
        # An agent that locks its own folder still has a result.
        with suppress(OSError):
            self.workspace.chmod(self.workspace.stat().st_mode | stat.S_IRWXU)

    def run(
        self,
        command: str | Sequence[str],
        *,
        timeout_s: float = 120,
        stretches: bool = False,
        stdin: bytes = b"",
        stop: Stop | None = None,
        env: Mapping[str, str] | None = None,
        merge_stderr: bool = False,
        max_output_bytes: int = 1_000_000,
        kill_background: bool = False,
    ) -> CommandResult:
        """Run shell text, or a program with its arguments, in the workspace.

        What it leaves in the background lives on, unless it times out or `kill_background` is given.
        Raises `StoppedError` once `stop` is set. With `stretches`, the timeout lasts longer on a busy machine.
        """
        stop = stop or current_stop()
        stop.raise_if_set()
        argv = _bash(command) if isinstance(command, str) else command
        process = self._process(argv, env, STDOUT if merge_stderr else PIPE)
        with process if kill_background else closing(process):
            return capture(process, stdin, TimeLimit(timeout_s, stretches=stretches), stop, max_output_bytes)

    def spawn(
        self, argv: Sequence[str], *, env: Mapping[str, str] | None = None, keep_stderr: bool = False
    ) -> SandboxProcess:
        """Start a long-lived process. With `keep_stderr`, read that pipe too, or the process blocks when it fills."""
        with Path(os.devnull).open("wb") as nowhere:
            return self._process(argv, env, PIPE if keep_stderr else nowhere.fileno())

    def _process(self, argv: Sequence[str], env: Mapping[str, str] | None, stderr: int) -> SandboxProcess:
        if not argv:
            raise ValueError("A command needs at least a program's name.")
        with self._lock:
            if self._spawn is None:
                raise RuntimeError("The sandbox is not open: use it in a `with` block.")
            return self._spawn(argv, {**self._environment, **(env or {})}, stderr)


def _bash(command: str) -> list[str]:
    if len(command) <= LONGEST_ARGUMENT:
        return ["/bin/bash", "-c", command]
    pieces = [command[start : start + LONGEST_ARGUMENT] for start in range(0, len(command), LONGEST_ARGUMENT)]
    return ["/bin/bash", "-c", 'eval "set --; $(printf %s "$@")"', "bash", *pieces]
