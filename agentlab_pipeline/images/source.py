"""Where an image comes from."""

from pathlib import Path

from agentlab_pipeline.core.record import Record


class ImageSource(Record):
    """A `name` to pull, or a `dockerfile` to build in a `context`. Paths are absolute."""

    name: str | None = None
    dockerfile: Path | None = None
    context: Path | None = None
    args: dict[str, str] = {}
    target: str | None = None
    # Paths in the context that a build never sees, such as a task's hidden tests.
    withheld: tuple[Path, ...] = ()
    # Secret files of the context that it sees all the same, written as in .gitignore.
    include_secrets: tuple[str, ...] = ()
