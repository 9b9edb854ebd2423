"""The files that a workspace starts with: read from a folder or a commit, and written out again."""

import os
import re
import stat
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate, groupby
from pathlib import Path
from weakref import WeakValueDictionary

from agentlab_pipeline.core.blobs import File, bytes_in, digest_of, listing_of, shared
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.paths import folders_of, link_target
from agentlab_pipeline.core.recent import Recent

MAX_FILES = 100_000
MAX_BYTES = 1_000_000_000
# Left behind by tools. They would change cell ids.
LITTER = {".git", "node_modules", "__pycache__", ".DS_Store", ".venv", ".agentlab"}
# Holds the operator's keys.
SECRETS = ".env"
# Some file systems keep times to two seconds, so a file this young could change again and keep its times.
SETTLED_AFTER_S = 2.1
_LINK_MODE = "120000"
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
# Git itself refuses to check out such a path.
_LEADS_OUT = re.compile(r"[\t/](\.\.?)[/\0]")
# Bounds the memory that reading takes beyond the files' own.
_BATCH_BYTES = 2**26


def _check_size(source: Path, files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise MistakeError(f"{source} is too large: the limit is {MAX_FILES:,} files and {MAX_BYTES // 10**9} GB")


def read_file(path: Path) -> File:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise MistakeError(f"{path} is not a regular file")
        _check_size(path, 1, status.st_size)
        return shared(File(path.read_bytes(), executable=bool(status.st_mode & stat.S_IXUSR)))
    except OSError as error:
        raise MistakeError(f"{path}: {error.strerror}") from None


def link_to(target: str) -> File:
    return File(os.fsencode(target), link=True)


def every_file(folder: Path) -> Iterator[str]:
    """Links count as files."""
    if not folder.is_dir():
        raise MistakeError(f"{folder}: no such folder")
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - LITTER)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        inside = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        yield from (inside + name for name in sorted({*names, *links} - LITTER))


def linked_file(folder: Path, name: str) -> str:
    """The file that a link leads to. One outside the folder could be what the agent must not see."""
    link = folder / name
    if not (link.is_file() and link.resolve().is_relative_to(folder.resolve())):
        raise MistakeError(f"{link} is a link, but not to a file inside {folder}")
    return link.resolve().relative_to(folder.resolve()).as_posix()


def read_files(folder: Path, names: Collection[str]) -> dict[str, File]:
    _check_size(folder, len(names), sum((folder / name).stat().st_size for name in names))
    return {name: read_file(folder / name) for name in names}


def read_folder(folder: Path, *, links: bool = False) -> dict[str, File]:
    """A link to a file in the folder becomes a copy, or with `links` any link that stays inside is kept."""
    names = [name for name in every_file(folder) if Path(name).name != SECRETS]
    kept = {}
    for name in (name for name in names if (folder / name).is_symlink()):
        if links and (target := link_target(name, str((folder / name).readlink()))):
            kept[name] = link_to(target)
        else:
            linked_file(folder, name)
    return read_files(folder, [name for name in names if name not in kept]) | kept


def read_optional_folder(folder: Path, *, links: bool = False) -> dict[str, File]:
    """No files if it does not exist. Its faults are not tied to a line of a YAML file."""
    try:
        return read_folder(folder, links=links) if folder.exists() else {}
    except MistakeError as mistake:
        raise BadInputError(str(mistake)) from None


def tree_digest(files: Mapping[str, File]) -> str:
    return digest_of(listing_of(files))


def write_tree(files: Mapping[str, File], folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, file in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if file.link:
            path.symlink_to(os.fsdecode(file.content))
        else:
            path.write_bytes(file.content)
            path.chmod(0o755 if file.executable else 0o644)


def links_as_files(links: Mapping[str, str]) -> dict[str, File]:
    return {path: link_to(target) for path, target in links.items()}


def add_links(links: Mapping[str, str], folder: Path) -> None:
    """Only where the place is free. It comes after a task's set-up, which may make some of them itself."""
    for name, target in links.items():
        above = [folder / one for one in folders_of(name)]
        if not (any(one.is_symlink() or one.is_file() for one in above) or os.path.lexists(folder / name)):
            write_tree({name: link_to(target)}, folder)


def git(repository: Path, *arguments: str, stdin: bytes = b"") -> bytes:
    try:
        done = subprocess.run(["git", "-C", repository, *arguments], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise MistakeError("git is needed, and is not installed") from None
    if done.returncode:
        raise MistakeError(f"git cannot read {repository}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


_commits = Recent[dict[str, File]](bytes_in)
# By git's mode and id.
_read_before: WeakValueDictionary[str, File] = WeakValueDictionary()


def read_commit(repository: Path, commit: str) -> dict[str, File]:
    """The commit's regular files and links, with no history for the agent to read the answer from.

    Of a commit near one that was lately read, only the files that differ are read.
    """
    # A branch may have moved, and a repository may be gone.
    key = (repository, commit) if _HASH.fullmatch(commit) and repository.is_dir() else object()
    return dict(_commits.get(key, lambda: _read_commit(repository, commit)))


def _read_commit(repository: Path, commit: str) -> dict[str, File]:
    listing = os.fsdecode(git(repository, "ls-tree", "-r", "-z", commit))
    if odd := _LEADS_OUT.search(listing):
        raise MistakeError(f"the commit {commit} of {repository} has a file or folder named {odd[1]}")
    entries = (line.split("\t", 1) for line in listing.split("\0") if line.startswith(("100", _LINK_MODE)))
    blobs = {sys.intern(path): blob for blob, path in entries}
    _check_size(repository, len(blobs), 0)
    files = {blob: file for blob in blobs.values() if (file := _read_before.get(blob))}
    sizes = {blob: len(file.content) for blob, file in files.items()}
    if unread := list(set(blobs.values()).difference(files)):
        answers = git(repository, "cat-file", "--batch-check=%(objectsize)", stdin=_ids_of(unread)).splitlines()
        if not all(map(bytes.isdigit, answers)):
            raise MistakeError(f"git cannot read {repository}: it lacks some files of the commit {commit}")
        sizes |= dict(zip(unread, map(int, answers), strict=True))
    _check_size(repository, len(blobs), sum(sizes[blob] for blob in blobs.values()))
    batches = zip(accumulate(sizes[blob] for blob in unread), unread, strict=True)
    for _, batch in groupby(batches, lambda pair: pair[0] // _BATCH_BYTES):
        files |= _read_blobs(repository, {blob: sizes[blob] for _, blob in batch})
    return {path: files[blob] for path, blob in blobs.items()}


def _ids_of(blobs: Iterable[str]) -> bytes:
    return "".join(f"{blob.rpartition(' ')[2]}\n" for blob in blobs).encode()


def _read_blobs(repository: Path, sizes: Mapping[str, int]) -> dict[str, File]:
    batch = git(repository, "cat-file", "--batch", "--buffer", stdin=_ids_of(sizes))
    files = {}
    end = -1
    for blob, size in sizes.items():
        start = batch.index(b"\n", end + 1) + 1
        end = start + size
        file = File(batch[start:end], executable=blob.startswith("100755"), link=blob.startswith(_LINK_MODE))
        files[blob] = _read_before[blob] = shared(file)
    return files
