"""A search's trials as they stand in the trial folders. Only the cells that changed are read again."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import polars as pl

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.comparable import METRICS_BY_SCORER
from agentlab_pipeline.findings.search.view import Key, Results, results_of
from agentlab_pipeline.findings.study import COST_METRIC
from agentlab_pipeline.pipeline.running.missing import todays_versions
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.warehouse.rows import scored_row
from agentlab_pipeline.store.warehouse.schema import TRIALS

_TYPES = {"BIGINT": pl.Int64, "DOUBLE": pl.Float64, "BOOLEAN": pl.Boolean}
_NAMES = [
    *("cell_id", "repeat", "task", "synthetic", "stale", "scored_at", "less_protected", COST_METRIC),
    *(name for dimension, metrics in METRICS_BY_SCORER.items() for name in (f"{dimension}_version", *metrics)),
]
_SCHEMA = {name: _TYPES.get(TRIALS.columns[name].type, pl.String) for name in _NAMES}


class _Cell(NamedTuple):
    # Its newest. A search uses no other, so it never sets a model against its old self.
    epoch: int
    # By repeat, of those with today's scores.
    scored: dict[int, Row]
    # The other repeats that have a result.
    unscored: set[int]


class StoredTrials:
    def __init__(self, lab: Lab) -> None:
        self._lab, self._revision = lab, 0
        self._cells: dict[str, _Cell] = {}

    def update(self, grid: RegisteredGrid, also: Iterable[str] = ()) -> None:
        revision = self._lab.ledger.last_change()
        changed = self._lab.ledger.cells_changed(self._revision).union(also)
        versions = cache(todays_versions)
        for cell_id, member in grid.members.items():
            if cell_id in changed or cell_id not in self._cells:
                history = self._lab.trials.history(cell_id)
                cell = self._cells[cell_id] = _Cell(history.newest_epoch, {}, set())
                for repeat, trial in history.newest_trials.items():
                    if trial.finished and repeat in grid.repeat_numbers:
                        today = versions(grid.task_sources[member.task_source])
                        is_current = trial.scoring and today in (None, trial.scoring.versions)
                        if is_current and (row := scored_row(self._lab.trials, trial)):
                            cell.scored[repeat] = {name: row.get(name) for name in _SCHEMA} | {"stale": False}
                        else:
                            cell.unscored.add(repeat)
        self._revision = revision

    def lacking(self, chosen: dict[Key, int]) -> list[Key]:
        """The trials that were chosen and have no scores, and any others that need only be scored."""
        awaited = [
            (cell_id, repeat)
            for (cell_id, repeat), epoch in chosen.items()
            if epoch == self._cells[cell_id].epoch and repeat not in self._cells[cell_id].scored
        ]
        unscored = [(cell_id, repeat) for cell_id, cell in self._cells.items() for repeat in sorted(cell.unscored)]
        return list(dict.fromkeys([*awaited, *unscored]))

    def results(self) -> Results:
        rows = [row for cell in self._cells.values() for row in cell.scored.values()]
        return results_of(pl.DataFrame(rows, _SCHEMA), COST_METRIC)
