"""The one code server, as the web server and the daemon reach it."""

import time
from pathlib import Path

from dagster._core.workspace.load_target import GrpcServerTarget
from dagster._grpc import server_watcher

# Dagster asks each second whether the code has changed. Ours changes only with a restart.
_WATCH_S = 5


def code_server_at(socket: str) -> GrpcServerTarget:
    """Waits until it listens."""
    server_watcher.WATCH_INTERVAL = _WATCH_S
    while not Path(socket).exists():
        time.sleep(0.1)
    return GrpcServerTarget(host="localhost", port=None, socket=socket, location_name="agentlab")
