"""Lets a server outside a sandbox listen on its loopback.

A socket belongs to the network in which it was made, whoever holds it. So one is made inside and handed out: no
process forwards the bytes, and there is none that an agent could end.
"""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.workspace.sandbox import Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.runtime import PYTHON
from agentlab_pipeline.workspace.scratch import scratch_folder

_SCRIPT = Path(__file__).parent / "inside/listen.py"
_CHANNEL = "/opt/gateway/handover"


class Handover(NamedTuple):
    channel: socket.socket
    # The sandbox needs this.
    mount: Mount

    def listeners_in(self, sandbox: Sandbox, ports: Sequence[int], stop: Stop) -> list[socket.socket]:
        """Call it before anything of the agent's runs. The way out that it uses is closed afterwards."""
        result = sandbox.run([PYTHON, "-ISB", "-c", _SCRIPT.read_text(), _CHANNEL, *map(str, ports)], stop=stop)
        if not result.ok:
            raise SetupError(f"Could not listen in the sandbox: {result.output.strip()}")
        with self.channel, self.channel.accept()[0] as connection:
            descriptors = socket.recv_fds(connection, 1, len(ports))[1]
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return [socket.socket(fileno=descriptor) for descriptor in descriptors]


@contextmanager
def open_handover() -> Iterator[Handover]:
    with scratch_folder() as folder, socket.socket(socket.AF_UNIX) as channel:
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            # A socket's path holds 107 bytes at most, whatever the folder is called.
            channel.bind(f"/proc/self/fd/{descriptor}/socket")
        finally:
            os.close(descriptor)
        # The folder around it is private.
        (folder / "socket").chmod(0o666)
        channel.listen()
        yield Handover(channel, Mount(folder / "socket", _CHANNEL))
