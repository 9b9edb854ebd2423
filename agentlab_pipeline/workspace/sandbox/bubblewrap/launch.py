"""Starts bubblewrap with the supervisor inside, as an unprivileged user whoever the operator is."""

import json
import os
import signal
import socket
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_bubblewrap, find_program
from agentlab_pipeline.workspace.sandbox.backend import Spawn
from agentlab_pipeline.workspace.sandbox.bubblewrap.arguments import can_overlay, layout_arguments
from agentlab_pipeline.workspace.sandbox.bubblewrap.image import NEEDS_OVERLAYS, image_arguments
from agentlab_pipeline.workspace.sandbox.bubblewrap.process import SupervisedProcess
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import (
    AGENT_ID,
    NOBODY_ID,
    chown_to_agent,
    is_real_root,
    map_users,
    root_arguments,
)
from agentlab_pipeline.workspace.sandbox.layout import TOOLS, WORKSPACE, Layout

START_TIMEOUT_S = 120
STOP_TIMEOUT_S = 10

# No --die-with-parent: it follows the thread that started the sandbox. The supervisor watches its socket instead.
ISOLATION = ("--unshare-all", "--unshare-user", "--as-pid-1", "--new-session", "--hostname", "sandbox")
# The supervisor gives them up once it is in the image.
ENTERING_AN_IMAGE = ("SYS_ADMIN", "SYS_CHROOT", "SETPCAP", "SETUID", "SETGID", "DAC_OVERRIDE", "CHOWN", "FOWNER")
HOW_TO_ENABLE = """\
It needs user namespaces.
  Ubuntu 24.04 and later: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
  Debian: sudo sysctl kernel.unprivileged_userns_clone=1 user.max_user_namespaces=15000
  Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
docs/sandbox.md has a narrower way for Ubuntu."""


class Bubblewrap:
    can_overlay = staticmethod(can_overlay)
    runs_images = True

    @property
    def workspace_owner(self) -> tuple[int, int] | None:
        return (NOBODY_ID, NOBODY_ID) if is_real_root() else None

    @contextmanager
    def open(self, layout: Layout) -> Iterator[Spawn]:
        limits = (layout.limits.memory_bytes, layout.limits.processes, layout.limits.disk_bytes)
        overlays = [mount.target for mount in layout.mounts if mount.mode == "overlay" and can_overlay(mount.source)]
        with ExitStack() as cleanup:
            chown_to_agent(layout.workspace)
            if layout.root:
                seen, plan = image_arguments(layout, layout.root, cleanup)
                folders = [layout.root.workdir or WORKSPACE, plan]
            else:
                seen, folders = list(layout_arguments(layout, cleanup)), [WORKSPACE, ""]
            arguments = layout, seen, [*folders, *map(str, limits), *overlays]
            supervisor = Supervisor(*arguments)

            def spawn(argv: Sequence[str], environment: Mapping[str, str], stderr: int) -> SupervisedProcess:
                nonlocal supervisor
                if not supervisor.alive:
                    ended, supervisor = supervisor, Supervisor(*arguments)
                    ended.stop()
                return SupervisedProcess(supervisor.socket, argv, environment, stderr)

            try:
                yield spawn
            finally:
                supervisor.stop()


class Supervisor:
    """The harness's end of a running sandbox."""

    def __init__(self, layout: Layout, seen: list[str], supervisor_arguments: list[str]) -> None:
        python = find_program("python3", search_path=SYSTEM_PATH)
        self._program = [str(python), "-SB", "-m", "inside", *supervisor_arguments]
        self._layout = layout
        self._account = layout.root.account if layout.root else None
        self._first_process: int | None = None
        self.socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        try:
            with theirs:
                self._start(seen, theirs)
        except BaseException:
            self.socket.close()
            raise
        self.socket.settimeout(START_TIMEOUT_S)
        with suppress(OSError):
            if self.socket.recv(16) == b"ready":
                self.socket.settimeout(None)
                return
        error_output = self.stop()
        advice = f"\n{HOW_TO_ENABLE}" if _is_about_permission(error_output) else ""
        if "cannot mount an overlay" in error_output:
            advice = f"\n{NEEDS_OVERLAYS}"
        raise SetupError(f"The sandbox cannot start, and agents never run without it: {error_output}{advice}")

    @property
    def alive(self) -> bool:
        return self._bubblewrap.poll() is None

    def stop(self) -> str:
        """Returns, once every process in the sandbox is gone, what bubblewrap or the supervisor printed as errors."""
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        if self._first_process is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._first_process, signal.SIGKILL)
            os.close(self._first_process)
            self._first_process = None
        self.socket.close()
        try:
            return self._bubblewrap.communicate(timeout=STOP_TIMEOUT_S)[1].decode(errors="replace").strip()
        except subprocess.TimeoutExpired:
            self._bubblewrap.kill()
            return "it did not answer"

    def _start(self, seen: list[str], channel: socket.socket) -> None:
        # One socket carries both bubblewrap's report of its child and our signal that the child may go on.
        handshake, theirs = socket.socketpair()
        with handshake, theirs, theirs.dup() as report_to:
            identity = self._identity(theirs.fileno())
            sealed = ("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", TOOLS)
            report = ("--info-fd", str(report_to.fileno()))
            self._bubblewrap = subprocess.Popen(
                [find_bubblewrap(), *ISOLATION, *report, *seen, *sealed, *identity, *self._program],
                stdin=channel.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[report_to.fileno(), *([theirs.fileno()] if is_real_root() else [])],
                env={},
                # Ctrl-C is for the harness, which then stops its trials in order.
                start_new_session=True,
            )
            theirs.close()
            report_to.close()
            # A failure here leaves the supervisor silent, and is reported with bubblewrap's error output.
            with suppress(OSError):
                self._adopt_child(handshake)

    def _identity(self, handshake: int) -> list[str]:
        nests, in_image = self._layout.nests, self._layout.root is not None
        if is_real_root() and not in_image:
            return root_arguments(handshake, nests=nests)
        added = [word for name in ENTERING_AN_IMAGE if in_image for word in ("--cap-add", f"CAP_{name}")]
        if is_real_root():
            return ["--userns-block-fd", str(handshake), "--cap-drop", "ALL", *added, "--remount-ro", "/proc"]
        uid, gid = map(str, (self._account.uid, self._account.gid) if self._account else (AGENT_ID, AGENT_ID))
        return ["--uid", uid, "--gid", gid, "--cap-drop", "ALL", *added, *([] if nests else ["--disable-userns"])]

    def _adopt_child(self, handshake: socket.socket) -> None:
        report = b""
        while not report.rstrip().endswith(b"}"):
            if not (more := handshake.recv(4096)):
                return
            report += more
        pid = json.loads(report)["child-pid"]
        self._first_process = os.pidfd_open(pid)
        # When the whole machine runs short, the kernel should pick a sandbox before it picks the harness.
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("500")
        if is_real_root():
            map_users(pid, self._account)
            handshake.send(b"1")


def _is_about_permission(error_output: str) -> bool:
    return any(word in error_output.lower() for word in ("namespace", "permitted", "permission", "uid map"))
