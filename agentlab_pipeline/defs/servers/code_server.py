"""Dagster's code server, which evaluates the sensors and starts the runs. Argument: the socket to listen on."""

import sys
from pathlib import Path

from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.defs.internals import serve_code
from agentlab_pipeline.store.lab import open_lab

_IMPORTED_FROM = str(Path(__file__).parents[3])
_DEFINITIONS = "agentlab_pipeline.defs.definitions"
# What every run needs, imported once by the process that they are forked from.
_PRELOADED = ["agentlab_pipeline.defs.servers", "dagster._grpc.server", _DEFINITIONS]


def main(socket: str) -> None:
    # Dagster drops the first entry of `sys.path`, and could then find another copy of the package than this one.
    code = ["--module-name", _DEFINITIONS, "--working-directory", _IMPORTED_FROM]
    with open_instance(open_lab()) as instance:
        serve_code(instance, ["--socket", socket, "--log-level", "warning", *code], _PRELOADED)


if __name__ == "__main__":
    main(*sys.argv[1:])
