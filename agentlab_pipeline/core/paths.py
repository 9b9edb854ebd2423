"""Paths as people type them, and paths inside a tree of files."""

import os
import posixpath
from collections.abc import Iterable
from pathlib import Path


def typed_path(text: str) -> Path:
    """With `~` expanded. As in a shell, `~name` stays as it is where there is no such user: pathlib would raise."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def folders_of(path: str) -> list[str]:
    """The folders above a relative path, outermost first."""
    return [path[:at] for at, letter in enumerate(path) if letter == "/"]


def link_target(path: str, target: str, roots: Iterable[str] = ()) -> str | None:
    """A link's target, made relative. None if it leads out of the tree, which lies at any of `roots`."""
    folder = posixpath.dirname(path)
    for root in roots:
        if f"{target}/".startswith(f"{root}/"):
            target = posixpath.relpath(target, posixpath.join(root, folder))
    leaves = f"{posixpath.normpath(posixpath.join(folder, target))}/".startswith(("/", "../"))
    return None if leaves or not target.isprintable() else target
