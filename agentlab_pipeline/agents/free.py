"""Agents that call no model. They give a task's floor and ceiling, and try out any grid for nothing."""

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.core.transcript import Ending, Prompt
from agentlab_pipeline.tasks.patch import reference_patch


class NoopAgent:
    """Leaves the starting files as they are."""

    name = "noop"
    version = 1
    calls_model = False

    def cannot_honour(self, axis: str, value: str) -> str | None:
        return None

    def run(self, assignment: Assignment) -> Ending:
        assignment.record(Prompt(role="user", text=assignment.first_message))
        return Ending.FINISHED


class ReferenceAgent(NoopAgent):
    """Copies the task's reference solution over the starting files."""

    name = "reference"

    def run(self, assignment: Assignment) -> Ending:
        reference_patch(assignment.task).apply(assignment.workspace)
        return super().run(assignment)
