"""A tree of files written to a folder, which can later tell what was touched without reading it.

A file is untouched while its inode and its change time are the same. No program can set a change time, and it moves
with any write, and with a new mode, owner, link or attribute.
"""

# Making a Path takes longer than the system call does.
# ruff: noqa: PTH102, PTH104, PTH116

import mmap
import os
import stat
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from agentlab_pipeline.core.blobs import File, changed_from
from agentlab_pipeline.core.paths import all_folders, folders_of
from agentlab_pipeline.workspace.listing import Untouched
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner
from agentlab_pipeline.workspace.snapshot import Capture, capture

_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
# A file system whose clock takes longer to move is not asked what changed.
_LONGEST_TICK_S = 0.05


class Checkout:
    """`folder` is empty, and its parent is private. The files are regular ones.

    What is untouched in an `earlier` checkout is moved here, and nothing else of it is. No process may be using it.
    """

    def __init__(self, files: Mapping[str, File], folder: Path, earlier: "Checkout | None" = None) -> None:
        self.files, self.folder = files, folder
        # One time for all files, which tells nothing of them. It is in the past, so that any edit is newer.
        self.modified_s: int = earlier.modified_s if earlier else int(time.time()) - 2
        # The inode and change time, by path. Folders have them too, and the top one's path is empty.
        self.stamps: dict[str, tuple[int, int]] = {}
        self._owner = workspace_owner()
        # The names and paths of each folder's files. A folder comes after its parent.
        self._by_folder: dict[str, dict[str, str]] = {name: {} for name in ("", *sorted(all_folders(files)))}
        for path in files:
            parent, _, name = path.rpartition("/")
            self._by_folder[parent][name] = path
        self._lay_out(earlier)
        self._can_tell = _clock_moves_on(folder.parent)

    def untouched(self) -> Untouched:
        found = Untouched(set(), set())
        compares = not _notices_mapped_writes(self.folder.parent.parent)
        reached: set[str] = set()
        for folder, paths in self._by_folder.items() if self._can_tell else ():
            if folder and folder.rpartition("/")[0] not in reached:
                continue
            try:
                handle = os.open(f"{self.folder}/{folder}".rstrip("/"), _FOLDER)
            except OSError:
                continue
            try:
                status = os.fstat(handle)
                if status.st_mode & stat.S_IRWXU == stat.S_IRWXU:
                    reached.add(folder)
                    if (status.st_ino, status.st_ctime_ns) == self.stamps[folder]:
                        found.folders.add(folder)
                    self._find_untouched(handle, paths, found.files, compares)
            finally:
                os.close(handle)
        return found

    def capture(self, tracked: Mapping[str, File], links: Collection[str] = ()) -> Capture:
        """What the folder holds now. `tracked` is what it was last seen to hold."""
        files, folders = self.untouched()
        differing = changed_from(tracked, self.files)
        folders.difference_update(folder for path in differing for folder in ("", *folders_of(path)))
        return capture(self.folder, tracked, links, Untouched(files.difference(differing), folders))

    def _find_untouched(self, folder: int, paths: Mapping[str, str], found: set[str], compares: bool) -> None:
        for name, path in paths.items():
            try:
                status = os.stat(name, dir_fd=folder, follow_symlinks=False)
                same = (status.st_ino, status.st_ctime_ns) == self.stamps[path]
                if same and (not compares or _holds(folder, name, self.files[path].content)):
                    found.add(path)
            except OSError:
                continue

    def _lay_out(self, earlier: "Checkout | None") -> None:
        usable, whole = self._usable_in(earlier) if earlier else (set(), set())
        if earlier:
            self.stamps = {path: earlier.stamps[path] for path in (*usable, *whole)}
        made = []
        for folder, paths in self._by_folder.items():
            place = f"{self.folder}/{folder}"
            if earlier and folder in whole:
                if folder.rpartition("/")[0] not in whole:
                    os.rename(f"{earlier.folder}/{folder}", place)
                    made.append(folder)
                continue
            if folder:
                os.mkdir(place)
            made.append(folder)
            handle = os.open(place, _FOLDER)
            try:
                if self._owner:
                    os.fchown(handle, *self._owner)
                for name, path in paths.items():
                    if earlier and path in usable:
                        os.rename(f"{earlier.folder}/{path}", name, dst_dir_fd=handle)
                        status = os.stat(name, dir_fd=handle)
                    else:
                        status = self._write(handle, name, self.files[path])
                    self.stamps[path] = (status.st_ino, status.st_ctime_ns)
            finally:
                os.close(handle)
        for folder in made:
            status = os.stat(f"{self.folder}/{folder}")
            self.stamps[folder] = (status.st_ino, status.st_ctime_ns)

    def _usable_in(self, earlier: "Checkout") -> tuple[set[str], set[str]]:
        """The files that can be moved here, and the folders that can be with all that they hold."""
        files, folders = earlier.untouched()
        usable = files.intersection(self.files).difference(changed_from(earlier.files, self.files))
        spoilt = [*(self.files.keys() - usable), *(earlier.files.keys() - usable)]
        spoilt += [f"{folder}/" for folder in self._by_folder.keys() - folders]
        return usable, self._by_folder.keys() - all_folders(spoilt) - {""}

    def _write(self, folder: int, name: str, file: File) -> os.stat_result:
        mode = 0o755 if file.executable else 0o644
        handle = os.open(name, _NEW_FILE, mode, dir_fd=folder)
        try:
            written = os.write(handle, file.content)
            while written < len(file.content):
                written += os.write(handle, file.content[written:])
            if self._owner:
                os.fchown(handle, *self._owner)
            os.utime(handle, (self.modified_s, self.modified_s))
            if stat.S_IMODE((status := os.fstat(handle)).st_mode) == mode:
                return status
            # The umask took some of it.
            os.fchmod(handle, mode)
            return os.fstat(handle)
        finally:
            os.close(handle)


def _holds(folder: int, name: str, content: bytes) -> bool:
    handle = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    try:
        return os.read(handle, len(content) + 1) == content
    finally:
        os.close(handle)


def _clock_moves_on(folder: Path) -> bool:
    """Waits until a change would get a later time than any so far."""
    os.utime(folder)
    began, deadline = folder.stat().st_ctime_ns, time.monotonic() + _LONGEST_TICK_S
    while True:
        is_late = time.monotonic() > deadline
        os.utime(folder)
        if (moved := folder.stat().st_ctime_ns > began) or is_late:
            return moved
        time.sleep(0.001)


@cache
def _notices_mapped_writes(folder: Path) -> bool:
    """On tmpfs, a write through a memory map can leave a file's times as they were. Content is compared there."""
    with suppress(OSError), tempfile.TemporaryFile(dir=folder, buffering=0) as file:
        file.write(b"a")
        before = os.fstat(file.fileno()).st_ctime_ns
        _clock_moves_on(folder)
        with mmap.mmap(file.fileno(), 1) as mapped:
            mapped[0] = mapped[0] + 1
        return os.fstat(file.fileno()).st_ctime_ns != before
    return False
