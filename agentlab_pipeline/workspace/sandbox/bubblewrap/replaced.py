"""Fills a new layer with what it deletes of the image, and what it makes a link."""

import os
import stat
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.paths import all_folders
from agentlab_pipeline.workspace.sandbox.root import Root


def lay_replacements(root: Root, layer: Path) -> None:
    replaced = {path.lstrip("/"): target for path, target in root.replaced.items()}
    try:
        for folder in sorted(all_folders(replaced)):
            (layer / folder).mkdir()
            # An overlay shows the mode of its topmost folder.
            (layer / folder).chmod(stat.S_IMODE((root.image.root / folder).lstat().st_mode) | stat.S_IRWXU)
        for path, target in replaced.items():
            if target is None:
                # A whiteout, which any user may make.
                os.mknod(layer / path, stat.S_IFCHR, 0)
            else:
                (layer / path).symlink_to(target)
    except OSError as error:
        raise SetupError(
            f"Cannot hide the answer in an image, at {error.filename or layer}: {error.strerror}."
        ) from None
