"""Runs a program in the sandbox, and serves its requests until it ends or the trial does."""

import asyncio
import math
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.files import save
from agentlab_pipeline.agents.builtin.tools.tool import Tool
from agentlab_pipeline.agents.builtin.tools.toolbox import open_toolbox
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.gateway import Gateway
from agentlab_pipeline.agents.gateway.loopback import ORIGIN, PORT
from agentlab_pipeline.agents.gateway.server import Request, Responder, serving
from agentlab_pipeline.agents.limits import LONGEST_PREPARATION_S, POLL_S, Limiter, TrialEnded
from agentlab_pipeline.core.cell import McpServer
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.handover import open_handover
from agentlab_pipeline.workspace.sandbox.runtime import NODE

# The MCP server that offers these tools of the built-in agent's.
OUR_SERVER = "agentlab"
OUR_TOOLS = ("lint", "browser")

_BRIDGE = Mount(Path(__file__).parent / "inside/tools.mjs", "/opt/gateway/tools.mjs")
OUR_SERVER_COMMAND = McpServer(command=NODE, args=(_BRIDGE.target, f"{ORIGIN}/mcp"))


class Launch(NamedTuple):
    arguments: Sequence[str]
    env: Mapping[str, str] = {}
    stdin: bytes = b""
    # What is installed on the host for it.
    mounts: Sequence[Mount] = ()
    # Text by path, written in the sandbox first. Keep them out of the workspace, which is scored.
    files: Mapping[str, str] = {}
    # Whether the gateway starts the cell's MCP servers, and offers their tools beside its own.
    gateway_serves_mcp: bool = False
    # Called once the program has ended, however it did, while the sandbox still stands.
    afterwards: Callable[[Sandbox], None] = lambda _: None


class Outcome(NamedTuple):
    """Of a program that ended by itself."""

    result: CommandResult
    # Whether its main conversation had a reply.
    has_reply: bool
    # What a rejected request leads to, if the program did not recover: of its main conversation, and of any.
    main_rejection: TrialEnded | AttemptError | None
    rejection: TrialEnded | AttemptError | None


def run_program(
    assignment: Assignment,
    title: str,
    launch: Callable[[], Launch],
    conventions: Conventions,
    check_tools: Callable[[Sequence[str]], None],
) -> Outcome:
    """Raises `TrialEnded` at a limit, and `AttemptError` for a fault that is not the agent's."""
    limiter = Limiter(assignment)
    with limiter.preparing(), closing(Gateway(assignment, limiter, conventions, check_tools)) as gateway:
        try:
            result = _Run(assignment, limiter, gateway, title).until_it_ends(launch())
        except (TrialEnded, AttemptError):
            if limiter.seconds_left:
                gateway.wait_for_bills()
            raise
        gateway.wait_for_bills()
        assignment.stop.raise_if_set()
        rejections = (gateway.last_rejection(main_only=main_only) for main_only in (True, False))
        return Outcome(result, gateway.has_reply, *rejections)


class _Run:
    def __init__(self, assignment: Assignment, limiter: Limiter, gateway: Gateway, title: str) -> None:
        self._assignment, self._limiter, self._gateway, self._title = assignment, limiter, gateway, title
        self._tools: list[Tool] = []
        self._is_over = threading.Event()

    def until_it_ends(self, launch: Launch) -> CommandResult:
        with ExitStack() as stack:
            stack.callback(self._is_over.set)
            handover = stack.enter_context(open_handover())
            mounts = [*launch.mounts, _BRIDGE, handover.mount]
            toolbox = open_toolbox(
                self._assignment, self._limiter, only=OUR_TOOLS, mcp=launch.gateway_serves_mcp, mounts=mounts
            )
            context, tools = stack.enter_context(toolbox)
            self._tools = [_one_at_a_time(tool) if tool.spec.name == "browser" else tool for tool in tools]
            [listener] = handover.listeners_in(context.sandbox, [PORT], self._assignment.stop)
            stack.enter_context(serving(listener, self._handle))
            stack.callback(launch.afterwards, context.sandbox)
            process = stack.enter_context(self._running(launch, context))
            stack.callback(self._gateway.stop_calling)
            try:
                result = self._wait_for(process)
            except TrialEnded:
                self._gateway.check_faults(has_exited=False)
                raise
            self._gateway.check_faults(has_exited=True)
            return result

    @contextmanager
    def _running(self, launch: Launch, context: ToolContext) -> Iterator[Future[CommandResult]]:
        for path, text in launch.files.items():
            if (saved := save(context, path, text.encode())).is_error:
                raise AttemptError(f"{path} could not be written for {self._title}: {saved.text}")
        stop, run = Stop(), context.sandbox.run
        with ThreadPoolExecutor(1, self._assignment.cell.brief.agent) as pool:
            try:
                yield pool.submit(
                    run, launch.arguments, env=launch.env, stdin=launch.stdin, timeout_s=math.inf, stop=stop
                )
            finally:
                stop.set()

    def _wait_for(self, process: Future[CommandResult]) -> CommandResult:
        start_by = time.monotonic() + LONGEST_PREPARATION_S
        ends: list[Future[Any]] = [process, self._gateway.failure]
        while not wait(ends, POLL_S, FIRST_COMPLETED).done:
            self._limiter.check_time()
            if self._limiter.is_preparing and time.monotonic() > start_by:
                raise AttemptError(f"{self._title} did not start in {LONGEST_PREPARATION_S:g} s.")
        if self._gateway.failure.done():
            self._gateway.failure.result()
        return process.result()

    def _handle(self, request: Request, responder: Responder) -> None:
        try:
            if (request.method, request.path) == ("POST", "/mcp"):
                # The SDK takes a second to import.
                from agentlab_pipeline.agents.gateway import tool_server

                responder.send(asyncio.run(tool_server.answer(OUR_SERVER, self._tools, request.content)))
                return
            # Until it first calls the model, the program is starting itself and the MCP servers.
            if self._gateway.is_model_call(request):
                self._limiter.begin()
            self._gateway.answer(request, responder)
        except Exception as failure:
            self._gateway.end_with(failure)
            # The program is about to be ended, and should not act on a dropped connection first.
            self._is_over.wait()


def _one_at_a_time(tool: Tool) -> Tool:
    lock = threading.Lock()

    def run(arguments: Any) -> Any:
        with lock:
            return tool.run(arguments)

    return tool._replace(run=run)
