"""What a command-line agent's recipe must say, and what the program's exit means."""

import json
import re
import signal
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.gateway import MOST_UNDELIVERED_IN_A_ROW
from agentlab_pipeline.agents.gateway.loopback import BASE_URL
from agentlab_pipeline.agents.gateway.serving import (
    OUR_SERVER,
    OUR_SERVER_COMMAND,
    OUR_TOOLS,
    Launch,
    Outcome,
    run_program,
)
from agentlab_pipeline.agents.limits import TrialEnded
from agentlab_pipeline.agents.programs.guidance import Capabilities, adapt_guidance
from agentlab_pipeline.agents.programs.in_image import fitted_to
from agentlab_pipeline.agents.programs.tool_errors import ToolErrors
from agentlab_pipeline.agents.providers.table import wire_of
from agentlab_pipeline.agents.server_command import server_commands
from agentlab_pipeline.core.cell import Brief, Cell, McpServer
from agentlab_pipeline.core.errors import AttemptError, BadInputError
from agentlab_pipeline.core.transcript import Ending, Notice
from agentlab_pipeline.workspace.sandbox import CommandResult

# For a program's settings. The gateway keeps the time, and it gives up on a stream that keeps breaking.
NEVER_MS = 2**31 - 1
STREAM_RETRIES = MOST_UNDELIVERED_IN_A_ROW
MCP_START_S = 120

_DELEGATING_STRATEGIES = ("use_subagents", "delegate", "review", "split_work")
_BUILT_IN_ONLY = {"repeat_detector": "off", "on_loop": "stop", "keep_tokens": "off"}
_KILLED = {128 + number for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}
_LONGEST_MESSAGE = 2000


class Exit(NamedTuple):
    # `gave_up`: on the model's replies, which is a result. `crashed` is no result.
    state: Literal["finished", "gave_up", "context_overflow", "crashed"]
    message: str


