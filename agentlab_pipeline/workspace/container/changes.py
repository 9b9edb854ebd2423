"""What a layer changed, as files to read and to score for their quality. The layer itself is the result."""

import posixpath
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.paths import all_folders
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import container_provisions, workdir_of
from agentlab_pipeline.workspace.container.starting import file_in
from agentlab_pipeline.workspace.diff import diff_trees
from agentlab_pipeline.workspace.guidance import INSTRUCTION_FILES, SKILLS_FOLDERS
from agentlab_pipeline.workspace.snapshot import MOST_TOTAL_BYTES, capture

# In the diff, it stands for the root.
ELSEWHERE = "(container)"
# What agents and installers keep in the home folder.
_STATE = (".agents", ".cache", ".claude", ".claude.json", ".codex", ".config", ".local", ".npm", ".pi")
_NOISE = ("/logs/", "/run/", "/var/cache/", "/var/lib/apt/", "/var/lib/dpkg/")


class ContainerChanges(NamedTuple):
    # In the working folder: the starting files and those that were changed, before and after.
    before: dict[str, File]
    after: dict[str, File]
    # Of the whole container.
    diff: str


def changes_in(task: Task, image: Image, layer: Path, starting: Mapping[str, File]) -> ContainerChanges:
    root = container_provisions(task, image, layer).root
    assert root is not None
    inside = workdir_of(task, image).rstrip("/") + "/"
    state = tuple(posixpath.join(root.home, name, "") for name in _STATE)
    layer.chmod(0o755)
    found = capture(layer)
    written = {f"/{path}": file for path, file in found.files.items()}
    deleted = [f"/{path}" for path in found.left_out if _is_deletion(layer / path)]
    # By the path from the root.
    before = {inside + name: file for name, file in starting.items()}
    after = {path: file for path, file in before.items() if file == file_in(image, path)}
    room = MOST_TOTAL_BYTES
    for path in sorted((*written, *deleted), key=lambda path: not path.startswith(inside)):
        old = before.get(path) or (file_in(image, path) if room > 0 else None)
        room -= len(old.content) if old else 0
        if (not path.startswith(inside) and path.startswith(_NOISE)) or (old is None and f"{path}/".startswith(state)):
            written.pop(path, None)
        elif old and (path in written or not _was_guidance(path.removeprefix(inside))):
            before[path] = old
    # What lay at or under a path that was written or deleted is gone.
    replaced = {*written, *deleted, *all_folders(written)}
    gone = tuple(f"{path}/" for path in all_folders(after).intersection((*written, *deleted)))
    after = {path: file for path, file in after.items() if path not in replaced and not path.startswith(gone)} | written
    here = [
        {path.removeprefix(inside): file for path, file in tree.items() if path.startswith(inside)}
        for tree in (before, after)
    ]
    rest = [
        {ELSEWHERE + path: file for path, file in tree.items() if not path.startswith(inside)}
        for tree in (before, after)
    ]
    return ContainerChanges(here[0], here[1], diff_trees(*here) + (diff_trees(*rest) if any(rest) else ""))


def _was_guidance(name: str) -> bool:
    """Then an axis removed it, and not the agent."""
    return name in INSTRUCTION_FILES or name.startswith(SKILLS_FOLDERS)


def _is_deletion(path: Path) -> bool:
    with suppress(OSError):
        return stat.S_ISCHR(path.lstat().st_mode)
    return False
