"""Keeps a registered cell from running against another environment than the one in its id."""

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.environments.visible import seen_environment, seen_image
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.named_environments import NamedEnvironments
from agentlab_pipeline.tasks.task import load_task


def refuse_changed_environment(lab: Lab, cell: Cell) -> None:
    task = load_task(cell.task_source)
    seen = seen_environment(task)
    present = seen.digest if seen else None
    promised = cell.brief.environment_content
    if cell.brief.environment is not None:
        stored = lab.trials.cell(cell.id)
        promised = NamedEnvironments(lab.home).content_of(stored, seen.digest) if seen and seen.whole else "another"
    image = task.built_image
    if (present, image and image.digest, seen_image(task)) != (promised, cell.brief.image, cell.brief.image_view):
        raise AgentLabError(
            f"The environment of the task {task.name} has changed since its grid was added, or what is hidden in it"
            " has, so the trial did not start."
            f" Undo the change, or run `agentlab check-task {task.folder}` and then the grid, which makes new cells."
        )
