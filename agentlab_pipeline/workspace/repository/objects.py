"""A commit of some files, as git's pack and index (gitformat-pack and gitformat-index, version 2 of each).

Git would hash and compress every file again for each tree. Here a file is packed once, however many trees hold it.
"""

import hashlib
import os
import struct
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate
from typing import NamedTuple

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.paths import all_folders

_SIGNATURE = b"agent <agent@sandbox.invalid> 946684800 +0000"
_MESSAGE = b"Initial commit\n"
_KINDS = {b"commit": 1, b"tree": 2, b"blob": 3}
# An index entry starts with its change time, modified time, device and inode. Its mode, owners and size follow.
_CHANGING = struct.Struct(">3L8xL")
_STATUS_BYTES = 40
_UNKNOWN = (0, 0)
_NS = 10**9
_LONGEST_COUNTED_NAME = 0xFFF
# Larger offsets would need a table of their own.
_MOST_PACK_BYTES = 2**31
_WORD = 0xFFFFFFFF


class _Object(NamedTuple):
    id: bytes
    # As it stands in a pack, and the checksum of that.
    packed: bytes
    crc: int


class _Entry(NamedTuple):
    """A file at a path."""

    path: bytes
    blob: _Object
    in_tree: bytes
    # The parts of its entry in the index that never change: before and after its user and group.
    in_index: tuple[bytes, bytes]


class Commit:
    def __init__(self, files: Mapping[str, File]) -> None:
        self._entries = sorted(((_entry(path, file), path) for path, file in files.items()), key=lambda e: e[0].path)
        self._paths, self._in_index = [path for _, path in self._entries], [e.in_index for e, _ in self._entries]
        trees = list(self._trees(files))
        lines = [b"tree " + trees[-1].id.hex().encode(), b"author " + _SIGNATURE, b"committer " + _SIGNATURE]
        commit = _object(b"commit", b"\n".join([*lines, b"", _MESSAGE]))
        self.id = commit.id.hex()
        objects = sorted({one.id: one for one in (commit, *trees, *(e.blob for e, _ in self._entries))}.values())
        # In pieces, which trees share.
        self.pack = [b"PACK" + struct.pack(">LL", 2, len(objects)), *(one.packed for one in objects)]
        offsets = list(accumulate(map(len, self.pack)))[:-1]
        if offsets[-1] >= _MOST_PACK_BYTES:
            raise SetupError("The starting files are too large for `git_init`: compressed, the limit is 2 GiB.")
        self.pack.append(_sha1(self.pack))
        self.pack_name = f"pack-{self.pack[-1].hex()}"
        firsts = Counter(one.id[0] for one in objects)
        numbers = struct.Struct(f">{len(objects)}L")
        parts = [
            b"\xfftOc" + struct.pack(">257L", 2, *accumulate(firsts[byte] for byte in range(256))),
            b"".join(one.id for one in objects),
            numbers.pack(*(one.crc for one in objects)),
            numbers.pack(*offsets),
            self.pack[-1],
        ]
        self.pack_index = b"".join([*parts, _sha1(parts)])

    def index(self, stamps: Mapping[str, tuple[int, int]], modified_s: int, user: int) -> bytes:
        """`stamps` has inodes and change times. Git compares a file by its content if it has none, or a wrong one."""
        found = [stamps.get(path, _UNKNOWN) for path in self._paths]
        status, ids = _CHANGING.pack, (user.to_bytes(4) * 2).join
        parts = [
            status(changed_ns // _NS, changed_ns % _NS, modified_s, inode & _WORD) + ids(fixed)
            for (inode, changed_ns), fixed in zip(found, self._in_index, strict=True)
        ]
        content = b"DIRC" + struct.pack(">LL", 2, len(parts)) + b"".join(parts)
        return content + _sha1([content])

    def _trees(self, files: Mapping[str, File]) -> Iterator[_Object]:
        """The top one comes last."""
        listed: dict[str, list[tuple[bytes, bytes]]] = {folder: [] for folder in ("", *all_folders(files))}
        for entry, path in self._entries:
            listed[path.rpartition("/")[0]].append((entry.path, entry.in_tree))
        for folder in sorted(listed, reverse=True):
            yield (tree := _object(b"tree", b"".join(line for _, line in sorted(listed[folder]))))
            parent, _, name = folder.rpartition("/")
            # Git sorts a folder as if its name ended in a slash.
            listed[parent].append((os.fsencode(f"{folder}/"), b"40000 %b\0%b" % (os.fsencode(name), tree.id)))


@once_per_file
def _entry(path: str, file: File) -> _Entry:
    blob, name = _object(b"blob", file.content), os.fsencode(path)
    mode = 0o120000 if file.link else 0o100755 if file.executable else 0o100644
    in_index = blob.id + min(len(name), _LONGEST_COUNTED_NAME).to_bytes(2) + name
    in_index += bytes(8 - (_STATUS_BYTES + len(in_index)) % 8)
    in_tree = b"%o %b\0%b" % (mode, name.rpartition(b"/")[2], blob.id)
    return _Entry(name, blob, in_tree, (mode.to_bytes(4), len(file.content).to_bytes(4) + in_index))


def _object(kind: bytes, content: bytes) -> _Object:
    header, rest = bytearray([_KINDS[kind] << 4 | len(content) & 0xF]), len(content) >> 4
    while rest:
        header[-1] |= 0x80
        header.append(rest & 0x7F)
        rest >>= 7
    packed = bytes(header) + zlib.compress(content, 1)
    return _Object(_sha1([b"%b %d\0" % (kind, len(content)), content]), packed, zlib.crc32(packed))


def _sha1(parts: Iterable[bytes]) -> bytes:
    digest = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        digest.update(part)
    return digest.digest()
