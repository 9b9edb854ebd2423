"""Two sandboxes: one for the tests and their report, one for the code under test.

The tests reach the code in three ways: `in-workspace`, the folder /shared and the task's ports. The code reaches
nothing of the tests', and can only read /shared, where a link of its making would be followed on the other side.
"""

import json
import os
import select
import socket
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.sandbox import Mount, Sandbox, TimeLimit
from agentlab_pipeline.workspace.sandbox.runtime import PYTHON
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.task_sandbox import task_sandbox

SHARED = "/shared"
TIMED_OUT = 124
_INSIDE = Path(__file__).parent / "inside"
_TOOLS, _PORTS, _REQUESTS = "/opt/checks/tools", "/opt/checks/ports", "/opt/checks/requests"
_MOST_REQUEST_BYTES = 200_000


@contextmanager
def black_box(task: Task, ports: Sequence[int], tests: Path, code: Path, env: Mapping[str, str]) -> Iterator[Sandbox]:
    """Yields the tests' sandbox."""
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        for name in ("shared", "ports"):
            (scratch / name).mkdir()
        # An installer need not keep a file's mode.
        client = scratch / "in-workspace"
        client.write_bytes((_INSIDE / "in_workspace.py").read_bytes())
        client.chmod(0o755)
        tools = Mount(_INSIDE, _TOOLS)
        for_code = [tools, Mount(scratch / "shared", SHARED), Mount(scratch / "ports", _PORTS, "writable")]
        for_tests = [tools, Mount(scratch / "shared", SHARED, "writable"), Mount(scratch / "ports", _PORTS)]
        for_tests += [Mount(client, "/opt/sandbox/bin/in-workspace"), Mount(scratch / "requests", _REQUESTS)]
        subject = stack.enter_context(task_sandbox(task, code, mounts=for_code))
        stack.enter_context(_serving(scratch / "requests", subject))
        judge = stack.enter_context(task_sandbox(task, tests, mounts=for_tests, env=env))
        for port in dict.fromkeys(ports):
            for sandbox, ends in ((subject, (f"{_PORTS}/{port}", str(port))), (judge, (str(port), f"{_PORTS}/{port}"))):
                relay = stack.enter_context(sandbox.spawn([PYTHON, "-IS", f"{_TOOLS}/relay.py", *ends]))
                if not relay.stdout.readline():
                    raise SetupError(f"Cannot forward port {port} between the sandboxes.")
        yield judge


@contextmanager
def _serving(path: Path, subject: Sandbox) -> Iterator[None]:
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        # A socket's path may have 107 bytes, which a scratch folder's can pass.
        folder = os.open(path.parent, os.O_PATH)
        try:
            listener.bind(f"/proc/self/fd/{folder}/{path.name}")
        finally:
            os.close(folder)
        listener.listen(128)
        server = threading.Thread(target=_accept_all, args=(listener, subject), daemon=True)
        server.start()
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            server.join()


def _accept_all(listener: socket.socket, subject: Sandbox) -> None:
    handlers = []
    with suppress(OSError):
        while True:
            handlers.append(threading.Thread(target=_run_for, args=(listener.accept()[0], subject), daemon=True))
            handlers[-1].start()
    for handler in handlers:
        handler.join()


def _run_for(client: socket.socket, subject: Sandbox) -> None:
    """Run one command until it ends, its time is up, or its client says anything more or goes."""
    with client, suppress(OSError, ValueError):
        argv, seconds = json.loads(client.recv(_MOST_REQUEST_BYTES))
        limit = TimeLimit(seconds, stretches=True)
        with subject.spawn(argv, keep_stderr=True) as process:
            streams = (process.stdin, process.stdout, process.stderr)
            socket.send_fds(client, [b"started"], [stream.fileno() for stream in streams])
            for stream in streams:
                stream.close()
            poller = select.poll()
            for end in (client, process):
                poller.register(end, select.POLLIN)
            while process.poll() is None and not limit.is_spent():
                if client.fileno() in dict(poller.poll(200)):
                    process.kill()
            status = TIMED_OUT if process.exit_code is None else process.exit_code
        client.send(str(status).encode())
