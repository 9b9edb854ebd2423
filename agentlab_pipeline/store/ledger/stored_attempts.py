"""Sets the attempts in the trial folders beside the ledger's."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, select

from agentlab_pipeline.store.attempt_folder import AttemptFolder
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.ledger.schema import attempts
from agentlab_pipeline.store.records import Attempt

# Between an attempt's admission and its start lie the check of its environment and a look at the model list.
_LONGEST_START_S = 600.0


class AttemptKey(NamedTuple):
    cell_id: str
    epoch: int
    repeat: int
    attempt: int


KEY_COLUMNS = attempts.c[AttemptKey._fields]


def stored_attempts(home: Home) -> Iterator[tuple[AttemptKey, str]]:
    """With their folders. It reads no file, since every command calls it."""
    for cell in _entries(home.trials):
        for epoch, epoch_path in _numbered(cell.path, "epoch-"):
            for repeat, repeat_path in _numbered(epoch_path, "repeat-"):
                for attempt, path in _numbered(repeat_path, "attempt-"):
                    yield AttemptKey(cell.name, epoch, repeat, attempt), path


def read_attempt(home: Home, folder: str) -> Attempt | None:
    try:
        return Attempt.load(AttemptFolder(home, Path(folder)).record)
    except (ValueError, FileNotFoundError):
        return None


def holds_attempts_of(connection: Connection, home: Home) -> bool:
    """Two homes that run one grid have attempts of the same names, so their times must agree too."""
    started = {tuple(row[1:]): row[0] for row in connection.execute(select(attempts.c.started_at, *KEY_COLUMNS))}
    shared = ((started[key], read_attempt(home, folder)) for key, folder in stored_attempts(home) if key in started)
    return any(attempt and 0 <= attempt.started_at.timestamp() - at < _LONGEST_START_S for at, attempt in shared)


def _numbered(folder: str, prefix: str) -> Iterator[tuple[int, str]]:
    for entry in _entries(folder):
        if entry.name.startswith(prefix) and (number := entry.name.removeprefix(prefix)).isdecimal():
            yield int(number), entry.path


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
