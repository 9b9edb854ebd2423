"""The files inside an archive, which is known by its first bytes: caches name theirs by hash."""

import bz2
import gzip
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO

MOST_BYTES = 256 * 2**20
_DEEPEST = 3
_ZIP = b"PK\x03\x04"
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")
_DAMAGED = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
)


def is_archive(content: bytes) -> bool:
    return content.startswith((_ZIP, *_COMPRESSED)) or content[257:262] == b"ustar"


def unpacked(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    """By name, as far as they can be read and up to `MOST_BYTES`. A file that is no archive gives itself."""
    left = MOST_BYTES
    for member in _unpacked(name, content, _DEEPEST):
        yield member
        if (left := left - len(member[1])) <= 0:
            return


def _unpacked(name: str, content: bytes, depth: int) -> Iterator[tuple[str, bytes]]:
    if not depth or not is_archive(content):
        yield name, content
        return
    with suppress(*_DAMAGED):
        for member in _members(name, content):
            yield from _unpacked(*member, depth - 1)


def _members(name: str, content: bytes) -> Iterator[tuple[str, bytes]]:
    if content.startswith(_ZIP):
        with zipfile.ZipFile(BytesIO(content)) as archive:
            for info in archive.infolist():
                with archive.open(info) as member:
                    yield info.filename, member.read(MOST_BYTES)
    elif content.startswith(_COMPRESSED):
        kind = gzip if content[0] == 0x1F else bz2 if content[:1] == b"B" else lzma
        with kind.open(BytesIO(content)) as stream:
            yield name.rpartition(".")[0] or name, stream.read(MOST_BYTES)
    else:
        with tarfile.open(fileobj=BytesIO(content), mode="r:") as tar:
            for entry in tar:
                if entry.isfile() and (file := tar.extractfile(entry)):
                    yield entry.name, file.read(MOST_BYTES)
