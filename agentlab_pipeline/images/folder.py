"""The store's folder, its locks, and room to work in it."""

import fcntl
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.paths import typed_path
from agentlab_pipeline.core.stopping import current_stop

STORE_VARIABLE = "AGENTLAB_IMAGES"
_MARK = ".agentlab-images"


def store_folder() -> Path:
    """Not in the cache: an image that is built again may differ, and stored trials need the one that they ran in."""
    chosen = os.environ.get(STORE_VARIABLE)
    return typed_path(chosen).absolute() if chosen else user_data_path("agentlab") / "images"


def store_part(name: str) -> Path:
    """A folder of the store, made if need be. It is private, since images hold programs that set their user."""
    folder = store_folder() / name
    try:
        _adopt(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise SetupError(f"Cannot write {folder}: {error.strerror}. {STORE_VARIABLE} chooses another folder.") from None
    return folder


def _adopt(store: Path) -> None:
    """The store deletes what it does not know, so it must not share a folder."""
    if not (mark := store / _MARK).exists():
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(path.name != "lost+found" for path in store.iterdir()) and not mark.exists():
            raise SetupError(f"{store} holds other files. Set {STORE_VARIABLE} to a new or empty folder.")
        mark.touch()
        (store / ".gitignore").write_text("*\n")


@contextmanager
def alone(key: str) -> Iterator[None]:
    """While no other thread or process holds that key."""
    lock = FileLock(store_part("locks") / key)
    while not lock.is_locked:
        current_stop().raise_if_set()
        with suppress(Timeout):
            lock.acquire(timeout=0.5)
    try:
        yield
    finally:
        lock.release()


@contextmanager
def work_folder() -> Iterator[Path]:
    """An empty folder on the store's file system, removed on exit. If this process dies, the next one removes it."""
    with alone("work"):
        abandoned = [(folder, claim) for folder in store_part("work").iterdir() if (claim := _claim(folder))]
        wrapper = Path(tempfile.mkdtemp(dir=store_part("work")))
        own = _claim(wrapper)
    try:
        for folder, claim in abandoned:
            _remove(folder, claim)
        # One level down, so that the wrapper stays private whatever mode a build gives its folder.
        (wrapper / "files").mkdir()
        yield wrapper / "files"
    finally:
        _remove(wrapper, own)


def _claim(folder: Path) -> int | None:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return None
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


def _remove(folder: Path, claim: int | None) -> None:
    remove = ["/bin/rm", "-rf", "--one-file-system", "--", str(folder)]
    if subprocess.run(remove, capture_output=True).returncode:
        # Only folders are opened up, since other images share the files.
        unlock = ["-type", "d", "!", "-perm", "-700", "-exec", "/bin/chmod", "u+rwx", "{}", ";"]
        subprocess.run(["find", str(folder), *unlock], capture_output=True)
        subprocess.run(remove, capture_output=True)
    if claim is not None:
        os.close(claim)
