"""Copies the regular files out of a folder that an agent wrote, and notes its links, trusting nothing in it."""

import os
import stat
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from agentlab_pipeline.core.blobs import File, once_per_file, shared
from agentlab_pipeline.core.errors import AttemptError, BadInputError
from agentlab_pipeline.core.paths import folders_of, link_target, suffix_of
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.tasks.trees import links_as_files, read_file, write_tree
from agentlab_pipeline.workspace.listing import (
    FOLDER_MARKS,
    INSTALLED_OR_CACHED,
    MAX_DEPTH,
    MAX_PATH_BYTES,
    Listing,
    Untouched,
    opened,
)
from agentlab_pipeline.workspace.sandbox import WORKSPACE

# Limits on what is new. A tracked file is charged only for its growth.
MOST_FILE_BYTES = 20 * 2**20
MOST_TOTAL_BYTES = 200 * 2**20
MOST_ENTRIES = 50_000
MOST_LISTED = 200
# More entries are looked at than are kept, so that there is a choice.
LOOKED_AT_PER_KEPT = 10
# Weights a file whose suffix is new to the project, such as an object file, so that it is dropped first.
UNFAMILIAR_COST = 100


class Snapshot(Record):
    """What the copied files do not show: links, deletions and what was left out."""

    # By path: the target, relative and inside the folder.
    links: dict[str, str] = {}
    # Tracked files that are gone. One that was left out is not among them.
    deleted: tuple[str, ...] = ()
    # By path: why. Tracked files come first, and a last entry counts what the list has no room for.
    left_out: dict[str, str] = {}

    def leaves_out(self, path: str) -> bool:
        return bool(self.left_out) and any(place in self.left_out for place in (".", *folders_of(path), path))


@dataclass(frozen=True)
class Capture:
    # All the regular files that are kept, changed or not.
    files: dict[str, File]
    snapshot: Snapshot = field(default_factory=Snapshot)
    # As the snapshot's, but whole, and by the true paths.
    left_out: dict[str, str] = field(default_factory=dict)


