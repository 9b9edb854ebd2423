"""What the pages are made from: one state of the warehouse, and the trial folders that it names."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.study import Study as GridStudy
from agentlab_pipeline.findings.study import TaskStudy, load_study
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.store.grids import Grids
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.ledger.accounts import grid_account
from agentlab_pipeline.store.warehouse.connection import frame, read_warehouse

# A trial fails if it has no result, or one that does not work. Its ending decides only where nothing judged it.
FAILED = "(status = 'error' OR NOT coalesce(works, functional = 1, ending = 'finished'))"
GRID_TRIALS = """(SELECT trials.* FROM trials JOIN members USING (cell_id) JOIN grids USING (grid)
                  WHERE grid = $grid AND repeat >= first_repeat)"""
# In a menu or a table that each task's page has.
MOST_TASKS_LISTED = 12
_MEMBERS = "(SELECT DISTINCT grid, cell_id, task FROM grid_cells JOIN cells USING (cell_id))"
T = TypeVar("T")


@dataclass(frozen=True)
class Study:
    """One task of one grid, which is what findings are about."""

    grid: str
    task: str
    # Its findings rest on synthetic trials.
    synthetic: bool
    n_trials: int
    n_cells: int
    last_trial: datetime


class GridTotals(NamedTuple):
    synthetic: bool
    n_trials: int
    n_cells: int
    last_trial: datetime


class Source:
    """Use it from one thread at a time. Without a warehouse it has no studies, and answers no query."""

    def __init__(
        self, home: Home, connection: DuckDBPyConnection | None, *, served: bool, only: Collection[Study] | None = None
    ) -> None:
        self.home = home
        self.served = served
        self._connection = connection
        self._only = None if only is None else set(only)
        self._by_task: dict[tuple[str, str], tuple[pl.DataFrame, dict[str, range]]] = {}
        self._computed: dict[object, Any] = {}
        self._analysed: dict[tuple[str, str | None], dict[str, TaskStudy]] = {}
        self._findings: dict[str, GridStudy] = {}

    @property
    def connection(self) -> DuckDBPyConnection:
        assert self._connection is not None
        return self._connection

    def rows(self, query: str, **parameters: object) -> list[Row]:
        """In a query, `members` is a table of grid, cell_id and task."""
        return [] if self._connection is None else self._frame(query, parameters).to_dicts()

    def rows_of(self, study: Study, query: str) -> list[Row]:
        """The study's rows of a query of `$grid` that has a column `task`. It runs once for all the grid's tasks."""
        if (study.grid, query) not in self._by_task:
            found = self._frame(query, {"grid": study.grid}).sort("task", maintain_order=True)
            runs = found["task"].rle().struct.unnest().with_columns(end=pl.col("len").cum_sum())
            self._by_task[study.grid, query] = found, {task: range(end - n, end) for n, task, end in runs.iter_rows()}
        found, spans = self._by_task[study.grid, query]
        span = spans.get(study.task, range(0))
        return found.slice(span.start, len(span)).to_dicts()

    def memo(self, compute: Callable[["Source"], T]) -> T:
        """For work that many pages share."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return cast(T, self._computed[compute])

    def _frame(self, query: str, parameters: dict[str, object]) -> pl.DataFrame:
        return frame(self.connection, f"WITH members AS {_MEMBERS} FROM ({query})", parameters)

    @cached_property
    def revision(self) -> str:
        """It changes when a trial or a score lands."""
        found = self.rows("SELECT count(*), epoch(max(started_at)), epoch(max(scored_at)) FROM trial_history")
        return " ".join(str(value) for row in found for value in row.values()) or "none"

    def narrowed_to(self, studies: Collection[Study]) -> "Source":
        return Source(self.home, self._connection, served=self.served, only=studies)

    @cached_property
    def all_studies(self) -> list[Study]:
        """Real before synthetic, then the latest first."""
        found = self.rows(
            """SELECT grid, members.task,
                      coalesce(bool_and(synthetic) FILTER (status = 'scored'), bool_and(synthetic)) AS synthetic,
                      count(*) AS n_trials, count(DISTINCT cell_id) AS n_cells, max(started_at) AS last_trial
               FROM members JOIN trials USING (cell_id) JOIN grids USING (grid) WHERE repeat >= first_repeat
               GROUP BY grid, members.task"""
        )
        studies = sorted((Study(**row) for row in found), key=lambda study: (study.grid, study.task))
        latest = {study.grid: study.last_trial for study in sorted(studies, key=lambda study: study.last_trial)}
        return sorted(studies, key=lambda study: (not study.synthetic, latest[study.grid]), reverse=True)

    @cached_property
    def studies(self) -> list[Study]:
        return [study for study in self.all_studies if self._only is None or study in self._only]

    @cached_property
    def grids(self) -> dict[str, list[Study]]:
        found = defaultdict(list)
        for study in self.studies:
            found[study.grid].append(study)
        return dict(found)

    @cached_property
    def grid_totals(self) -> dict[str, GridTotals]:
        return {
            grid: GridTotals(
                all(study.synthetic for study in studies),
                sum(study.n_trials for study in studies),
                sum(study.n_cells for study in studies),
                max(study.last_trial for study in studies),
            )
            for grid, studies in self.grids.items()
        }

    @cached_property
    def positions(self) -> dict[Study, int]:
        """Of each study among its grid's."""
        return {study: position for studies in self.grids.values() for position, study in enumerate(studies)}

    def studies_of(self, grid: str) -> Sequence[Study]:
        return self.grids.get(grid, [])

    def is_whole(self, grid: str) -> bool:
        return grid not in self._partial_grids

    @cached_property
    def _partial_grids(self) -> set[str]:
        return {study.grid for study in self.all_studies if study not in self.positions}

    def analysed(self, study: Study) -> TaskStudy | None:
        """The trials that the findings use. None where none is scored."""
        # A visitor waits for one task. Publishing needs them all, and one reading of the grid is quicker.
        grid, only = key = study.grid, study.task if self.served else None
        if key not in self._analysed:
            found = load_study(self.connection, Grids(self.home).get(grid), only) if only else self.findings_of(grid)
            self._analysed[key] = {task.task: task for task in found.tasks}
        return self._analysed[key].get(study.task)

    @cached_property
    def searched_grids(self) -> set[str]:
        return {row["grid"] for row in self.rows("SELECT grid FROM grids WHERE searched")}

    def findings_of(self, grid: str) -> GridStudy:
        if grid not in self._findings:
            self._findings[grid] = load_study(self.connection, Grids(self.home).get(grid))
        return self._findings[grid]

    @cached_property
    def labels(self) -> dict[str, dict[str, dict[str, str]]]:
        """By grid and cell: the values of the axes that the grid varies, in the grid's order."""
        order = {grid.name: list(grid.axes) for grid in Grids(self.home).all()}
        found: dict[str, dict[str, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
        for row in self.rows(
            "SELECT grid, cell_id, list(axis) AS axes, list(value) AS values FROM grid_cells WHERE varied GROUP BY ALL"
        ):
            values = dict(zip(row["axes"], row["values"], strict=True))
            listed = {axis: values[axis] for axis in order.get(row["grid"], ()) if axis in values}
            found[row["grid"]][row["cell_id"]] = listed | values
        return found

    @cached_property
    def studies_by_cell(self) -> dict[str, list[Study]]:
        return self._holding(self.studies)

    def studies_with(self, cell_id: str, repeat: int) -> list[Study]:
        """Those whose findings have that repeat of the cell or, if none has, all that have the cell."""
        studies = self.studies_by_cell.get(cell_id, [])
        return [study for study in studies if repeat >= self._first_repeats[study.grid]] or studies

    @cached_property
    def _first_repeats(self) -> dict[str, int]:
        return {row["grid"]: row["first_repeat"] for row in self.rows("SELECT grid, first_repeat FROM grids")}

    def _holding(self, studies: Sequence[Study]) -> dict[str, list[Study]]:
        members = defaultdict(list)
        for row in self.rows("FROM members"):
            members[row["grid"], row["task"]].append(row["cell_id"])
        holding = defaultdict(list)
        for study in studies:
            for cell_id in members[study.grid, study.task]:
                holding[cell_id].append(study)
        return dict(holding)

    @cached_property
    def subjects(self) -> dict[str, tuple[str, ...]]:
        """By cell: its task, agent and model."""
        rows = self.rows("SELECT cell_id, task, agent, model_id FROM cells")
        return {row.pop("cell_id"): tuple(row.values()) for row in rows}

    @cached_property
    def dropped_cells(self) -> set[str]:
        """Those that ran, and are in no grid now. They are shown, or editing a grid would hide its failures."""
        rows = self.rows(
            """SELECT cell_id, list(DISTINCT account) AS accounts
               FROM (SELECT DISTINCT cell_id FROM trial_history) LEFT JOIN spend USING (cell_id) GROUP BY cell_id"""
        )
        held = self._holding(self.all_studies)
        accounts = {grid_account(grid) for grid in self.grids if self.is_whole(grid)}
        subjects = {self.subjects[cell_id] for cell_id in self.studies_by_cell}
        return {
            row["cell_id"]
            for row in rows
            if row["cell_id"] not in held
            and (self._only is None or self.subjects[row["cell_id"]] in subjects or accounts & set(row["accounts"]))
        }

    @cached_property
    def trials(self) -> dict[tuple[str, int, int], Row]:
        """By cell, epoch and repeat: the trials of every epoch, with their latest scores."""
        rows = self.rows(
            f"""SELECT *, {FAILED} AS failed FROM trial_history
                QUALIFY row_number() OVER (PARTITION BY cell_id, epoch, repeat ORDER BY scored_at DESC) = 1
                ORDER BY cell_id, epoch, repeat"""
        )
        kept = (row for row in rows if row["cell_id"] in self.studies_by_cell or row["cell_id"] in self.dropped_cells)
        return {(row["cell_id"], row["epoch"], row["repeat"]): row for row in kept}


def went_wrong(trial: Row) -> bool:
    """What `publish` counts as failed, and will not hide: also a trial that works but was cut short."""
    return bool(trial["failed"] or trial["ending"] != "finished")


@contextmanager
def open_source(home: Home, *, served: bool) -> Iterator[Source]:
    if not home.warehouse.exists():
        yield Source(home, None, served=served)
        return
    with read_warehouse(home.warehouse) as connection:
        yield Source(home, connection, served=served)


def refreshed_home(home: Home | None = None) -> Home:
    """The home, with its warehouse up to date. Looking at a home that does not exist creates none."""
    home = home or Home.from_environment()
    if home.trials.is_dir():
        refresh_warehouse(open_lab(home))
    return home
