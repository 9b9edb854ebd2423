"""Content addressed by its hash, so that cells share their large parts."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple, Protocol


def digest_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def canonical_json(value: object) -> bytes:
    """The one spelling of a value that is hashed. Changing it changes every cell id."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False).encode()


class Blobs(Protocol):
    def put(self, content: bytes) -> str: ...

    def get(self, digest: str) -> bytes: ...


class MemoryBlobs:
    """Holds a plan's content until it is registered."""

    def __init__(self) -> None:
        self.contents: dict[str, bytes] = {}

    def put(self, content: bytes) -> str:
        digest = digest_of(content)
        self.contents[digest] = content
        return digest

    def get(self, digest: str) -> bytes:
        return self.contents[digest]


class File(NamedTuple):
    content: bytes
    executable: bool = False
    # The content is then its target. No stored tree has one.
    link: bool = False


def put_tree(blobs: Blobs, files: Mapping[str, File]) -> str:
    """Store files by their relative POSIX paths, and return one digest for them all."""
    listing = {path: [blobs.put(file.content), file.executable] for path, file in files.items()}
    return blobs.put(canonical_json(listing))


def get_tree(blobs: Blobs, digest: str) -> dict[str, File]:
    listing = json.loads(blobs.get(digest))
    return {path: File(blobs.get(content), executable) for path, (content, executable) in listing.items()}
