"""A second back end, which shares no code with the first: a new bubblewrap for each command, and no limits."""

import os
import subprocess
from contextlib import ExitStack, contextmanager, suppress

from agentlab_pipeline.toolchain.programs import SYSTEM_FOLDERS
from agentlab_pipeline.workspace.sandbox.backend import SandboxProcess
from agentlab_pipeline.workspace.sandbox.layout import WORKSPACE
from agentlab_pipeline.workspace.scratch import scratch_folder


class Process(SandboxProcess):
    def __init__(self, argv, environment, stderr):
        pipe = subprocess.PIPE
        self._popen = subprocess.Popen(argv, env=environment, stdin=pipe, stdout=pipe, stderr=stderr)
        self._ended = os.pidfd_open(self._popen.pid)
        self.stdin, self.stdout, self.exit_code, self.notes = self._popen.stdin, self._popen.stdout, None, []
        self.stderr = self._popen.stderr or empty_pipe()

    def fileno(self):
        return self._ended

    def wait(self, timeout_s=None):
        with suppress(subprocess.TimeoutExpired):
            self.exit_code = self._popen.wait(timeout_s)
        return self.exit_code

    def kill(self):
        self._popen.kill()
        self.wait()

    def discard_rest_of(self, stream):
        """Nothing outlives its command here."""


def empty_pipe():
    reader, writer = os.pipe()
    os.close(writer)
    return os.fdopen(reader, "rb")


class OneShot:
    def can_overlay(self, folder):
        return False

    @contextmanager
    def open(self, layout):
        bwrap = ["bwrap", "--unshare-all", "--die-with-parent", "--hostname", "one-shot", "--dev", "/dev"]
        bwrap += [word for folder in SYSTEM_FOLDERS for word in ("--ro-bind-try", folder, folder)]
        bwrap += [word for folder in layout.hidden for word in ("--tmpfs", folder)]
        with scratch_folder() as temporary, ExitStack() as started:
            bwrap += ["--bind", temporary, "/tmp", "--bind", layout.workspace, WORKSPACE, "--chdir", WORKSPACE]
            for source, target, mode in layout.mounts:
                bwrap += ["--bind" if mode == "writable" else "--ro-bind", source, target]
            for place, target in layout.links.items():
                bwrap += ["--symlink", target, place]
            yield lambda argv, env, stderr: started.enter_context(Process([*bwrap, *argv], env, stderr))
