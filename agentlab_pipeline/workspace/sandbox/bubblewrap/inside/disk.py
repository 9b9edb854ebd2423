"""Measures what the sandbox has written, without walking the workspace at every look."""

import os
import time
from contextlib import suppress

from . import processes

# What the smallest file or folder is taken to cost.
ENTRY_BYTES = 4096
LONGEST_BETWEEN_WALKS_S = 30.0


class DiskMeter:
    def __init__(self, folders: list[str], overlays: list[str], limit_bytes: int) -> None:
        """`folders` are on one file system."""
        self.folders, self.overlays = folders, overlays
        self.limit_bytes = limit_bytes
        self.walked_at = time.monotonic()
        self.free_bytes = self._free_bytes()
        self.at_most = 0

    def used_bytes(self) -> int:
        """Exact when over the limit. Below it, all that the file system has lost since the last walk counts as ours."""
        free_before, self.free_bytes = self.free_bytes, self._free_bytes()
        self.at_most += max(0, free_before - self.free_bytes)
        in_overlays = sum(_file_system_used(folder) for folder in self.overlays)
        if self.at_most + in_overlays > self.limit_bytes or time.monotonic() > self.walked_at + LONGEST_BETWEEN_WALKS_S:
            self.at_most = self._walk() + self._deleted_but_open()
            self.walked_at = time.monotonic()
        return self.at_most + in_overlays

    def _free_bytes(self) -> int:
        system = os.statvfs(self.folders[0])
        return system.f_bfree * system.f_frsize + system.f_ffree * ENTRY_BYTES

    def _walk(self) -> int:
        total, folders = 0, list(self.folders)
        while folders:
            with suppress(OSError), os.scandir(folders.pop()) as listing:
                for entry in listing:
                    with suppress(OSError):
                        total += max(ENTRY_BYTES, entry.stat(follow_symlinks=False).st_blocks * 512)
                        if entry.is_dir(follow_symlinks=False) and not os.path.ismount(entry.path):
                            folders.append(entry.path)
        return total

    def _deleted_but_open(self) -> int:
        sizes = {}
        for pid in processes.others():
            with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
                for descriptor in descriptors:
                    found = descriptor.stat()
                    if found.st_nlink == 0:
                        sizes[found.st_dev, found.st_ino] = found.st_blocks * 512
        return sum(sizes.values())


def _file_system_used(folder: str) -> int:
    system = os.statvfs(folder)
    return (system.f_blocks - system.f_bfree) * system.f_frsize
