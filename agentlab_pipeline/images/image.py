"""An unpacked image, and what it says of how to run in it."""

from pathlib import Path

from agentlab_pipeline.core.record import Record


class ImageConfig(Record):
    env: dict[str, str] = {}
    workdir: str = "/"
    entrypoint: tuple[str, ...] = ()
    # As the Dockerfile's USER has it: a name or a number, and perhaps a group. Empty for root.
    user: str = ""


class Image(Record):
    # Of its files and its config.
    digest: str
    # Its file system. One user owns all of it: the one that a sandbox runs as.
    root: Path
    config: ImageConfig = ImageConfig()
