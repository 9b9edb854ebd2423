"""What `ui` runs: Dagster's web server and daemon, and one code server for both."""

import signal
import socket
import sys
import time
from contextlib import suppress

from filelock import Timeout

from agentlab_pipeline.access.policy import ACCESS_VARIABLE, TOKEN_VARIABLE, Access
from agentlab_pipeline.cli.commands.ui.supervisor import Service, supervise
from agentlab_pipeline.cli.output import say
from agentlab_pipeline.defs.instance.environment import UI_VARIABLE, dagster_environment
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.last_stop import record_stop
from agentlab_pipeline.store.ledger.engines import postgres_url
from agentlab_pipeline.store.ledger.liveness import this_process
from agentlab_pipeline.workspace.scratch import scratch_folder

# -P keeps a file in the working folder from being imported in place of a library.
_PYTHON = [sys.executable, "-P", "-m"]
# On a loaded machine a run can take more than Dagster's 60 s to start, and its launch would be lost.
_LONG_TIMEOUT = {"DAGSTER_GRPC_TIMEOUT_SECONDS": "300"}
# Python frees the semaphores of a code server that is stopped, and warns of it.
_QUIET = {"PYTHONWARNINGS": "ignore:resource_tracker"}
_ENDED = "The launches have ended: launch again what is left to do."
_GOING_ON = "The launches go on whenever an `agentlab ui` runs."


def run_ui(listener: socket.socket, access: Access) -> None:
    lab = open_lab()
    environment = _LONG_TIMEOUT | _QUIET | dagster_environment(lab) | {UI_VARIABLE: this_process()}
    environment.pop(TOKEN_VARIABLE, None)
    only_daemon, alone_since, ends_launches = lab.lock("daemon"), 0.0, False
    with scratch_folder() as private:
        # A socket in a private folder, so that nothing but the guard can be reached.
        code_socket = str(private / "code")
        code = [*_PYTHON, "agentlab_pipeline.defs.servers.code_server", code_socket]
        web = [*_PYTHON, "agentlab_pipeline.defs.servers.web", code_socket, str(listener.fileno())]

        def daemon() -> list[str] | None:
            """Two daemons would start everything twice, so a second `ui` only serves pages until the first is gone."""
            nonlocal alone_since
            if not only_daemon.is_locked:
                try:
                    only_daemon.acquire(blocking=False)
                except Timeout:
                    return None
                alone_since = time.time()
            return [*_PYTHON, "agentlab_pipeline.defs.servers.daemon", code_socket, str(alone_since)]

        def on_signal(number: int) -> None:
            # A team's runs are on its workers, and a service manager's SIGTERM is only a restart.
            nonlocal ends_launches
            ends_launches = number == signal.SIGINT and only_daemon.is_locked and not postgres_url()
            if ends_launches:
                record_stop(lab.home)
            with suppress(OSError):
                say(f"Stopping. Finished trials are kept. {_ENDED if ends_launches else _GOING_ON}")

        say(f"Dagster is starting at {access.address} for {lab.home.root}. Ctrl-C stops it.")
        with_access = environment | {ACCESS_VARIABLE: access.model_dump_json()}
        services = (
            Service("code server", lambda: code, environment),
            Service("web server", lambda: web, with_access, descriptors=[listener.fileno()]),
            Service("daemon", daemon, environment),
        )
        supervise(services, lab.ledger.database.check_in_place, on_signal)
        if ends_launches:
            # A run may have launched more as it stopped.
            record_stop(lab.home)