def read_snapshot(folder: Path, links: Mapping[str, str] | None = None) -> dict[str, File]:
    """All that a snapshot wrote to the folder, and these links."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    files = {path.relative_to(folder).as_posix(): read_file(path) for path in paths}
    return files | links_as_files(links or {})


def capture(
    source: Path,
    tracked: Mapping[str, File] | None = None,
    links: Iterable[str] = (),
    untouched: Untouched | None = None,
) -> Capture:
    """`tracked` and `links` are what the folder began with. The source is never changed."""
    try:
        root = os.open(source, os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise BadInputError(f"Cannot read the folder {source}: {error.strerror}.") from error
    try:
        began = dict.fromkeys(links, File(b"", link=True)) | dict(tracked or {})
        return _Copier(root, source, began, untouched or Untouched(set(), set())).copy_all()
    finally:
        os.close(root)


def snapshot(source: Path, destination: Path, *, tracked: Mapping[str, File] | None = None) -> Snapshot:
    """Writes what `capture` keeps to a folder."""
    found = capture(source, tracked)
    try:
        destination.mkdir(parents=True, exist_ok=True)
        write_tree(found.files, destination)
    except OSError as error:
        raise AttemptError(f"Cannot write {error.filename or destination}: {error.strerror}.") from error
    return found.snapshot


def kept_if_new(files: Mapping[str, File]) -> dict[str, File]:
    """Without those that a snapshot keeps only because they are tracked."""
    marked = {folder for folder, _, name in (path.rpartition("/") for path in files) if name in FOLDER_MARKS}
    inside = tuple(f"{folder}/" for folder in marked if folder)
    return {path: file for path, file in files.items() if _is_usual(path, file) and not path.startswith(inside)}


@once_per_file
def _is_usual(path: str, file: File) -> bool:
    parts = path.split("/")
    fits = len(parts) <= MAX_DEPTH and len(os.fsencode(path)) <= MAX_PATH_BYTES and len(file.content) <= MOST_FILE_BYTES
    return fits and path.isprintable() and INSTALLED_OR_CACHED.isdisjoint(parts)


class _LeftOutError(Exception):
    """The message says why an entry is left out."""


class _Copier:
    def __init__(self, root: int, source: Path, tracked: Mapping[str, File], untouched: Untouched) -> None:
        self.root, self.tracked = root, tracked
        self.places = (WORKSPACE, str(source.resolve()))
        self.listing = Listing(root, tracked, MOST_ENTRIES * LOOKED_AT_PER_KEPT, untouched)
        self.files = {path: file for path, file in tracked.items() if path in untouched.files}
        self.links: dict[str, str] = {}
        self.entries = self.size_bytes = 0

    def copy_all(self) -> Capture:
        left_out = self.listing.left_out
        for path in self._cheapest_first():
            try:
                self._copy(path)
            except _LeftOutError as reason:
                left_out[path] = str(reason)
            except (PermissionError, FileNotFoundError, NotADirectoryError) as error:
                left_out[path] = f"unreadable: {error.strerror}"
        paths = sorted(left_out, key=lambda path: path not in self.tracked)
        listed = {path if path.isprintable() else ascii(path)[1:-1]: left_out[path] for path in paths[:MOST_LISTED]}
        if len(paths) > MOST_LISTED:
            listed[f"{len(paths) - MOST_LISTED} more"] = left_out[paths[-1]]
        taken = Snapshot(links=self.links, deleted=tuple(sorted(self.listing.missing)), left_out=listed)
        return Capture(self.files, taken, left_out)

    def _cheapest_first(self) -> list[str]:
        """Sorts by the total size of a file's kind in its new folder, so that a limit drops bulk output first."""
        growth = {path: self._growth(path, size) for path, size in self.listing.files.items()}
        growth |= dict.fromkeys(self.listing.links, 0)
        familiar = set(map(suffix_of, self.tracked)) if growth.keys() - self.tracked.keys() else set()
        costs: Counter[tuple[str, str]] = Counter()
        groups = {}
        for path, size in growth.items():
            kind, folders = suffix_of(path), ["", *folders_of(path)]
            new = [folder for folder in folders if folder not in self.listing.tracked_folders] or folders[-1:]
            groups[path] = [(path, "")] if path in self.tracked else [(folder, kind) for folder in new]
            # In units of both limits, which keeps the sum whole.
            share = min(size, MOST_FILE_BYTES) * MOST_ENTRIES + MOST_TOTAL_BYTES
            costs.update(
                dict.fromkeys(
                    groups[path], share * (1 if kind in familiar or path in self.tracked else UNFAMILIAR_COST)
                )
            )
        return sorted(growth, key=lambda path: ([costs[g] for g in groups[path]], growth[path], path.count("/"), path))

    def _growth(self, path: str, size: int) -> int:
        return max(0, size - self._size_before(path))

    def _size_before(self, path: str) -> int:
        return len(self.tracked[path].content) if path in self.tracked else 0

    def _copy(self, path: str) -> None:
        is_new = path not in self.tracked
        if is_new and self.entries >= MOST_ENTRIES:
            raise _LeftOutError(f"past the limit of {MOST_ENTRIES} files")
        # O_PATH names the thing without opening it, so a pipe cannot block and a device is not touched.
        with opened(self.root, path, os.O_PATH) as handle:
            found = os.fstat(handle)
            if stat.S_ISREG(found.st_mode):
                self._copy_file(handle, found, path)
            elif not stat.S_ISLNK(found.st_mode):
                raise _LeftOutError("not a regular file")
            elif target := link_target(path, os.readlink("", dir_fd=handle), self.places):
                self.links[path] = target
            else:
                raise _LeftOutError("a link that leads out of the workspace")
        self.entries += is_new

    def _copy_file(self, handle: int, found: os.stat_result, path: str) -> None:
        growth = self._growth(path, found.st_size)
        if growth > MOST_FILE_BYTES:
            raise _LeftOutError(f"larger than {MOST_FILE_BYTES + self._size_before(path)} bytes")
        if self.size_bytes + growth > MOST_TOTAL_BYTES:
            raise _LeftOutError(f"past the total of {MOST_TOTAL_BYTES} bytes")
        with Path(f"/proc/self/fd/{handle}").open("rb") as file:
            content = file.read(found.st_size)
        self.files[path] = shared(File(content, executable=bool(found.st_mode & stat.S_IXUSR)))
        self.size_bytes += growth
