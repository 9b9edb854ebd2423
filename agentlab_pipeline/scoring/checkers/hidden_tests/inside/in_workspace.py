#!/opt/sandbox/runtime/bin/python3 -IS
"""usage: in-workspace [--timeout SECONDS] PROGRAM [ARGUMENT...]

Runs a command in the sandbox of the code under test, with this one's input, output and exit status.
The status is 124 if its time ran out. When it ends, or this is sent SIGTERM, all that it started is killed.
"""

import json
import os
import signal
import socket
import sys
import threading
from contextlib import suppress

REQUESTS = "/opt/checks/requests"
OUTPUT_WAIT_S = 60


def copy(source: int, target: int) -> None:
    """The bytes cross, and never the descriptors: the code under test must not hold a test runner's pipes."""
    with suppress(OSError):
        while chunk := os.read(source, 65536):
            while chunk:
                chunk = chunk[os.write(target, chunk) :]
    os.close(target if source == 0 else source)


def main(argv: list[str]) -> int:
    seconds = float("inf")
    if argv[:1] == ["--timeout"] and len(argv) > 1:
        seconds, argv = float(argv[1]), argv[2:]
    if not argv or argv[0].startswith("-"):
        sys.exit(__doc__)
    harness = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    harness.connect(REQUESTS)
    harness.send(json.dumps([argv, seconds]).encode())
    # Hanging up only half way, so as to hear when everything is gone.
    signal.signal(signal.SIGTERM, lambda *_: harness.shutdown(socket.SHUT_WR))
    stdin, stdout, stderr = socket.recv_fds(harness, 16, 3)[1]
    copiers = [threading.Thread(target=copy, args=ends, daemon=True) for ends in ((0, stdin), (stdout, 1), (stderr, 2))]
    for copier in copiers:
        copier.start()
    status = int(harness.recv(16))
    for copier in copiers[1:]:
        copier.join(OUTPUT_WAIT_S)
    return status


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))
