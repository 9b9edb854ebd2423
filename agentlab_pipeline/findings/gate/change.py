"""The two values of an axis that a gate compares, and their trials."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.paired import baseline_first
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import fold, pick
from agentlab_pipeline.findings.search.sql import ONLY_UNBIASED
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.warehouse.connection import frame


@dataclass(frozen=True)
class Change:
    grid: RegisteredGrid
    axis: str
    baseline: str
    treatment: str
    warehouse: DuckDBPyConnection

    @cached_property
    def cells(self) -> pl.DataFrame:
        """cell_id, task and value, of both sides. Synthetic cells count only where the grid has no others."""
        query = """SELECT cell_id, task, value FROM grid_cells JOIN cells USING (cell_id)
                   WHERE grid = $1 AND axis = $2 QUALIFY synthetic = bool_and(synthetic) OVER ()"""
        cells = frame(self.warehouse, query, [self.grid.name, self.axis])
        return cells.filter(pl.col("value").is_in([self.baseline, self.treatment]))

    @cached_property
    def trials(self) -> pl.DataFrame:
        """Of those cells, errors included. `broken` is the number of old tests that no longer pass."""
        query = f"""SELECT cell_id, repeat, status, error, stale, folder, functional_version, cost_usd, broken
                   FROM trials JOIN grid_cells USING (cell_id) LEFT JOIN (
                       SELECT cell_id, repeat, value AS broken FROM checks
                       WHERE dimension = 'functional' AND name = 'nothing_broken' AND outcome = 'fail'
                   ) USING (cell_id, repeat) {ONLY_UNBIASED}
                   WHERE grid = ? AND axis = ? AND repeat >= ?"""
        trials = frame(self.warehouse, query, [self.grid.name, self.axis, self.grid.first_repeat])
        return trials.join(self.cells, on="cell_id").sort("task", "cell_id", "repeat")


def choose_sides(grid: RegisteredGrid, axis: str, baseline: str | None, treatment: str | None) -> tuple[str, str, str]:
    """The axis and its two values, as the grid spells them."""
    listed = grid.definition.get("axes")
    for name, given in listed.items() if isinstance(listed, dict) else ():
        if fold(name) == fold(axis) and name not in grid.axes and isinstance(given, list | dict) and len(given) > 1:
            raise BadInputError(
                f"Only one value of {name} has cells, so there is nothing to compare. The others are excluded, or give"
                " the agent exactly the same: `agentlab plan` says which."
            )
    axis = pick(axis, grid.axes, "an axis that this grid varies")
    values = grid.axes[axis]
    named = [None if typed is None else pick(typed, values, f"a value of {axis}") for typed in (baseline, treatment)]
    if len(values) > 2 and None in named:
        raise BadInputError(f"Name two values of {axis} with --baseline and --treatment: {', '.join(values)}.")
    others = iter(baseline_first(values) if named == [None, None] else [each for each in values if each not in named])
    first, second = (next(others) if value is None else value for value in named)
    if first == second:
        raise BadInputError(f"--baseline and --treatment are both {first}.")
    return axis, first, second
