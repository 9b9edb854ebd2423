"""A folder of installed packages, listed once. Links are left out: what they lead to is listed, or is not mounted."""

import os
import posixpath
import stat
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.paths import folders_of

MOST_READ_BYTES = 256 * 2**20


class Folder:
    def __init__(self, root: Path, files: dict[str, tuple[int, int, int]] | None = None) -> None:
        self.root = root
        self.files = dict(sorted(_listing(str(root)))) if files is None else files
        self._paths = list(self.files)

    def without(self, places: Iterable[str]) -> "Folder":
        files = self.files.copy()
        for path in {path for place in places for path in self.inside(place)}:
            del files[path]
        return Folder(self.root, files)

    @cached_property
    def folders(self) -> set[str]:
        parents = {path.rpartition("/")[0] for path in self.files}
        return {folder for parent in parents if parent for folder in (*folders_of(parent), parent)}

    def signature(self) -> str:
        return digest_of(os.fsencode("\0".join(f"{path}\0{state}" for path, state in self.files.items())))

    def last_change_ns(self) -> int:
        return max((changed for _, _, changed in self.files.values()), default=0)

    def inside(self, path: str) -> list[str]:
        """A folder's files, or the file itself."""
        if path in self.files:
            return [path]
        # "0" follows "/".
        return self._paths[bisect_left(self._paths, f"{path}/") : bisect_left(self._paths, f"{path}0")]

    def bytecode_of(self, path: str) -> list[str]:
        """What Python compiled the file to, if it is a module."""
        folder, _, name = path.rpartition("/")
        cached = self.inside(posixpath.join(folder, "__pycache__")) if name.endswith(".py") else []
        return [one for one in cached if posixpath.basename(one).startswith(name.removesuffix("py"))]

    def read(self, path: str, most: int = MOST_READ_BYTES) -> bytes:
        """Empty if it cannot be read, since the agent cannot read it either."""
        try:
            with (self.root / path).open("rb") as file:
                return file.read(min(self.files[path][1], most))
        except (OSError, KeyError):
            return b""


def _listing(root: str) -> Iterator[tuple[str, tuple[int, int, int]]]:
    for parent, _, names in os.walk(root):
        for path in (f"{parent}/{name}" for name in names):
            if stat.S_ISREG((status := os.lstat(path)).st_mode):
                yield path.removeprefix(f"{root}/"), (status.st_ino, status.st_size, status.st_ctime_ns)
