"""What a task's environment holds, as one digest."""

import hashlib
import os
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import SETTLED_AFTER_S
from agentlab_pipeline.toolchain.cache import recall, remember

# Tools leave these behind when the environment is used outside the sandbox.
_CACHES = {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store", ".go-cache"}
_CACHES_IN_NODE_MODULES = {".cache", ".vite", ".vite-temp", ".vitest"}

Entry = tuple[str, os.stat_result]


def environment_digest(task: Task) -> str | None:
    """None without an environment."""
    folder = task.environment_folder
    return None if folder is None else folder_digest(folder)


def folder_digest(folder: Path) -> str:
    """Of the files' paths, bytes and executable bits, and the links' targets. Unchanged files are read only once."""
    settled_ns = time.time_ns() - int(SETTLED_AFTER_S * 1e9)
    try:
        entries = list(files_and_links(folder))
        # No program can set a change time, so any write shows here, even one that restores the modified time.
        signature = _digest([f"{p}\0{s.st_ino} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for p, s in entries])
        if known := recall("environments", str(folder), signature):
            return known
        digest = _digest([f"{path}\0{_content(folder / path, status)}" for path, status in entries])
    except OSError as error:
        raise SetupError(
            f"Cannot read {error.filename or folder}, in a task's environment: {error.strerror}."
        ) from None
    if all(status.st_ctime_ns < settled_ns for _, status in entries):
        remember("environments", str(folder), signature, digest)
    return digest


def is_cache(parent: str, name: str) -> bool:
    return name in _CACHES or (name in _CACHES_IN_NODE_MODULES and parent.endswith("node_modules/"))


def files_and_links(folder: Path, inside: str = "") -> Iterator[Entry]:
    """By their paths from the folder, in a fixed order. Links are not followed, and caches are left out."""
    with os.scandir(folder / inside) as found:
        entries = sorted(found, key=lambda entry: entry.name)
    for entry in entries:
        if is_cache(inside, entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_and_links(folder, f"{inside}{entry.name}/")
        elif entry.is_file(follow_symlinks=False) or entry.is_symlink():
            yield inside + entry.name, entry.stat(follow_symlinks=False)


def _content(path: Path, status: os.stat_result) -> str:
    if stat.S_ISLNK(status.st_mode):
        return f"link {path.readlink()}"
    with path.open("rb") as file:
        kind = "program" if status.st_mode & stat.S_IXUSR else "file"
        return f"{kind} {hashlib.file_digest(file, 'sha256').hexdigest()}"


def _digest(lines: list[str]) -> str:
    return digest_of(os.fsencode("\0".join(lines)))
