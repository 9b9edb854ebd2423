"""The `image` of a task file: the container image in which the task's sandboxes run."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from agentlab_pipeline.core.form import Form, MistakeError
from agentlab_pipeline.images.source import ImageSource


class TaskImage(Form):
    """An image to pull, or a Dockerfile to build. Bare text is a Dockerfile if it looks like a path, or else a name."""

    name: str | None = None
    """An image in a registry, such as `ruby:3.3`."""
    dockerfile: str | None = None
    """Relative to the task's folder."""
    context: str | None = None
    """The folder that the Dockerfile copies from, relative to the task's. By default the Dockerfile's own."""
    args: dict[str, str] = Field(default={})
    """Values for the Dockerfile's ARGs."""
    target: str | None = None
    """The stage to build. By default the last."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        if not isinstance(typed, str):
            return typed
        parts = typed.rpartition("/")[2].lower().split(".")
        is_file = typed.startswith((".", "/", "~")) or {"dockerfile", "containerfile"} & {parts[0], parts[-1]}
        return {"dockerfile" if is_file else "name": typed}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.name) == bool(self.dockerfile):
            raise MistakeError("an image is either a `name` or a `dockerfile`")
        if self.name and (self.context or self.args or self.target):
            raise MistakeError("`context`, `args` and `target` are for a `dockerfile`")
        return self

    def source(self, folder: Path, withheld: tuple[Path, ...], include_secrets: tuple[str, ...]) -> ImageSource:
        if self.dockerfile is None:
            return ImageSource(name=self.name)
        dockerfile = (folder / Path(self.dockerfile).expanduser()).resolve()
        if dockerfile.is_dir():
            dockerfile /= "Dockerfile"
        return ImageSource(
            dockerfile=dockerfile,
            context=(folder / Path(self.context).expanduser()).resolve() if self.context else dockerfile.parent,
            args=self.args,
            target=self.target,
            withheld=withheld,
            include_secrets=include_secrets,
        )
