"""A task's reference solution, as the changes that one workspace needs. Only the synthetic model is given it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.providers.synthetic.actions import HERE_DOCUMENT_END
from agentlab_pipeline.agents.providers.synthetic.planted import SOLUTION
from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.tasks.patch import Patch, reference_patch
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.sandbox import Mount
from agentlab_pipeline.workspace.scratch import scratch_folder

_MOUNTED_AT = "/opt/synthetic"
DELETE = f"xargs -0 rm -rf -- < {_MOUNTED_AT}/deleted"
COPY = f"cp -RPp --remove-destination {_MOUNTED_AT}/files/. ."
# More would not fit in one reply of a real model.
_MOST_TYPED_FILES, _MOST_TYPED_BYTES = 8, 30_000


@dataclass(frozen=True)
class Solution:
    # Text that the model writes out itself, by path.
    typed: dict[str, str]
    # Whether `DELETE` and `COPY` have anything to do. What is large, binary, executable or a link is copied.
    deletes: bool
    copies: bool
    # The workspace's text files that it changes.
    edited: list[str]
    mount: Mount


@contextmanager
def open_solution(assignment: Assignment) -> Iterator[Solution | None]:
    cell = assignment.cell
    if not (cell.synthetic and cell.model.provider == cell.brief.provider and SOLUTION in cell.brief.request):
        yield None
        return
    patch, workspace = reference_patch(assignment.task), assignment.workspace
    deleted = _in_the_way(patch, workspace)
    typed: dict[str, str] = {}
    copied: dict[str, File] = {}
    edited = []
    for path, file in patch.written.items():
        is_new = not deleted.isdisjoint([*folders_of(path), path]) or not (workspace / path).exists()
        before = None if is_new else File((workspace / path).read_bytes(), os.access(workspace / path, os.X_OK))
        if before == file:
            continue
        if before and _text_of(path, before):
            edited.append(path)
        text = None if file.executable or (before and before.executable) else _text_of(path, file)
        if text and len(typed) < _MOST_TYPED_FILES and len(text) + sum(map(len, typed.values())) < _MOST_TYPED_BYTES:
            typed[path] = text
        else:
            copied[path] = file
    with scratch_folder() as folder:
        write_tree(copied, folder / "files")
        (folder / "deleted").write_bytes(b"".join(os.fsencode(path) + b"\0" for path in sorted(deleted)))
        yield Solution(typed, bool(deleted), bool(copied), edited, Mount(folder, _MOUNTED_AT))


def _in_the_way(patch: Patch, workspace: Path) -> set[str]:
    """What the patch deletes, and whatever is of another kind than what it puts there. No link is followed."""
    gone = {path for path in patch.deleted if not any((workspace / above).is_symlink() for above in folders_of(path))}
    for path in patch.written:
        for name in (*folders_of(path), path):
            there = workspace / name
            if there.is_symlink() or (there.exists() and not (there.is_file() if name == path else there.is_dir())):
                gone.add(name)
                break
    return gone


def _text_of(path: str, file: File) -> str | None:
    """None unless both the `write` tool and a here-document would give exactly these bytes."""
    try:
        text = file.content.decode()
    except UnicodeDecodeError:
        return None
    is_plain = text.endswith("\n") and "\0" not in text and HERE_DOCUMENT_END not in text
    return text if is_plain and not file.link and path.isprintable() and not path.startswith("-") else None