class ProgramAgent(ABC):
    """An `Agent` whose subclass is one program's recipe."""

    name: str
    version: int
    # What messages call it.
    title: str
    # The names in `WIRES` of the APIs that it speaks.
    wires: tuple[str, ...]
    capabilities = Capabilities()
    conventions = Conventions()
    # The tools that its recipe gives or withholds as the cell says: of `brief.tools`, and `web_search`.
    optional_tools: tuple[str, ...] = ()
    # How to tell a failed tool call: by a regular expression for the start of its result, or from the program's own
    # records. The script runs in the sandbox afterwards, and prints a line of JSON for each call: `[id, failed]`.
    failed_call_pattern: str | None = None
    failed_calls_script: Path | None = None
    calls_model = True

    @abstractmethod
    def launch(self, assignment: Assignment, base_url: str, wire: str) -> Launch:
        """Install the program if need be, and say how to start it. `base_url` is the gateway's, and ends in `/v1`.

        The prompt is `assignment.first_message`, which begins with the guidance that the program would not find.
        """

    def capabilities_for(self, assignment: Assignment) -> Capabilities:
        return self.capabilities

    def read_exit(self, result: CommandResult) -> Exit:
        return Exit("finished" if result.ok else "crashed", result.output.strip())

    def check_tools(self, brief: Brief, offered: Sequence[str]) -> None:  # noqa: B027
        """Raises `AttemptError` if its first request lacks a tool: that would not be the trial that was asked for."""

    def cannot_honour(self, axis: str, value: str) -> str | None:
        if _BUILT_IN_ONLY.get(axis, value) != value:
            return "that is a setting of the built-in agent's loop"
        if axis.startswith("tool_") and value == "off" and axis.removeprefix("tool_") not in self.optional_tools:
            return f"it has no {axis.removeprefix('tool_')} tool that can be turned off by itself"
        if axis == "strategy" and value in _DELEGATING_STRATEGIES and "subagent" not in self.optional_tools:
            return "it has no sub-agents"
        if (axis, value) == ("web_search", "on") and "web_search" not in self.optional_tools:
            return "it does not use the provider's web search"
        return None

    def run(self, assignment: Assignment) -> Ending:
        cell = assignment.cell
        wire = wire_of(cell.model)
        if wire is None or wire not in self.wires:
            raise BadInputError(f"{self.title} speaks {' and '.join(self.wires)}, which {cell.model.id} does not.")
        errors = ToolErrors(assignment, self.failed_calls_script, self.failed_call_pattern)
        launch = partial(self._whole_launch, assignment, wire, errors)
        try:
            outcome = run_program(
                assignment, self.title, launch, self.conventions, partial(self.check_tools, cell.brief)
            )
            self._check_exit(outcome, assignment)
        except TrialEnded as ended:
            assignment.record(Notice(kind="ending", text=str(ended)))
            return ended.ending
        finally:
            errors.mark()
        return Ending.FINISHED

    def _whole_launch(self, assignment: Assignment, wire: str, errors: ToolErrors) -> Launch:
        guidance = adapt_guidance(assignment, self.capabilities_for(assignment))
        prompt = "\n\n".join([*guidance.paragraphs, assignment.first_message])
        launch = self.launch(replace(assignment, first_message=prompt), BASE_URL, wire)
        launch = launch._replace(
            files={**launch.files, **guidance.files},
            mounts=[*launch.mounts, *guidance.mounts],
            gateway_serves_mcp=not self.capabilities.has_mcp_client,
            afterwards=errors.read_records,
        )
        given = assignment.provisions() if assignment.task.image else None
        return fitted_to(given.root, given.env, launch) if given and given.root else launch

    def _check_exit(self, outcome: Outcome, assignment: Assignment) -> None:
        """Returns where the program finished, or ended by the agent's own doing. Otherwise raises what it leads to."""
        result, has_reply = outcome.result, outcome.has_reply
        state, message = self.read_exit(result)
        message = message[-_LONGEST_MESSAGE:]
        # Some programs report success after a request was rejected.
        if has_reply and state == "finished" and not outcome.main_rejection:
            return
        if outcome.rejection:
            raise outcome.rejection
        if state == "context_overflow":
            raise TrialEnded(Ending.CONTEXT_OVERFLOW, message)
        # The provider is not at fault, so it gave up on the model's replies, or something in the sandbox killed it.
        if not (has_reply and (state == "gave_up" or result.exit_code in _KILLED)):
            no_call = "" if has_reply else ", with no reply from the model"
            said = f": {message}" if message.strip() else "."
            raise AttemptError(f"{self.title} failed with exit status {result.exit_code}{no_call}{said}")
        assignment.record(Notice(kind="warning", text=f"{self.title} ended early ({result.exit_code}): {message}"))


def mcp_servers(brief: Brief) -> dict[str, McpServer]:
    """The servers that a program's own MCP client is to start, under names that any client accepts."""
    servers = {re.sub(r"[^A-Za-z0-9_-]", "_", name): server for name, server in server_commands(brief).items()}
    if OUR_SERVER in servers:
        raise BadInputError(f"With the agent {brief.agent}, the MCP server name {OUR_SERVER} is taken. Choose another.")
    if len(servers) < len(brief.mcp_servers):
        raise BadInputError(f"With the agent {brief.agent}, MCP servers' names must differ by more than punctuation.")
    if set(OUR_TOOLS) & set(brief.tools):
        servers[OUR_SERVER] = OUR_SERVER_COMMAND
    return servers


def require_mcp_tools(brief: Brief, offered: Sequence[str]) -> None:
    """For a program that goes on without a server that did not start, and names its tools `mcp__SERVER__TOOL`."""
    for server in mcp_servers(brief):
        if not any(name.replace("-", "_").startswith(f"mcp__{server.replace('-', '_')}__") for name in offered):
            raise AttemptError(
                f"The MCP server {server} did not start in the sandbox, or has no tools. "
                "The built-in agent shows what a server printed."
            )


def output_limit(cell: Cell) -> int:
    limit = cell.brief.request.get("max_tokens")
    return limit if isinstance(limit, int) else cell.model.max_output_tokens


def json_lines(output: bytes) -> Iterator[dict[str, Any]]:
    """The lines that are JSON objects. The middle of a long output has been cut."""
    for line in output.splitlines():
        with suppress(ValueError):
            if isinstance(event := json.loads(line), dict):
                yield event
