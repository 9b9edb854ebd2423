"""Enforces limits on the sandbox as a whole. The kernel's own are per process or per file."""

import resource
import signal
import time
from collections import Counter
from contextlib import suppress

from . import processes
from .disk import DiskMeter

INTERVAL_S = 0.1
THREADS_FIELD, RESIDENT_PAGES_FIELD = 17, 21
PRIVATE_MEMORY = (b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")
MIB = 2**20


class Watchdog:
    def __init__(self, folders: list[str], overlays: list[str], memory_bytes: int, tasks: int, disk_bytes: int) -> None:
        self.memory_bytes = memory_bytes
        self.tasks = _lower(resource.RLIMIT_NPROC, tasks)
        self.disk_bytes = _lower(resource.RLIMIT_FSIZE, disk_bytes)
        self.disk = DiskMeter(folders, overlays, self.disk_bytes)
        # What the disk held when writing was stopped.
        self.full_at: int | None = None
        self.due = 0.0
        self.notes: set[str] = set()

    def check_limits(self) -> None:
        if time.monotonic() >= self.due:
            statuses = {pid: fields for pid in processes.others() if (fields := processes.status_fields(pid))}
            if sum(int(fields[THREADS_FIELD]) for fields in statuses.values()) + 1 >= self.tasks:
                self.end_largest_command()
            pages = sum(int(fields[RESIDENT_PAGES_FIELD]) for fields in statuses.values())
            # Resident pages are cheap to read but count shared ones twice, so they only prompt a closer look.
            if pages * resource.getpagesize() > self.memory_bytes:
                self.check_memory(list(statuses))
            self.check_disk()
            self.due = time.monotonic() + INTERVAL_S
        elif self.full_at is not None and not processes.others():
            # The last command may have made room for the next.
            self.check_disk()

    def end_largest_command(self) -> None:
        tasks: Counter[int | None] = Counter()
        for pid in processes.others():
            if fields := processes.status_fields(pid):
                tasks[processes.command_of(pid)] += int(fields[THREADS_FIELD])
        for command, _ in tasks.most_common(1):
            processes.kill_command(command)
            self.notes.add(f"A command was killed at the limit of {self.tasks} processes and threads.")

    def check_memory(self, pids: list[int]) -> None:
        held = {pid: _memory_of(pid) for pid in pids}
        while sum(held.values()) > self.memory_bytes:
            largest = max(held, key=held.__getitem__)
            processes.send(largest, signal.SIGKILL)
            del held[largest]
            self.notes.add(f"A process was killed at the memory limit of {self.memory_bytes // MIB} MiB.")

    def check_disk(self) -> None:
        """A full disk fails every write, as a real one does, and leaves the agent able to delete."""
        used = self.disk.used_bytes()
        if used <= self.disk_bytes:
            if self.full_at is not None:
                self.full_at = None
                self.allow_file_size(self.disk_bytes)
            return
        self.allow_file_size(0)
        self.notes.add(f"The disk limit of {self.disk_bytes // MIB} MiB is reached: delete files to write again.")
        if self.full_at is None:
            self.full_at = self.disk.used_bytes()
        elif used > self.full_at + self.disk_bytes // 10:
            # Empty files and folders take room without a write.
            processes.send(-1, signal.SIGKILL)
            self.full_at = used

    def allow_file_size(self, size: int) -> None:
        for pid in [0, *processes.others()]:
            with suppress(OSError, ValueError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, self.disk_bytes))


def _lower(limit: int, wanted: int) -> int:
    inherited = resource.getrlimit(limit)[1]
    value = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
    resource.setrlimit(limit, (value, value))
    return value


def _memory_of(pid: int) -> int:
    lines = processes.read(pid, "smaps_rollup").splitlines()
    if lines:
        return 1024 * sum(int(line.split()[1]) for line in lines if line.startswith(PRIVATE_MEMORY))
    # A process can close its memory map to others, but not its status.
    fields = processes.status_fields(pid)
    return int(fields[RESIDENT_PAGES_FIELD]) * resource.getpagesize() if fields else 0
