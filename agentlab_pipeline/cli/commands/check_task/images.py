"""Builds the images of the tasks that one command checks."""

from agentlab_pipeline.cli.output import warn
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.store import pinned_image, source_key
from agentlab_pipeline.scoring.checkers.harbor.proof import refuse_what_is_lacking
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.install.image.build import ensure_image


class TaskImages:
    """Tasks may share an image or a base, which is then rebuilt once."""

    def __init__(self, rebuild: bool) -> None:
        self._rebuild = rebuild
        self._renewed: set[str] = set()
        self._before: dict[str, Image | None] = {}

    def prepare(self, task: Task) -> None:
        if task.harbor:
            refuse_what_is_lacking(task)
        if source := task.image_source:
            before = self._before.setdefault(key := source_key(source), pinned_image(key))
            image = ensure_image(source, rebuild=self._rebuild, renewed=self._renewed)
            if before and before.digest != image.digest:
                warn(f"The task {task.name} has another image, so it has new cells, with no trials yet.")
