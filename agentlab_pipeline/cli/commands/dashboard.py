"""`agentlab dashboard`."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import AllowHostOption, HostOption, NoTokenOption
from agentlab_pipeline.cli.output import say


def command(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8050,
    host: HostOption = "127.0.0.1",
    allow_host: AllowHostOption = None,
    no_token: NoTokenOption = False,
) -> None:
    """Serve the findings and every trial as web pages."""
    from agentlab_pipeline.dashboard.server import serving
    from agentlab_pipeline.dashboard.source import refreshed_home

    server = serving(refreshed_home(), host, port, allow_host or (), no_token=no_token)
    with server as address, suppress(KeyboardInterrupt):
        say(f"The dashboard is at {address} (Ctrl-C stops it).")
        while True:
            signal.pause()
