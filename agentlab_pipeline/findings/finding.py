"""A table of findings, and how it is computed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import polars as pl

from agentlab_pipeline.analysis.rows import frame_of
from agentlab_pipeline.core.table import Column, Table, text
from agentlab_pipeline.findings.study import Study, TaskStudy
from agentlab_pipeline.store.warehouse.schema import GRID, SYNTHETIC

_TASKS_AT_ONCE = 500


@dataclass(frozen=True)
class Finding:
    table: Table
    rows: Callable[[Study], pl.DataFrame]
    # Such a table has rows for a searched grid even before any trial is scored.
    of_search: bool = False


def per_task(
    name: str,
    comment: str,
    columns: dict[str, Column],
    kind: type,
    rows_of: Callable[[TaskStudy], Iterable[tuple[Any, ...]]],
    labels: tuple[str, ...] = (),
) -> Finding:
    """A finding that is computed for each task alone. A row is the fields of `kind`, then these text `labels`."""

    def rows(study: Study) -> pl.DataFrame:
        more = dict.fromkeys((*labels, "task"), pl.String) | {"synthetic": pl.Boolean}
        frames = []
        for start in range(0, len(study.tasks), _TASKS_AT_ONCE):
            tasks = study.tasks[start : start + _TASKS_AT_ONCE]
            frames.append(
                frame_of(kind, [(*row, each.task, each.synthetic) for each in tasks for row in rows_of(each)], more)
            )
        return pl.concat(frames).with_columns(grid=pl.lit(study.grid.name)) if frames else pl.DataFrame()

    return Finding(Table(name, comment, GRID | {"task": text("The task's name.")} | columns | SYNTHETIC), rows)
