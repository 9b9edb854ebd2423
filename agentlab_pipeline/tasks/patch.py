"""Changes to a tree of files, such as a task's reference solution or its hidden tests."""

import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import quoted
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.tasks.task import TASK_FILE, Task
from agentlab_pipeline.tasks.trees import read_optional_folder, write_tree


@dataclass(frozen=True)
class Patch:
    written: Mapping[str, File] = field(default_factory=dict)
    deleted: Sequence[str] = ()

    def __bool__(self) -> bool:
        return bool(self.written or self.deleted)

    def over(self, files: Mapping[str, File]) -> dict[str, File]:
        kept = dict(files)
        for path in self.deleted:
            kept.pop(path, None)
        return kept | dict(self.written)

    def apply(self, root: Path) -> None:
        """The folder may hold links, and none is followed."""
        for path in self.deleted:
            folders = [root / folder for folder in folders_of(path)]
            if all(folder.is_dir() and not folder.is_symlink() for folder in folders):
                _clear(root / path)
                with suppress(OSError):
                    for folder in reversed(folders):
                        folder.rmdir()
        for path, file in self.written.items():
            for folder in (root / name for name in folders_of(path)):
                if folder.is_symlink() or folder.is_file():
                    folder.unlink()
            _clear(root / path)
            write_tree({path: file}, root)


def has_reference(task: Task) -> bool:
    return task.reference.is_dir() or bool(task.deletes.reference)


def reference_patch(task: Task) -> Patch:
    if not has_reference(task):
        raise BadInputError(f"The task {task.name} has no reference solution. Put its files in {task.reference}.")
    return _read(task, task.reference, task.deletes.reference)


def hidden_patch(task: Task) -> Patch:
    return _read(task, task.hidden, task.deletes.hidden)


def _read(task: Task, folder: Path, deleted: Sequence[str]) -> Patch:
    for path in deleted:
        if not {"", ".", ".."}.isdisjoint(path.split("/")):
            raise BadInputError(
                f"{task.folder / TASK_FILE}: `deletes` takes the paths of files in the starter, such as src/old.py,"
                f" and {quoted(path)} is not one."
            )
    return Patch(read_optional_folder(folder, links=True), deleted)


def _clear(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
