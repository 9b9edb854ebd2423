"""Writes that a crash leaves either whole or absent."""

import errno
import os
import re
import shutil
import subprocess
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from agentlab_pipeline.store.home import Home

_ABANDONED_AFTER_S = 24 * 3600
_MOST_WAITS = 200


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def write_file(path: Path, content: bytes, *, durable: bool = True) -> None:
    """`durable=False` skips the wait for the disk, for files that can be made again."""
    with new_file(path, durable=durable) as draft:
        draft.write_bytes(content)


def write_files(contents: Mapping[Path, bytes]) -> None:
    """On one file system. Many share one wait for the disk, so a crash before its end may leave some of them empty."""
    one_wait = len(contents) > _MOST_WAITS
    for path, content in contents.items():
        write_file(path, content, durable=not one_wait)
    if one_wait:
        synced = subprocess.run(["/bin/sync", "--file-system", next(iter(contents))], capture_output=True, text=True)
        if synced.returncode:
            raise OSError(errno.EIO, synced.stderr.strip())


@contextmanager
def new_file(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield the path of a draft, then move it into place."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.draft")
    try:
        yield draft
        if durable:
            sync(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    if durable:
        sync(path.parent)


def is_draft(name: str) -> bool:
    return re.fullmatch(r"\.[0-9a-f]{32}\.draft", name) is not None


@contextmanager
def staging_folder(home: Home) -> Iterator[Path]:
    folder = home.staging / uuid.uuid4().hex
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def new_folder(home: Home, destination: Path) -> Iterator[Path]:
    """Yield a draft, then move it into place. If another worker got there first, its folder is kept."""
    with staging_folder(home) as draft:
        yield draft
        for path in (*draft.rglob("*"), draft):
            sync(path)
        destination.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.rename(destination)
        except OSError as error:
            if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
                raise
        for parent in destination.parents:
            if parent.is_relative_to(home.root):
                sync(parent)


def sweep_drafts(home: Home) -> None:
    """Remove what killed writers left. Age is the only test that holds across machines."""
    for draft in home.staging.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_AFTER_S:
                shutil.rmtree(draft, ignore_errors=True)
