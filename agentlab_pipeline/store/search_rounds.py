"""A search's decisions: `grids/searches/<grid>/<number>.json`, one file a round, never edited."""

import logging
import threading
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from agentlab_pipeline.core.record import Record
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.store.records import Stored, now

log = logging.getLogger(__name__)

# The stamp of a round whose file cannot be read.
DAMAGED = "damaged"
# The first three are the search's own. `halted` is a provider, `failing` is trials, and `changed` is the grid.
SearchStop = Literal["sure", "spent", "exhausted", "halted", "failing", "changed"]


class Member(Record):
    """What a grid says of one of its cells."""

    # The labels that differ between the grid's cells.
    labels: dict[str, str]
    # Positions in the grid's `models` and `task_sources`.
    model: int
    task_source: int


class ChosenTrial(Record):
    cell_id: str
    epoch: int
    repeat: int
    task: str
    configuration: dict[str, str]
    purpose: Literal["survey", "narrow", "measure"]
    reason: str
    expected_usd: float
    member: Member


class SearchRound(Stored):
    """Trials that the search chose at one moment, or its stop, with where it stood."""

    # The `search_stamp` of the grid as it was then.
    stamp: str
    seed: int
    decided_at: datetime = Field(default_factory=now)
    trials: tuple[ChosenTrial, ...] = ()
    stop: SearchStop | None = None
    # Why it stopped.
    reason: str = ""
    allowance_usd: float | None
    spent_usd: float
    # How many workers were free, and which trials were awaited or given up, as cell and repeat.
    wanted: int
    in_flight: tuple[tuple[str, int], ...] = ()
    given_up: tuple[tuple[str, int], ...] = ()
    n_results: int
    in_the_running: int
    leader: dict[str, str] | None = None
    probability: float | None = None


_lock = threading.Lock()
# By folder: the rounds read so far, and the identity of the last one's file.
_known: dict[Path, tuple[tuple[SearchRound, ...], object]] = {}


def read_rounds(folder: Path) -> tuple[SearchRound, ...]:
    """Reads only the new files. While there is none, it returns the same object."""
    with _lock:
        rounds, last = _known.get(folder, ((), None))
        if rounds and _identity(_path(folder, len(rounds))) != last:
            rounds = ()
        new: list[SearchRound] = []
        while (path := _path(folder, len(rounds) + len(new) + 1)).exists():
            new.append(_load(path))
        if new:
            rounds += tuple(new)
            _known[folder] = rounds, _identity(_path(folder, len(rounds)))
        return rounds


def add_round(folder: Path, decided: SearchRound) -> None:
    """Hold the search's lock."""
    write_file(_path(folder, len(read_rounds(folder)) + 1), decided.to_bytes())


def _load(path: Path) -> SearchRound:
    try:
        return SearchRound.load(path)
    except ValueError:
        log.warning("%s is damaged, so the search has lost the reasons for that round's trials.", path)
        return SearchRound(
            stamp=DAMAGED, seed=0, allowance_usd=None, spent_usd=0, wanted=0, n_results=0, in_the_running=0
        )


def _path(folder: Path, number: int) -> Path:
    return folder / f"{number:06}.json"


def _identity(path: Path) -> object:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns
