"""Agents that call no model. They give a task's floor and ceiling, and try out any grid for nothing."""

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.core.transcript import Ending, Notice, Prompt
from agentlab_pipeline.tasks.patch import reference_patch
from agentlab_pipeline.workspace.container.provisions import image_of
from agentlab_pipeline.workspace.container.scripts import run_solution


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
    """Copies the task's reference solution over the starting files, or runs a Harbor task's."""

    name = "reference"

    def run(self, assignment: Assignment) -> Ending:
        ending, task = super().run(assignment), assignment.task
        if assignment.layer is None:
            reference_patch(task).apply(assignment.workspace)
            return ending
        ran, downloads, *_ = run_solution(task, image_of(task), assignment.layer, assignment.stop)
        if downloads.failed:
            raise AttemptError(f"A download of the solution failed: {downloads.failed[0]}.")
        if not ran.ok:
            assignment.record(Notice(kind="warning", text=f"The solution failed: {ran.output[-2000:].strip()}"))
        return Ending.TIMEOUT if ran.timed_out else ending
