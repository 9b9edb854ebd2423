"""The built-in agent: a model client, a sandbox with tools, and the loop between them."""

from contextlib import ExitStack, closing

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.builtin.loop import Loop
from agentlab_pipeline.agents.builtin.system_prompt import system_prompt
from agentlab_pipeline.agents.builtin.tools import subagent
from agentlab_pipeline.agents.builtin.tools.toolbox import open_toolbox
from agentlab_pipeline.agents.limits import Limiter, TrialEnded
from agentlab_pipeline.agents.metered_model import MeteredModel
from agentlab_pipeline.agents.providers.synthetic.solution import open_solution
from agentlab_pipeline.agents.providers.table import provider_of
from agentlab_pipeline.agents.providers.wires.registry import open_client
from agentlab_pipeline.core.transcript import Ending, Notice, ToolResult

NO_TOOL_CALLS = "The model called no tool. If it never does, its server or chat template may be dropping the tools."


class BuiltinAgent:
    name = "builtin"
    version = 1
    calls_model = True

    def cannot_honour(self, axis: str, value: str) -> str | None:
        return None

    def run(self, assignment: Assignment) -> Ending:
        limiter = Limiter(assignment)
        with ExitStack() as stack:
            with limiter.preparing():
                solution = stack.enter_context(open_solution(assignment))
                client = stack.enter_context(closing(open_client(assignment.cell, assignment.seed, solution)))
                model = MeteredModel(assignment, limiter)
                mounts = [solution.mount] if solution else []
                _, tools = stack.enter_context(open_toolbox(assignment, limiter, mounts=mounts))
                system = system_prompt(assignment)
            may_delegate = subagent.NAME in assignment.cell.brief.tools
            try:
                Loop(assignment, client, model, limiter, system, tools, may_delegate).run(assignment.first_message)
            except TrialEnded as ended:
                assignment.record(Notice(kind="ending", text=str(ended)))
                return ended.ending
        used_a_tool = any(isinstance(event, ToolResult) for event in assignment.transcript)
        if not (used_a_tool or provider_of(assignment.cell.model).hosted):
            assignment.record(Notice(kind="warning", text=NO_TOOL_CALLS))
        return Ending.FINISHED
