"""How far each grid has come, read from the warehouse and the ledger."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.wording import percent
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.pipeline.running.disk import lack_of_room
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import LabReader
from agentlab_pipeline.store.ledger.accounts import grid_account

_PACE_TRIALS = 50
# `own` has each grid's trials in each cell's newest epoch, once each.
_COUNTS = f"""
    WITH own AS (
        SELECT grid, repeats, any_value(status) = 'scored' AS scored, any_value(error) AS error,
               any_value(cost_usd * (NOT synthetic)::INT) AS real_usd, any_value(started_at) AS started_at,
               min(scored_at) AS scored_at, sum(scored::INT) OVER (PARTITION BY grid, cell_id) AS scored_in_cell
        FROM trial_history JOIN (SELECT DISTINCT grid, cell_id FROM grid_cells) USING (cell_id) JOIN grids USING (grid)
        WHERE NOT stale AND repeat >= first_repeat AND repeat < first_repeat + repeats
        GROUP BY grid, repeats, cell_id, repeat
    )
    SELECT grid, count(*) FILTER (scored), count(*) FILTER (scored_in_cell = repeats) // repeats,
           avg(real_usd) FILTER (scored), histogram(error),
           max_by([started_at, scored_at], scored_at, {_PACE_TRIALS}) FILTER (scored)
    FROM own GROUP BY grid, repeats
"""
_SEARCHES = "SELECT grid, n_configurations, in_the_running, winner, probability, stop, reason, n_awaited FROM searches"


class _Counts(NamedTuple):
    scored: int = 0
    complete_cells: int = 0
    mean_usd: float | None = None
    errors: dict[str, int] | None = None
    # When each of the last scored trials began and ended.
    recent: list[tuple[datetime, datetime]] | None = None


@dataclass(frozen=True)
class SearchProgress:
    configurations: int
    in_the_running: int
    leader: str | None
    probability: float | None
    # Null where it has not stopped.
    stop: str | None
    reason: str
    # Chosen, and not ended.
    awaited: int

    def __str__(self) -> str:
        lead = f" The pick is {self.leader}, with a chance of {percent(min(self.probability or 0, 0.999))}."
        field = f"{self.in_the_running:,} of {self.configurations:,} configurations are in the running."
        return f"{field}{lead * bool(self.leader)} {self.reason}"


@dataclass(frozen=True)
class Progress:
    grid: str
    # Whether any trial was ever started on its account.
    launched: bool
    cells: int
    trials: int
    scored: int
    running: int
    # Not scored yet, those that are running or have an error included.
    left: int
    short_cells: int
    # How many trials have each error.
    errors: dict[str, int]
    allowance_usd: float | None
    spent_usd: float
    # The part of it that is the worst case of calls with no reply.
    unsettled_usd: float
    synthetic_usd: float
    # For the trials that are left, going by those that are scored.
    expected_usd: float | None
    seconds_left: float | None
    # What keeps the trials that are left from running now: a full disk, or a task folder that is gone.
    obstacles: list[str]
    # Of a searched grid, whose `trials` are those that it has chosen so far.
    search: SearchProgress | None = None

    def row(self) -> dict[str, str]:
        """As `agentlab status` and the UI show it."""
        return {
            "grid": self.grid,
            "scored": f"{self.scored:,} of {self.trials:,}",
            "running": f"{self.running:,}",
            "errors": f"{sum(self.errors.values()):,}",
            "spent": f"${self.spent_usd:,.2f}" + f" (${self.synthetic_usd:,.2f} synthetic)" * bool(self.synthetic_usd),
            "allowance": "none" if self.allowance_usd is None else f"${self.allowance_usd:,.2f}",
            "to come": f"about ${self.expected_usd:,.2f}" if self.launched and self.expected_usd else "",
        }


def progress_of(lab: LabReader, warehouse: DuckDBPyConnection, grids: list[RegisteredGrid]) -> list[Progress]:
    counts = {name: _Counts(*row) for name, *row in warehouse.execute(_COUNTS).fetchall()}
    searches = {}
    if any(grid.search for grid in grids):
        searches = {name: SearchProgress(*row) for name, *row in warehouse.execute(_SEARCHES).fetchall()}
    return [_progress(lab, grid, counts.get(grid.name, _Counts()), searches.get(grid.name)) for grid in grids]


def _progress(lab: LabReader, grid: RegisteredGrid, counts: _Counts, search: SearchProgress | None) -> Progress:
    scored, complete_cells, mean_usd, errors, recent = counts
    running = [trial for trial in lab.ledger.running_trials() if trial.cell_id in grid.members]
    account = grid_account(grid.name)
    real, synthetic = (lab.ledger.balance(account, synthetic=flag) for flag in (False, True))
    left = len(grid.members) * grid.repeats - scored
    if grid.search:
        left, complete_cells = (search.awaited if search else 0) + sum((errors or {}).values()), len(grid.members)
        # What is still to come is the search's to decide.
        mean_usd = recent = None
    return Progress(
        grid=grid.name,
        launched=account in lab.ledger.accounts_used(),
        cells=len(grid.members),
        trials=scored + left,
        scored=scored,
        running=sum(trial.repeat in grid.repeat_numbers for trial in running),
        left=left,
        short_cells=len(grid.members) - complete_cells,
        errors=dict(Counter(errors).most_common()),
        allowance_usd=real.allowance_usd,
        spent_usd=real.spent_usd,
        unsettled_usd=lab.ledger.unsettled_usd(account),
        synthetic_usd=synthetic.spent_usd,
        expected_usd=None if mean_usd is None else left * mean_usd,
        seconds_left=left * busy_seconds(recent) / len(recent) if recent else None,
        obstacles=_obstacles(lab, grid) if left else [],
        search=search,
    )


def _obstacles(lab: LabReader, grid: RegisteredGrid) -> list[str]:
    # Slow to import, and not needed for a finished grid.
    from agentlab_pipeline.tasks.task import why_gone

    try:
        no_room = lack_of_room(lab.home)
    except SetupError as error:
        no_room = str(error)
    return list(dict.fromkeys(filter(None, [no_room, *map(why_gone, grid.task_sources)])))


def busy_seconds(spans: list[tuple[datetime, datetime]]) -> float:
    """The time within any of the spans, so that neither a pause nor trials side by side skew the pace."""
    busy, reached = 0.0, datetime.min
    for start, end in sorted(spans):
        if end > reached:
            busy += (end - max(start, reached)).total_seconds()
            reached = end
    return busy
