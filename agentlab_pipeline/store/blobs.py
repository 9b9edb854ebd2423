"""Starting files and noise, stored once however many cells share them."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agentlab_pipeline.core.blobs import File, MemoryBlobs, digest_of, file_in_memory, shared
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.store.atomic import write_file, write_files

# Such a file holds the digests of a blob's parts, one a line.
_PARTS = ".parts"


class FolderBlobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Seen to be whole on the disk. A tree's files are checked once, and not for each of its trials.
        self._sound: set[str] = set()

    def put(self, content: bytes) -> str:
        self._store({(digest := digest_of(content)): content})
        return digest

    def put_parts(self, parts: Sequence[bytes]) -> str:
        digest = (held := MemoryBlobs()).put_parts(parts)
        self.put_all(held)
        return digest

    def put_files(self, files: Mapping[str, File]) -> None:
        self._store({file.digest: file.content for file in files.values() if file.digest not in self._sound})

    def put_all(self, held: MemoryBlobs) -> None:
        """Also mends those that are damaged."""
        self._store(held.contents)
        for digest, parts in held.parts.items():
            if self._read(digest + _PARTS) != (listed := "\n".join(parts).encode()):
                write_file(self._path(digest + _PARTS), listed)

    def get(self, digest: str) -> bytes:
        content = self._read(digest)
        if content is None and (parts := self._read(digest + _PARTS)):
            content = b"".join(self._read(part.decode()) or b"" for part in parts.split() if part.isalnum())
        if content is None or digest_of(content) != digest:
            raise AttemptError(f"{self._path(digest)} is missing or damaged. Add its grid again to restore it.")
        self._sound.add(digest)
        return content

    def get_file(self, digest: str, executable: bool) -> File:
        known = file_in_memory(digest, executable) if digest in self._sound else None
        return known or shared(File(self.get(digest), executable))

    def _store(self, contents: Mapping[str, bytes]) -> None:
        write_files({self._path(digest): one for digest, one in contents.items() if self._read(digest) != one})
        self._sound.update(contents)

    def _path(self, name: str) -> Path:
        return self._folder / name[:2] / name[2:]

    def _read(self, name: str) -> bytes | None:
        # Making a Path takes longer than reading a small file.
        with suppress(FileNotFoundError), open(f"{os.fspath(self._folder)}/{name[:2]}/{name[2:]}", "rb", 0) as file:  # noqa: PTH123
            return file.read()
        return None
