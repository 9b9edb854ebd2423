"""Content addressed by its hash, so that cells share their large parts."""

import hashlib
import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from itertools import pairwise
from operator import attrgetter
from typing import Any, Protocol, TypeVar
from weakref import WeakValueDictionary

from agentlab_pipeline.core.recent import Recent

T = TypeVar("T")
# A longer listing is stored in parts, most of which it shares with the listings of similar trees.
LONGEST_WHOLE_LISTING = 2**17
# One digest in 256 starts so. A changed file therefore moves no cut but its own.
_CUT = re.compile(rb':\["00')


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def canonical_json(value: object) -> bytes:
    """The one spelling of a value that is hashed. Changing it changes every cell id."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False
    # The content is then its target. No stored tree has one.
    link: bool = False
    # What has been worked out about it: see `once_per_file`.
    facts: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def digest(self) -> str:
        digest: str = self.facts.get("digest") or self.facts.setdefault("digest", digest_of(self.content))
        return digest


_in_use: WeakValueDictionary[tuple[str, bool, bool], File] = WeakValueDictionary()


def shared(file: File) -> File:
    """An equal file that is in memory already, or else this one. Similar trees so share their bytes and facts."""
    return _in_use.setdefault((file.digest, file.executable, file.link), file)


def file_in_memory(digest: str, executable: bool) -> File | None:
    return _in_use.get((digest, executable, False))


def once_per_file(work_out: Callable[[str, File], T]) -> Callable[[str, File], T]:
    """For a function of a path and a file alone. The answer lasts as long as the file, and must not be changed."""

    @wraps(work_out)
    def recall(path: str, file: File) -> T:
        try:
            answer: T = file.facts[work_out, path]
        except KeyError:
            answer = file.facts[work_out, path] = work_out(path, file)
        return answer

    return recall


def changed_from(before: Mapping[str, File], after: Mapping[str, File]) -> dict[str, File]:
    """The files of `after` that are new or differ."""
    return {path: file for path, file in after.items() if (old := before.get(path)) is not file and old != file}


def bytes_in(files: Mapping[str, File]) -> int:
    return sum(map(len, map(attrgetter("content"), files.values())))


class Blobs(Protocol):
    def put(self, content: bytes) -> str: ...

    def put_parts(self, parts: Sequence[bytes]) -> str:
        """One content, whose parts are stored once however many contents share them."""

    def put_files(self, files: Mapping[str, File]) -> None: ...

    def get(self, digest: str) -> bytes: ...

    def get_file(self, digest: str, executable: bool) -> File: ...


class MemoryBlobs:
    """Holds a plan's content until it is registered."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}
        # The digests of each whole's parts.
        self.parts: dict[str, list[str]] = {}

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        if digest not in self.contents:
            self._add(digest, content)
        return digest

    def put_parts(self, parts: Sequence[bytes]) -> str:
        self.parts[digest := digest_of(b"".join(parts))] = list(map(self.put, parts))
        return digest

    def put_files(self, files: Mapping[str, File]) -> None:
        for file in files.values():
            if file.digest not in self.contents:
                self._add(file.digest, file.content)

    def get(self, digest: str) -> bytes:
        return b"".join(self.contents[part] for part in self.parts.get(digest, [digest]))

    def get_file(self, digest: str, executable: bool) -> File:
        return File(self.get(digest), executable)

    def _add(self, digest: str, content: bytes) -> None:
        self.contents[digest] = content


def listing_of(files: Mapping[str, File]) -> bytes:
    """A tree's digest is that of its listing."""
    return canonical_json({path: (file.digest, file.executable) for path, file in files.items()})


def put_tree(blobs: Blobs, files: Mapping[str, File]) -> str:
    """Store files by their relative POSIX paths, and return one digest for them all."""
    blobs.put_files(files)
    listing = listing_of(files)
    if len(listing) <= LONGEST_WHOLE_LISTING:
        return blobs.put(listing)
    ends = [0, *(cut.end() for cut in _CUT.finditer(listing)), len(listing)]
    return blobs.put_parts([listing[start:end] for start, end in pairwise(ends)])


_trees = Recent[dict[str, File]](bytes_in)


def get_tree(blobs: Blobs, digest: str) -> dict[str, File]:
    def read() -> dict[str, File]:
        return {sys.intern(path): blobs.get_file(*entry) for path, entry in json.loads(blobs.get(digest)).items()}

    return dict(_trees.get((blobs, digest), read))
