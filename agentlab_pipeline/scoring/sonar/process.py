"""One warm Node process, shared between threads."""

import atexit
import json
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.core.stopping import current_stop

# No key and no NODE_OPTIONS. Without HOME, Node fails for a user who is not in /etc/passwd, as in many containers.
_ENVIRONMENT = {"HOME": "/nonexistent"}


class WarmProcess:
    """Sends a line of JSON and reads one back. The program must end when its input closes, as it does if we die."""

    def __init__(self, command: Callable[[], Sequence[str]], time_limit_s: float) -> None:
        self._command = command
        self._time_limit_s = time_limit_s
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self.close)

    def ask(self, request: object) -> Any:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self.close()
                # Its own session keeps a terminal's Ctrl-C from it.
                self._process = subprocess.Popen(
                    self._command(),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    env=_ENVIRONMENT,
                    start_new_session=True,
                )
            try:
                with current_stop().calling(self._process.kill):
                    return self._exchange(self._process, request)
            except BaseException:
                # Its answer may still come, and must not be taken for the next one.
                self.close()
                raise

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()

    def _exchange(self, process: subprocess.Popen[bytes], request: object) -> Any:
        assert process.stdin and process.stdout
        timer = threading.Timer(self._time_limit_s, process.kill)
        timer.daemon = True
        timer.start()
        try:
            with suppress(BrokenPipeError):
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
            line = process.stdout.readline()
        finally:
            timer.cancel()
        if not line.endswith(b"\n"):
            raise AttemptError(f"The Sonar engine died, or gave no answer within {self._time_limit_s:g} s.")
        answer = json.loads(line)
        if "crash" in answer:
            raise AttemptError(f"The Sonar engine crashed: {answer['crash']}")
        return answer
