"""Keeps long-lived programs running: restarts one that dies, and ends them all when this process ends."""

import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from agentlab_pipeline.cli.output import warn
from agentlab_pipeline.cli.stopping import DEADLINE_S, on_signals, send_to_all
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.toolchain.programs import find_program

_POLL_S = 0.5
# A service that fails this often in a row, this soon after its start, is not started again.
_MOST_QUICK_EXITS, _QUICK_S = 3, 60


@dataclass
class Service:
    name: str
    # None while it must not start.
    command: Callable[[], list[str] | None]
    environment: dict[str, str]
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0
    quick_exits: int = 0


def supervise(services: Sequence[Service], check: Callable[[], None], on_signal: Callable[[int], None]) -> None:
    """Until a signal comes, or `check` raises. `on_signal` is called before the services stop."""
    signals: list[int] = []
    try:
        with on_signals(signals.append):
            while not signals:
                check()
                for service in services:
                    _keep_running(service)
                time.sleep(_POLL_S)
            on_signal(signals[0])
    finally:
        _stop()


def _keep_running(service: Service) -> None:
    if service.process:
        if (status := service.process.poll()) is None:
            return
        quick = status > 0 and time.monotonic() - service.started_at < _QUICK_S
        service.process, service.quick_exits = None, service.quick_exits + 1 if quick else 0
        if service.quick_exits >= _MOST_QUICK_EXITS:
            raise AgentLabError(f"The {service.name} keeps failing. Its output is above.")
        warn(f"The {service.name} ended with status {status}. Starting it again.")
    if command := service.command():
        dies_with_us = [str(find_program("setpriv", "util-linux")), "--pdeathsig", "KILL", "--"]
        service.process = subprocess.Popen(
            [*dies_with_us, *command], env=service.environment, pass_fds=service.descriptors
        )
        service.started_at = time.monotonic()


def _stop() -> None:
    """The runs get time to store their attempts. The services need none."""
    services, everything = psutil.Process().children(), psutil.Process().children(recursive=True)
    runs = []
    for service in services:
        with suppress(psutil.Error):
            for child in service.children():
                # The code server's child forks the runs.
                with suppress(psutil.Error):
                    runs += [child, *child.children()]
            service.kill()
    send_to_all(runs, signal.SIGTERM)
    deadline = time.monotonic() + DEADLINE_S
    while any(map(_is_alive, runs)) and time.monotonic() < deadline:
        time.sleep(0.05)
    send_to_all(everything, signal.SIGKILL)


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
