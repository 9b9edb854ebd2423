"""Gives out checkouts. A large one is kept for its owner's next, which then costs only what differs.

Trials share none. Even restored, a checkout would show by its files' birth times which of them had been changed.
"""

import atexit
import os
import threading
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from agentlab_pipeline.core.blobs import File, bytes_in
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.scratch import scratch_folder

# Fewer are as quickly written again.
FEWEST_FILES = 300
MOST_KEPT = 8
MOST_KEPT_BYTES = 2 * 2**30


class _Kept(NamedTuple):
    owner: Hashable
    checkout: Checkout
    size: int
    removal: ExitStack


_owner: ContextVar[Hashable] = ContextVar("owner", default=None)
# By process, so that a forked one leaves its parent's alone. Oldest first.
_kept: defaultdict[int, list[_Kept]] = defaultdict(list)
_lock = threading.Lock()


@contextmanager
def owned_by(owner: Hashable) -> Iterator[None]:
    """Meanwhile, this thread's checkouts are that attempt's. Those with no owner serve the checking of tasks."""
    token = _owner.set(owner)
    try:
        yield
    finally:
        _owner.reset(token)


@contextmanager
def checked_out(files: Mapping[str, File]) -> Iterator[Checkout]:
    """A scratch folder with just these files, less any links. Leave no process running in it."""
    files, owner = {path: file for path, file in files.items() if not file.link}, _owner.get()
    is_large = len(files) >= FEWEST_FILES
    with ExitStack() as removal:
        earlier = _take(owner) if is_large else None
        with earlier.removal if earlier else ExitStack():
            checkout = Checkout(files, removal.enter_context(scratch_folder()), earlier.checkout if earlier else None)
        yield checkout
        if is_large:
            _keep(_Kept(owner, checkout, bytes_in(files), removal.pop_all()))


def discard(owner: Hashable) -> None:
    while kept := _take(owner):
        kept.removal.close()


@atexit.register
def discard_all() -> None:
    for kept in list(_kept[os.getpid()]):
        discard(kept.owner)


def _take(owner: Hashable) -> _Kept | None:
    with _lock:
        kept = _kept[os.getpid()]
        return next((kept.pop(at) for at in reversed(range(len(kept))) if kept[at].owner == owner), None)


def _keep(new: _Kept) -> None:
    with ExitStack() as removals, _lock:
        (kept := _kept[os.getpid()]).append(new)
        while len(kept) > MOST_KEPT or sum(one.size for one in kept) > MOST_KEPT_BYTES:
            removals.push(kept.pop(0).removal)
