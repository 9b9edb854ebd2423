"""A tree of files that is at hand both in memory and as a folder. Each form is made only if it is asked for."""

from collections.abc import Mapping
from pathlib import Path

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.snapshot import read_snapshot


class Tree:
    """With `files`, `place` is where they will be written. Without, it holds them."""

    def __init__(self, place: Path, files: Mapping[str, File] | None = None) -> None:
        self._place, self._files, self._is_written = place, files, files is None

    @property
    def files(self) -> Mapping[str, File]:
        """Regular files only."""
        if self._files is None:
            self._files = read_snapshot(self._place)
        return self._files

    @property
    def folder(self) -> Path:
        """Writes every file, which takes long for a large repository."""
        if not self._is_written:
            write_tree(self.files, self._place)
            self._is_written = True
        return self._place
