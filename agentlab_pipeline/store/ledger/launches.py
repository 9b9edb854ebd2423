"""Remembers which cells were launched, so that the sensors can retry them until they are complete."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from sqlalchemy import Executable, delete, insert, select, update

from agentlab_pipeline.store.ledger.database import Database
from agentlab_pipeline.store.ledger.liveness import dead_among
from agentlab_pipeline.store.ledger.schema import launches

SensorReason = Literal["top_up", "rerun", "search"]
# The `cell_id` of a search's launch, which is of its whole grid.
WHOLE_GRID = ""


@dataclass(frozen=True)
class Launch:
    cell_id: str
    grid: str
    reason: SensorReason
    launched_at: float
    rounds: int = 0
    backfill: str | None = None


class Launches:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, launch: Launch, worker_id: str | None = None) -> bool:
        """It takes the place of an earlier launch of its cell and grid. False if it, or a later one, is there."""
        key = {"cell_id": launch.cell_id, "grid": launch.grid, "reason": launch.reason}
        with self._database.exclusive() as connection:
            if (connection.scalar(select(launches.c.launched_at).filter_by(**key)) or 0) >= launch.launched_at:
                return False
            connection.execute(delete(launches).filter_by(**key))
            connection.execute(insert(launches).values(**asdict(launch), holder=worker_id, due_at=time.time()))
        return True

    def add_missing_reruns(self, cell_ids: Iterable[str]) -> None:
        with self._database.exclusive() as connection:
            known = set(connection.scalars(select(launches.c.cell_id).filter_by(reason="rerun")))
            if new := [Launch(cell_id, "", "rerun", time.time()) for cell_id in cell_ids if cell_id not in known]:
                connection.execute(insert(launches), [asdict(one) | {"due_at": one.launched_at} for one in new])

    def due(self, reason: SensorReason) -> list[Launch]:
        """The longest waiting first, without those that a live command is working on."""
        waiting = select(launches).where(launches.c.reason == reason, launches.c.due_at <= time.time())
        with self._database.reading() as connection:
            rows = connection.execute(waiting.order_by(launches.c.due_at, launches.c.launched_at)).all()
            free = {None, *dead_among(connection, (row.holder for row in rows if row.holder))}
        return [
            Launch(r.cell_id, r.grid, r.reason, r.launched_at, r.rounds, r.backfill) for r in rows if r.holder in free
        ]

    def postpone(self, launch: Launch, seconds: float | None, *, rounds: int | None = None) -> None:
        """None puts it off until `revive`, or until the cell is launched again."""
        due_at = None if seconds is None else time.time() + seconds
        own = update(launches).filter_by(
            cell_id=launch.cell_id, grid=launch.grid, reason=launch.reason, launched_at=launch.launched_at
        )
        self._write(own.values(due_at=due_at, rounds=launch.rounds if rounds is None else rounds))

    def revive(self, grid: str | None) -> None:
        """The allowance of this grid, or with None of the schedule, changed, so its cells may have more to do."""
        top_ups = launches.c.reason.in_(["top_up", "search"]) & launches.c.grid.in_([grid, ""])
        own = update(launches).where(top_ups if grid else launches.c.reason == "rerun")
        self._write(own.values(due_at=time.time(), rounds=0))

    def withdraw(self, **matching: str | float) -> None:
        """Forget those whose columns have these values."""
        self._write(delete(launches).filter_by(**matching))

    def _write(self, statement: Executable) -> None:
        with self._database.exclusive() as connection:
            connection.execute(statement)
