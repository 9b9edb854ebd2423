"""Keeps one copy of a file that several images hold, by hard links to a pool."""

import os
import stat
from collections import Counter
from contextlib import suppress
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.images.content import Entry
from agentlab_pipeline.images.folder import store_part

# A link count shows in the sandbox, and gzip for one refuses a file with several. So a task's data is not shared.
_INSTALLED = ("usr/", "bin/", "sbin/", "lib/", "lib64/", "opt/", "var/lib/dpkg/info/", "var/lib/apt/lists/")


def share_files(root: Path, entries: list[Entry], workdir: str) -> None:
    pool, spare = store_part("files"), root.with_name("link")
    own = ("usr/src/", f"{workdir.strip('/')}/")
    for path, status, content in entries:
        if stat.S_ISREG(status.st_mode) and path.startswith(_INSTALLED) and not path.startswith(own):
            # With the path, so that two files of one image never become the same file.
            pooled = pool / digest_of(os.fsencode(f"{path}\0{content} {status.st_mode} {status.st_mtime_ns}"))[:40]
            # A file system may have no hard links, or too many to this file.
            with suppress(OSError):
                try:
                    os.link(pooled, spare)
                except FileNotFoundError:
                    os.link(root / path, pooled)
                else:
                    spare.replace(root / path)


def drop_unused_files() -> None:
    pooled = [(file, file.lstat()) for file in store_part("files").iterdir()]
    names = Counter(status.st_ino for _, status in pooled)
    for file, status in pooled:
        if status.st_nlink <= names[status.st_ino]:
            file.unlink()
