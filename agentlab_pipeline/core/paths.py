"""Paths as people type them, and paths inside a tree of files."""

import os
import posixpath
from collections.abc import Iterable
from functools import lru_cache
from itertools import accumulate
from pathlib import Path


def typed_path(text: str) -> Path:
    """With `~` expanded. As in a shell, `~name` stays as it is where there is no such user: pathlib would raise."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def folders_of(path: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    return list(accumulate(path.split("/")[:-1], "{}/{}".format))


def all_folders(paths: Iterable[str]) -> set[str]:
    """The folders above any of these relative paths."""
    return set(_all_folders(tuple(paths)))


# A trial asks it of the same large tree many times.
@lru_cache(maxsize=8)
def _all_folders(paths: tuple[str, ...]) -> set[str]:
    found: set[str] = set()
    for folder in {path.rpartition("/")[0] for path in paths}:
        while folder and folder not in found:
            found.add(folder)
            folder = folder.rpartition("/")[0]
    return found


def suffix_of(path: str) -> str:
    """As pathlib's `suffix`, in a tenth of the time."""
    stem, _, ending = path.rpartition("/")[2].rpartition(".")
    return f".{ending}" if stem and ending else ""


def link_target(path: str, target: str, roots: Iterable[str] = ()) -> str | None:
    """A link's target, made relative. None if it leads out of the tree, which lies at any of `roots`."""
    folder = posixpath.dirname(path)
    for root in roots:
        if f"{target}/".startswith(f"{root}/"):
            target = posixpath.relpath(target, posixpath.join(root, folder))
    leaves = f"{posixpath.normpath(posixpath.join(folder, target))}/".startswith(("/", "../"))
    return None if leaves or not target.isprintable() else target
