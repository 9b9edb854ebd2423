"""Keeps the last few answers that were slow to work out and are large to hold."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")
MOST_KEPT = 8
MOST_BYTES = 2**30


class Recent(Generic[T]):
    """Keys are compared and not hashed, so a tree of files can be one. The latest answer stays whatever its size."""

    def __init__(self, size_of: Callable[[T], int]) -> None:
        self._size_of = size_of
        self._kept: list[tuple[object, T, int]] = []
        self._lock = threading.Lock()

    def get(self, key: object, make: Callable[[], T]) -> T:
        """Threads take turns, so that each builds on what the last one read."""
        with self._lock:
            at = next((at for at, (known, _, _) in enumerate(self._kept) if known == key), None)
            entry = (key, made := make(), self._size_of(made)) if at is None else self._kept.pop(at)
            self._kept.append(entry)
            while len(self._kept) > MOST_KEPT or (self._kept[1:] and sum(one[2] for one in self._kept) > MOST_BYTES):
                del self._kept[0]
            return entry[1]
