"""An image's files, listed and indexed once for all the tasks that share it."""

import re
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from agentlab_pipeline.core.archives import unpacked
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.traces import readings_of
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once

# Raise it when the index changes.
_INDEX_VERSION = "2"
_SHORTEST_WORD = 4
_ONLY_LETTERS = bytes(byte if re.match(rb"[A-Za-z_]", bytes([byte])) else 32 for byte in range(256))
_RAREST_WORDS = 9
_SNIFFED_BYTES = 8000
# A sandbox shows something else there.
_NEVER_SEEN = ("workspace", "proc", "dev")
_PACKAGE_LISTS = ("var/lib/apt/", "var/lib/dpkg/", "var/cache/apt/", "var/cache/debconf/", "var/cache/apk/")


class Contents:
    def __init__(self, image: Image) -> None:
        self.image = image
        self.folder = Folder(image.root).without(_NEVER_SEEN)
        self._paths = list(self.folder.files)

    @cached_property
    def of_the_system(self) -> set[str]:
        """The files and folders that dpkg or apk installed."""
        lists = (path for path in self.folder.inside("var/lib/dpkg/info") if path.endswith(".list"))
        paths = {line.lstrip("/") for path in lists for line in self._lines(path)}
        folder = ""
        for line in self._lines("lib/apk/db/installed"):
            folder = line[2:] if line.startswith("F:") else folder
            paths.add(f"{folder}/{line[2:]}" if line.startswith("R:") else folder)
        # Debian lists /bin and /lib, which are links into /usr.
        return paths | {f"usr/{path}" for path in paths if path.startswith(("bin/", "sbin/", "lib"))}

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._paths:
            found[path.rpartition("/")[2]].append(path)
        return dict(found)

    def likely_to_hold(self, text: bytes) -> set[str]:
        """The files with a third of its rarest words. A copy of the text has them all, and a minified one some."""
        holders = sorted(filter(len, map(self._holders, _words(text))), key=lambda some: (len(some), some.tobytes()))
        if not (rarest := holders[:_RAREST_WORDS]):
            return set()
        numbers, counts = np.unique(np.concatenate(rarest), return_counts=True)
        return {self._paths[number] for number in numbers[3 * counts >= len(rarest)]}

    def holding_class(self, name: str) -> set[str]:
        """The files and archives that have a Java class of this `class_name`."""
        return {self._paths[number] for number in self._holders(name.encode(errors="replace"))}

    def _holders(self, word: bytes) -> NDArray[np.uint64]:
        least = zlib.crc32(word) << 32
        start, end = np.searchsorted(self._index, np.array([least, least | 0xFFFFFFFF], np.uint64))
        return np.asarray(self._index[start:end] & np.uint64(0xFFFFFFFF))

    @cached_property
    def _index(self) -> NDArray[np.uint64]:
        """Sorted pairs of a word's hash and a file's number. The system's packages are searched by name alone."""

        def fill(entry: Path) -> None:
            pairs, stop = [np.empty(0, np.uint64)], current_stop()
            for number, path in enumerate(self._paths):
                stop.raise_if_set()
                if path not in self.of_the_system and not path.startswith(_PACKAGE_LISTS):
                    hashes = np.fromiter(map(zlib.crc32, set(self._words_of(path))), np.uint64)
                    pairs.append(hashes << np.uint64(32) | np.uint64(number))
            np.save(entry / "words.npy", np.unique(np.concatenate(pairs)))

        # Two builds with one digest may differ in their caches.
        entry = cache_entry("image-words", [], _INDEX_VERSION, self.image.digest, ascii(self._paths))
        return np.asarray(np.load(fill_once(entry, fill) / "words.npy", mmap_mode="r"))

    def _words_of(self, path: str) -> Iterator[bytes]:
        for name, content in unpacked(path, self.folder.read(path)):
            if name.endswith(".class"):
                yield class_name(name).encode(errors="replace")
            elif b"\0" not in content[:_SNIFFED_BYTES]:
                for text in readings_of(content):
                    yield from _words(text)

    def _lines(self, path: str) -> list[str]:
        return self.folder.read(path).decode(errors="surrogateescape").split("\n")


# With the root's inode, since an image may be removed and built again.
@cached(LRUCache(4), lambda image: (image.root, image.root.stat().st_ino), Lock())
def contents_of(image: Image) -> Contents:
    return Contents(image)


def class_name(path: str) -> str:
    """The same for `shop/Price.java`, `shop/Price$1.class` and Kotlin's `shop/PriceKt.class`, wherever they lie."""
    return re.sub(r"(?:Kt)?[$.][^/]*$", "", "/".join(path.split("/")[-2:]))


def _words(text: bytes) -> Collection[bytes]:
    pieces = text.replace(b"\\n", b" ").replace(b"\\t", b" ").translate(_ONLY_LETTERS).split()
    return [word for word in set(pieces) if len(word) >= _SHORTEST_WORD]
