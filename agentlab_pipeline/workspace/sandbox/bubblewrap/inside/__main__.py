"""Starts commands for the harness, and reports how they end.

As process 1 it cannot be signalled from inside, and when it exits the kernel kills everything else.
It exits when the harness's socket closes, which also happens when the harness is killed.

The harness sends `start` with five descriptors: the command's channel, a file that describes the command, and its
three standard streams. On the channel come `note TEXT` and `exit STATUS`, and from the harness `kill`.
"""

import ctypes
import marshal
import os
import resource
import select
import signal
import socket
import sys
import time
from contextlib import suppress

from . import processes
from .watchdog import Watchdog

PR_SET_DUMPABLE = 4
CANNOT_START = 127
# Python ignores these two, and a child would inherit that.
RESTORED_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ)


class Supervisor:
    def __init__(self, harness: socket.socket, watchdog: Watchdog) -> None:
        self.harness, self.watchdog = harness, watchdog
        self.started = 0
        # By descriptor, with the command's number. A channel lasts until the harness closes it.
        self.channels: dict[int, tuple[socket.socket, int]] = {}
        self.running: dict[int, socket.socket] = {}
        self.poller = select.poll()

    def serve(self) -> None:
        wake_reader, wake_writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake_writer, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.poller.register(wake_reader, select.POLLIN)
        self.poller.register(self.harness, select.POLLIN)
        self.harness.send(b"ready")
        busy = False
        while True:
            wait_ms = max(0.0, self.watchdog.due - time.monotonic()) * 1000 if busy else None
            for descriptor, _ in self.poller.poll(wait_ms):
                if descriptor == self.harness.fileno():
                    self.take_request()
                elif descriptor in self.channels:
                    self.read_channel(descriptor)
                elif not os.read(descriptor, 65536):
                    self.poller.unregister(descriptor)
                    os.close(descriptor)
            self.watchdog.check_limits()
            busy = self.reap()

    def take_request(self) -> None:
        request, descriptors, _, _ = socket.recv_fds(self.harness, 16, 5)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        if request == b"start":
            self.start(socket.socket(fileno=descriptors[0]), descriptors[1], descriptors[2:])
        elif request == b"discard":
            # A background process still holds this pipe, and would die of writing to it if nobody read.
            self.poller.register(descriptors[0], select.POLLIN)
        else:
            os._exit(0)

    def start(self, channel: socket.socket, description: int, streams: list[int]) -> None:
        with open(description, "rb") as file:
            argv, environment = marshal.load(file)
        self.started += 1
        self.channels[channel.fileno()] = (channel, self.started)
        self.poller.register(channel, select.POLLIN)
        try:
            try:
                pid = self.spawn(argv, environment, streams)
            except BlockingIOError:
                self.watchdog.end_largest_command()
                self.reap()
                pid = self.spawn(argv, environment, streams)
            self.running[pid] = channel
        except (OSError, ValueError) as error:
            tell(channel, f"note Cannot start the command: {error}"[:1000])
            tell(channel, f"exit {CANNOT_START}")
        for stream in streams:
            os.close(stream)

    def spawn(self, argv: list[bytes], environment: dict[bytes, bytes], streams: list[int]) -> int:
        processes.mark_children(self.started)
        os.environb[b"PATH"] = environment[b"PATH"]
        actions = [(os.POSIX_SPAWN_DUP2, stream, number) for number, stream in enumerate(streams)]
        return os.posix_spawnp(
            argv[0], argv, environment, file_actions=actions, setsid=True, setsigdef=RESTORED_SIGNALS
        )

    def read_channel(self, descriptor: int) -> None:
        channel, command = self.channels[descriptor]
        with suppress(ConnectionError):
            if channel.recv(16):
                processes.kill_command(command)
                self.reap()
                tell(channel, "killed")
                return
        self.poller.unregister(descriptor)
        del self.channels[descriptor]
        channel.close()

    def reap(self) -> bool:
        """Report what has ended. Returns whether any process is left."""
        while True:
            if self.running and self.watchdog.notes:
                # The newest command is the one whose output the agent reads next.
                tell(list(self.running.values())[-1], "note " + " ".join(self.watchdog.notes))
                self.watchdog.notes.clear()
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if pid in self.running:
                code = os.waitstatus_to_exitcode(status)
                tell(self.running.pop(pid), f"exit {code if code >= 0 else 128 - code}")


def tell(channel: socket.socket, message: str) -> None:
    with suppress(OSError):
        channel.send(message.encode(errors="replace"), socket.MSG_DONTWAIT)


def main() -> None:
    workspace, image, memory_bytes, tasks, disk_bytes, *overlays = sys.argv[1:]
    # Bubblewrap leaves its handshake socket open.
    os.closerange(3, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    os.umask(0o022)
    written = [workspace]
    if image:
        from .image import enter

        written = enter(image)
    # Keeps commands from tracing this process or borrowing its descriptors.
    ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.chdir(workspace)
    watchdog = Watchdog(written, overlays, int(memory_bytes), int(tasks), int(disk_bytes))
    Supervisor(socket.socket(fileno=0), watchdog).serve()


if __name__ == "__main__":
    main()
