"""Marks a program's failed tool calls in the transcript. Only the Anthropic wire has a flag for them."""

import json
import re
from collections import defaultdict, deque
from pathlib import Path

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.core.transcript import Notice, ToolResult
from agentlab_pipeline.workspace.sandbox import Sandbox
from agentlab_pipeline.workspace.sandbox.runtime import PYTHON

_LONGEST_READING_S = 30


class ToolErrors:
    def __init__(self, assignment: Assignment, script: Path | None, pattern: str | None) -> None:
        self._assignment, self._script, self._pattern = assignment, script, pattern
        # Some servers give the same ids in every reply, so each id has its calls' outcomes in order.
        self._failed: dict[str, deque[bool]] = defaultdict(deque)

    def read_records(self, sandbox: Sandbox) -> None:
        """Call it once the program has ended."""
        if not (self._script and any(isinstance(event, ToolResult) for event in self._assignment.transcript)):
            return
        # The trial is paid for, so an operator's stop does not cut this short.
        with self._assignment.clock.paused():
            command = [PYTHON, "-ISB", "-c", self._script.read_text()]
            result = sandbox.run(command, timeout_s=_LONGEST_READING_S, stop=Stop())
        is_whole = result.ok
        for line in result.stdout.splitlines():
            try:
                call_id, failed = json.loads(line)
                self._failed[call_id].append(bool(failed))
            except (ValueError, TypeError):
                is_whole = False
        if not is_whole:
            text = "The program's record of its tool calls could not be read, so some failed ones may not be marked."
            self._assignment.record(Notice(kind="warning", text=text))

    def mark(self) -> None:
        transcript = self._assignment.transcript
        for index, event in enumerate(transcript):
            if isinstance(event, ToolResult):
                outcomes = self._failed[event.call_id]
                if (outcomes and outcomes.popleft()) or (self._pattern and re.match(self._pattern, event.output)):
                    transcript[index] = event.model_copy(update={"is_error": True})
