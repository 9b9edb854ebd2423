"""Reads an unpacked image, and gives the digest of what it holds. No link is followed."""

import hashlib
import os
import re
import stat
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.blobs import canonical_json
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.images.image import ImageConfig

# What differs between two builds of the same packages. Of these files only the names count.
_RESTAMPED = re.compile(
    r"""
    var/log/(apt/[^/]+|(dpkg|alternatives|bootstrap|fontconfig|apk|yum|hawkey|dnf(\.\w+)?)\.log|lastlog|faillog)
    | var/cache/(ldconfig/aux-cache|apt/[^/]+\.bin|man/.*|debconf/[^/]+-old)
    | var/lib/(apt/lists/.*|dpkg/[^/]+-old|dbus/machine-id)
    | etc/(machine-id|ssl/certs/java/cacerts|shadow-|ssh/ssh_host_[^/]+)
    | (.*/)?__pycache__/[^/]*\.pyc
    """,
    re.VERBOSE | re.DOTALL,
)
# In these folders the names differ too.
_CACHED = re.compile(
    r"""
    ( var/cache/(apk|dnf|yum|fontconfig)
    | (root|home/[^/]+)/(\.cache/(pip|uv|go-build)|\.npm/(_logs|_cacache))
    | tmp/(hsperfdata_[^/]+|node-compile-cache)
    )/.*
    """,
    re.VERBOSE | re.DOTALL,
)
# The day on which a user was made.
_SHADOW_DAY = re.compile(rb"^([^:\n]*:[^:\n]*:)\d+", re.MULTILINE)


class Entry(NamedTuple):
    # From the image's top, which is "".
    path: str
    status: os.stat_result
    # A file's digest, or a link's target.
    content: str


@contextmanager
def taken_over(root: Path, owner: tuple[int, int] | None) -> Iterator[list[Entry]]:
    """Gives all of it to `owner`, drops devices, pipes and sockets, and lists the rest.

    Meanwhile its folders can be written. Their modes and times are put back on exit.
    """
    entries, waiting, stop = [], [""], current_stop()
    with ExitStack() as restore:
        while waiting:
            stop.raise_if_set()
            place = root / (path := waiting.pop())
            status = place.lstat()
            mode, content = stat.S_IMODE(status.st_mode), ""
            if owner and (status.st_uid, status.st_gid) != owner:
                os.lchown(place, *owner)
                if mode & (stat.S_ISUID | stat.S_ISGID):
                    place.chmod(mode)
            if stat.S_ISDIR(status.st_mode):
                restore.callback(os.utime, place, ns=(status.st_atime_ns, status.st_mtime_ns))
                if ~mode & stat.S_IRWXU:
                    place.chmod(mode | stat.S_IRWXU)
                    restore.callback(place.chmod, mode)
                waiting += (f"{path}/{child.name}" if path else child.name for child in place.iterdir())
            elif stat.S_ISLNK(status.st_mode):
                content = os.readlink(place)  # noqa: PTH115 (a Path would tidy the target)
            elif stat.S_ISREG(status.st_mode):
                content = _file_digest(place, mode, is_shadow=path == "etc/shadow")
            else:
                place.unlink()
                continue
            entries.append(Entry(path, status, content))
        yield sorted(entries, key=lambda entry: os.fsencode(entry.path))


def image_digest(entries: list[Entry], config: ImageConfig, copied: Collection[str]) -> str:
    """`copied` are the digests of the files that the build was given. They are a task's data wherever they lie."""
    whole = hashlib.sha256(canonical_json(config.model_dump(mode="json", exclude_defaults=True)))
    for path, status, content in entries:
        if content not in copied:
            if _CACHED.fullmatch(path):
                continue
            if stat.S_ISREG(status.st_mode) and _RESTAMPED.fullmatch(path):
                content = ""
        whole.update(os.fsencode(f"\0{path}\0{status.st_mode:o}\0{content}"))
    return whole.hexdigest()


def is_noise(path: str) -> bool:
    """Whether two images of one digest may differ there. The path is from the top, with no slash before it."""
    return bool(_CACHED.fullmatch(path) or _RESTAMPED.fullmatch(path))


@contextmanager
def readable(path: Path, mode: int) -> Iterator[None]:
    """An image may hold files and folders that even their owner cannot read. `mode` is as `stat` gives it."""
    needed = stat.S_IRUSR | (stat.S_IXUSR if stat.S_ISDIR(mode) else 0)
    with ExitStack() as cleanup:
        if ~mode & needed:
            path.chmod(stat.S_IMODE(mode) | needed)
            cleanup.callback(path.chmod, stat.S_IMODE(mode))
        yield


def _file_digest(file: Path, mode: int, *, is_shadow: bool) -> str:
    with readable(file, mode), file.open("rb") as opened:
        if is_shadow and file.stat().st_size < 2**20:
            return hashlib.sha256(_SHADOW_DAY.sub(rb"\1", opened.read())).hexdigest()
        return hashlib.file_digest(opened, "sha256").hexdigest()
