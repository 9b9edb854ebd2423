"""Finds an image's files from outside it. Its links lead within the image, never to the host."""

import os
from pathlib import Path

from agentlab_pipeline.images.image import Image

_MOST_LINKS = 40


def real_path(image: Image, path: str) -> str:
    """Like `os.path.realpath`, inside the image. A loop of links leads to a name that no file has."""
    done: list[str] = []
    left, followed = path.split("/"), 0
    while left:
        name = left.pop(0)
        if name == "..":
            done = done[:-1]
        elif name not in ("", "."):
            here = image.root.joinpath(*done, name)
            if not os.path.islink(here):  # noqa: PTH114 - unlike Path's, it takes any error for "no"
                done.append(name)
            elif (followed := followed + 1) > _MOST_LINKS:
                return "/.loop-of-links"
            else:
                target = str(here.readlink())
                done, left = [] if target.startswith("/") else done, [*target.split("/"), *left]
    return "/" + "/".join(done)


def on_host(image: Image, path: str) -> Path:
    return image.root / real_path(image, path).lstrip("/")
