"""The files that a build is given: those of its context that the Dockerfile names, and that it may see."""

import hashlib
import os
import posixpath
import re
import shutil
import stat
import time
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.paths import typed_path
from agentlab_pipeline.core.secret_files import is_secret_file
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.images.dockerfile import Dockerfile, read_dockerfile
from agentlab_pipeline.images.dockerignore import read_dockerignore
from agentlab_pipeline.images.folder import store_folder
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.toolchain.cache import cache_folder, recall, remember

MOST_FILES = 200_000
MOST_BYTES = 20 * 10**9
# Some file systems keep times to two seconds, so a file this young could change again and keep its times.
_SETTLED_AFTER_NS = 2_100_000_000
_OURS = {".agentlab", ".environments"}
# Left out unless `include_secrets` names them. A history may hold a task's answer, and tools rewrite the others.
_LITTER = {".git", "__pycache__", ".DS_Store"}
_SEARCHED_BYTES = 1_000_000

Entry = tuple[str, os.stat_result]


def context_digest(source: ImageSource) -> str:
    """Of paths, bytes, executable bits and links' targets. Unchanged files are read only once."""
    folder, settled_ns = _folder(source), time.time_ns() - _SETTLED_AFTER_NS
    try:
        entries = _entries(source)
        files = [(path, status) for path, status in entries if not stat.S_ISDIR(status.st_mode)]
        # No program can set a change time, so any write shows here, even one that restores the modified time.
        stamps = (f"{s.st_ino} {s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}" for _, s in files)
        subject = _digest([str(folder), *source.include_secrets, "", *(path for path, _ in entries)])
        if known := recall("contexts", subject, signature := _digest(list(stamps))):
            return known
        given = _without_secrets(source, entries, [])
        digest = _digest([f"{path}\0{_content(folder / path, status)}" for path, status in given])
    except OSError as error:
        raise _unreadable(error) from None
    if all(status.st_ctime_ns < settled_ns for _, status in files):
        remember("contexts", subject, signature, digest)
    return digest


class Copied(NamedTuple):
    # Of the files that are not empty.
    digests: set[str]
    # The secret files that were left out.
    secrets: list[str]


def copy_context(source: ImageSource, target: Path) -> Copied:
    """Modes are as git gives them, so that a umask changes no image."""
    folder, copied = _folder(source), Copied(set(), [])
    try:
        for path, status in _without_secrets(source, _entries(source), copied.secrets):
            copy = target / path
            if stat.S_ISLNK(status.st_mode):
                shutil.copyfile(folder / path, copy, follow_symlinks=False)
            elif stat.S_ISDIR(status.st_mode):
                copy.mkdir()
                copy.chmod(0o755)
            else:
                shutil.copyfile(folder / path, copy)
                copy.chmod(0o755 if status.st_mode & stat.S_IXUSR else 0o644)
                os.utime(copy, ns=(status.st_atime_ns, status.st_mtime_ns))
                if status.st_size:
                    copied.digests.add(_file_digest(copy))
    except OSError as error:
        raise _unreadable(error) from None
    return copied


def _folder(source: ImageSource) -> Path:
    assert source.dockerfile
    folder = (source.context or source.dockerfile.parent).resolve()
    if not folder.is_dir():
        raise BadInputError(f"{folder}, an image's context, is not a folder.")
    return folder


