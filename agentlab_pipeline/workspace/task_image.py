"""Builds a task's image."""

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.install.image.build import ensure_image


def ensure_task_image(task: Task, *, rebuild: bool = False) -> None:
    if source := task.image_source:
        try:
            ensure_image(source, rebuild=rebuild)
        except InstallError as error:
            raise SetupError(
                f"The image of the task {task.name} cannot be built. {error.reason} See: {task.check_command}"
            ) from None
