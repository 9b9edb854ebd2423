"""Starts Agent Lab's long-lived commands, and finds every process that they started."""

import os
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import psutil

from tests.support.cheap import eventually
from tests.support.command import AGENTLAB

MARK = "STARTED_BY_TEST"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Started:
    """One command and all its descendants, orphans included: they inherit a mark that nothing else has."""

    def __init__(self, *arguments, wrapper=(), env=None, program=AGENTLAB):
        self.mark = uuid4().hex
        self.log = Path(f"{arguments[0]}-{self.mark[:6]}.log").resolve()
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*wrapper, program, *map(str, arguments)],
                env=os.environ | (env or {}) | {MARK: self.mark},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill_all()
        print(f"--- {self.log.name}\n{self.log.read_text()[-4000:]}")

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get(MARK) == self.mark:
                    found.append(process)
        return found

    def running(self, word):
        return [process for process in self.processes() if word in command_line(process)]

    def kill_all(self):
        while processes := self.processes():
            for process in processes:
                kill(process)
            self.process.poll()
        self.process.wait()


def kill(process):
    with suppress(psutil.NoSuchProcess):
        process.kill()


def command_line(process):
    try:
        return " ".join(process.cmdline())
    except psutil.Error:
        return ""


def with_argument(word):
    """For processes in a sandbox, which inherit no mark. They are only looked at."""
    return [process for process in psutil.process_iter() if word in command_line(process)]


def assert_no_sandbox_is_left(word):
    eventually(lambda: not with_argument(word), patience_s=60)
