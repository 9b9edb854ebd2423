"""Keeps a registered cell from running against another environment than the one in its id."""

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.pipeline.lab import Lab
from agentlab_pipeline.store.named_environments import NamedEnvironments
from agentlab_pipeline.tasks.environment import environment_digest
from agentlab_pipeline.tasks.task import load_task


def refuse_changed_environment(lab: Lab, cell: Cell) -> None:
    task = load_task(cell.task_source)
    present = environment_digest(task)
    promised = cell.brief.environment_content
    if cell.brief.environment is not None:
        promised = NamedEnvironments(lab.home).content_of(lab.trials.cell(cell.id), present) if present else "gone"
    if present != promised:
        raise AgentLabError(
            f"The environment of the task {task.name} has changed since its grid was added, so the trial did not start."
            f" Undo the change, or run `agentlab check-task {task.folder}` and then the grid, which makes new cells."
        )