def _entries(source: ImageSource) -> list[Entry]:
    """A folder comes before what it holds."""
    assert source.dockerfile
    folder = _folder(source)
    ignored = read_dockerignore(source.dockerfile, folder)
    ours = (typed_path(os.environ.get("AGENTLAB_HOME") or ".agentlab"), store_folder(), cache_folder())
    # A link is withheld as well as what it leads to.
    private = {
        place for path in (*source.withheld, *ours) for place in (path.resolve(), path.parent.resolve() / path.name)
    }
    if any(folder.is_relative_to(path.resolve()) for path in source.withheld):
        return []
    withheld = {str(path.relative_to(folder)) for path in private if path.is_relative_to(folder)}
    named = _named(read_dockerfile(source.dockerfile))

    allowed = GitIgnoreSpec.from_lines(source.include_secrets)

    def skips(path: str) -> bool:
        is_litter = posixpath.basename(path) in _LITTER and not allowed.match_file(f"{path}/")
        return is_litter or path in withheld or ignored.prunes(path)

    found = _walk(folder, lambda path: skips(path) or not _is_among(named, path))
    links = (path for path, status in found if stat.S_ISLNK(status.st_mode))
    if any(_is_among([one for one in named if len(one) > link.count("/")], link) for link in links):
        # A link that is named may lead anywhere in the context.
        found = _walk(folder, skips)
    kept = {path for path, _ in found if not ignored.matches(path)}
    for path in list(kept):
        while (path := posixpath.dirname(path)) and path not in kept:
            kept.add(path)
    return [entry for entry in found if entry[0] in kept]


def _named(dockerfile: Dockerfile) -> list[list[str]]:
    """Patterns for the paths that it copies or mounts, each split at its slashes."""
    paths = []
    for one in dockerfile.instructions:
        if one.name in ("COPY", "ADD") and one.flag("from") is None:
            paths += [word for word in one.words()[:-1] if not word.startswith("<<")]
        binds = (mount for mount in one.mounts() if mount.get("type", "bind") == "bind" and "from" not in mount)
        paths += [mount.get("source") or mount.get("src") or "." for mount in binds]
    if any(one.name == "ONBUILD" for one in dockerfile.instructions):
        return [[]]
    # From a part that is not plain on, anything may be meant.
    plain = (re.sub(r"[^/]*([$\\\"'\[]|\*\*).*", "", posixpath.normpath(f"/{path}")) for path in paths)
    patterns = [[part for part in path.split("/") if part] for path in plain]
    return [[]] if [] in patterns else patterns


def _is_among(patterns: list[list[str]], path: str) -> bool:
    """Also if it lies in one of them, or on the way to one."""
    parts = path.split("/")
    return any(all(map(fnmatchcase, parts, pattern)) for pattern in patterns)


def _walk(folder: Path, skips: Callable[[str], bool]) -> list[Entry]:
    found, waiting, size = [], [""], 0
    while waiting:
        with os.scandir(folder / (inside := waiting.pop())) as listing:
            for entry in listing:
                if entry.name in _OURS or skips(path := inside + entry.name):
                    continue
                status = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(status.st_mode):
                    waiting.append(f"{path}/")
                elif not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
                    continue
                found.append((path, status))
                size += status.st_size
                if len(found) > MOST_FILES or size > MOST_BYTES:
                    limit = f"{MOST_FILES:,} files and {MOST_BYTES // 10**9} GB"
                    raise BadInputError(f"{folder} is too large for a build: the limit is {limit}. See .dockerignore.")
    return sorted(found, key=lambda entry: entry[0])


def _without_secrets(source: ImageSource, entries: list[Entry], secrets: list[str]) -> Iterator[Entry]:
    folder, allowed, stop = _folder(source), GitIgnoreSpec.from_lines(source.include_secrets), current_stop()
    for path, status in entries:
        stop.raise_if_set()
        if stat.S_ISREG(status.st_mode) and not allowed.match_file(path):
            with (folder / path).open("rb") as file:
                if is_secret_file(path, file.read(_SEARCHED_BYTES)):
                    secrets.append(path)
                    continue
        yield path, status


def _content(path: Path, status: os.stat_result) -> str:
    if stat.S_ISDIR(status.st_mode):
        return "folder"
    if stat.S_ISLNK(status.st_mode):
        return f"link {path.readlink()}"
    return f"{'program' if status.st_mode & stat.S_IXUSR else 'file'} {_file_digest(path)}"


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(lines: list[str]) -> str:
    return digest_of(os.fsencode("\0".join(lines)))


def _unreadable(error: OSError) -> BadInputError:
    return BadInputError(f"Cannot give {error.filename or 'a file'} to a build: {error.strerror}.")
