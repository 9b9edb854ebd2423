"""Lists and opens what lies in a folder that an agent wrote, following no link."""

import os
import stat
from collections import deque
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from agentlab_pipeline.core.paths import all_folders

INSTALLED_OR_CACHED = frozenset(
    {".git", ".hg", ".svn", "node_modules", ".npm", ".pnpm-store", ".venv", "venv", "__pycache__", ".agentlab"}
    | {".cache", ".next", ".parcel-cache", ".turbo", ".vite", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
    | {".tox", ".nox", ".gradle", ".hypothesis"}
)
# A folder of any name that holds one of these is a cache or a virtual environment.
FOLDER_MARKS = frozenset({"CACHEDIR.TAG", "pyvenv.cfg"})
INSTALLED = "installed, cached or version-control files"
MAX_PATH_BYTES = 1024
MAX_DEPTH = 32


class Untouched(NamedTuple):
    """Tracked files that are known to be as they were, and folders that are known to have gained no entry."""

    files: set[str]
    folders: set[str]


@contextmanager
def opened(root: int, path: str, flags: int) -> Iterator[int]:
    """Follows no link in any part of the path, even if the folder changes meanwhile."""
    parts = PurePosixPath(path).parts
    descriptor = os.open(".", os.O_PATH if parts else flags, dir_fd=root)
    try:
        for depth, name in enumerate(parts, 1):
            mode = flags if depth == len(parts) else os.O_PATH | os.O_DIRECTORY
            above, descriptor = descriptor, os.open(name, mode | os.O_NOFOLLOW, dir_fd=descriptor)
            os.close(above)
        yield descriptor
    finally:
        os.close(descriptor)


class Listing:
    """`tracked` files are looked up by name, so neither the entry limit nor a rule about names drops them."""

    def __init__(self, root: int, tracked: Collection[str], most: int, untouched: Untouched) -> None:
        self._root, self._tracked, self._room = root, tracked, most
        self.tracked_folders = {"", *all_folders(tracked)}
        # Regular files, with their sizes. Untouched ones are not among them.
        self.files: dict[str, int] = {}
        self.links: list[str] = []
        # Tracked files that are known to be gone, and not merely out of reach.
        self.missing: list[str] = []
        self.left_out: dict[str, str] = {}
        for path in [path for path in tracked if path not in untouched.files]:
            self._look_up(path)
        # Each new folder takes its turn, so that a flood under one does not keep the others from being seen.
        touched = sorted(self.tracked_folders - untouched.folders)
        turns = deque(deque([new]) for folder in touched for new in self._list(folder))
        while turns:
            folders = turns.popleft()
            folders += self._list(folders.popleft())
            if folders:
                turns.append(folders)

    def _look_up(self, path: str) -> None:
        try:
            with opened(self._root, path, os.O_PATH) as handle:
                found = os.fstat(handle)
        except (FileNotFoundError, NotADirectoryError):
            self.missing.append(path)
        except PermissionError as error:
            self.left_out[path] = f"unreadable: {error.strerror}"
        else:
            if stat.S_ISDIR(found.st_mode):
                self.missing.append(path)
            else:
                self._add(path, found)

    def _list(self, folder: str) -> list[str]:
        """Returns the new folders in it."""
        try:
            with opened(self._root, folder, os.O_RDONLY | os.O_DIRECTORY) as handle, os.scandir(handle) as listing:
                # One folder may take half of what remains.
                entries = list(islice(listing, (room := self._room // 2) + 1))
                found = {entry.name: entry.stat(follow_symlinks=False) for entry in entries[:room]}
        except (PermissionError, FileNotFoundError, NotADirectoryError) as error:
            if folder not in self.tracked_folders or isinstance(error, PermissionError):
                self.left_out[folder or "."] = f"unreadable: {error.strerror}"
            return []
        if folder not in self.tracked_folders and not FOLDER_MARKS.isdisjoint(found):
            self.left_out[folder] = INSTALLED
            return []
        if len(entries) > room:
            self.left_out[folder or "."] = f"only {room} of its entries were looked at"
        self._room -= len(found)
        paths = {f"{folder}/{name}" if folder else name: status for name, status in sorted(found.items())}
        return [path for path, status in paths.items() if self._visit(path, status)]

    def _visit(self, path: str, found: os.stat_result) -> bool:
        """Returns whether it is a new folder to go into."""
        is_folder = stat.S_ISDIR(found.st_mode)
        if path in (self.tracked_folders if is_folder else self._tracked):
            return False
        if path.rpartition("/")[2] in INSTALLED_OR_CACHED:
            self.left_out[path] = INSTALLED
        elif not path.isprintable() or len(os.fsencode(path)) > MAX_PATH_BYTES:
            self.left_out[path] = "its name is too long or is not printable text"
        elif not is_folder:
            self._add(path, found)
        elif path.count("/") + 1 >= MAX_DEPTH:
            self.left_out[path] = f"nested more than {MAX_DEPTH} deep"
        else:
            return True
        return False

    def _add(self, path: str, found: os.stat_result) -> None:
        if stat.S_ISREG(found.st_mode):
            self.files[path] = found.st_size
        elif stat.S_ISLNK(found.st_mode):
            self.links.append(path)
        else:
            self.left_out[path] = "not a regular file"
