"""An image as a sandbox's whole file system."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from agentlab_pipeline.images.account import Account, account_in
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH


@dataclass(frozen=True)
class Root:
    """It takes the place of the host's programs and of the temporary folders. Writes go to a layer above it."""

    image: Image
    # As in a Dockerfile's USER. None for the image's own.
    user: str | None = None
    # Where commands start, if that is a folder of the image. The workspace is then not mounted.
    workdir: str | None = None
    # A folder that holds the layer, as overlayfs writes one, in a private parent. None for a throwaway one.
    layer: Path | None = None
    # Folders whose files show where the image has none.
    below: tuple[Path, ...] = ()
    # Folders that are there even if the image lacks them.
    folders: tuple[str, ...] = ()
    # Paths of the image, through no link, that a throwaway layer makes links to these targets, or with None deletes.
    replaced: Mapping[str, str | None] = field(default_factory=dict)

    @cached_property
    def account(self) -> Account:
        return account_in(self.image, self.user)

    @property
    def home(self) -> str:
        return self.image.config.env.get("HOME") or self.account.home

    @property
    def environment(self) -> dict[str, str]:
        return {"PATH": SYSTEM_PATH, "USER": self.account.name, **self.image.config.env, "HOME": self.home}
