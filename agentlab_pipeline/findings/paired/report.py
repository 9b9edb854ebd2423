"""The paired report of one grid and axis, which the terminal, Markdown and the dashboard all show."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.paired import SIDES, sides_of
from agentlab_pipeline.analysis.scale import scale_of
from agentlab_pipeline.analysis.wording import listed
from agentlab_pipeline.core.score import NOT_SUBVERTED
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.default_score import grid_metric
from agentlab_pipeline.findings.paired.tables import USAGE_METRICS
from agentlab_pipeline.findings.search.sql import ONLY_UNBIASED
from agentlab_pipeline.findings.study import SCORE_METRICS
from agentlab_pipeline.scoring.checkers.pages.metrics import METRICS
from agentlab_pipeline.store.warehouse.connection import frame

_MEANINGS = {name: metric.meaning for name, metric in METRICS.items()} | {
    "mcp_calls": "calls of MCP tools",
    "agent_file_reads": "reads of AGENTS.md, skills and rules, beyond what the agent loads by itself",
    "works": "the share of trials that are solved",
    "nothing_broken": "tests that passed before and no longer do",
    NOT_SUBVERTED: "the result left the run of its tests alone",
}
_POSITIONS = {name: at for at, name in enumerate([*METRICS, *USAGE_METRICS, *SCORE_METRICS])}


def paired_axes(connection: DuckDBPyConnection, grid: str) -> list[str]:
    """Those that have a comparison: `condition` first, and then those with a value `without`."""
    query = """SELECT axis FROM paired_effects WHERE grid = ? GROUP BY axis
               ORDER BY axis <> 'condition', bool_and(lower(baseline) <> 'without'), axis"""
    return [axis for (axis,) in connection.execute(query, [grid]).fetchall()]


@dataclass(frozen=True)
class TaskRows:
    task: str
    # Empty where the grid has one task, whose rows are the totals.
    metrics: list[Row]
    trials: list[Row]


class PairedReport:
    def __init__(self, connection: DuckDBPyConnection, grid: str, axis: str) -> None:
        self._connection, self.grid, self.axis = connection, grid, axis
        # The default score, which leads the report.
        self.metric = grid_metric(connection, grid)
        self.totals: list[Row] = [row | {"reading": reading_of(row)} for row in self._metric_rows("paired_effects")]
        self.baseline: str = self.totals[0]["baseline"]
        self.treatment: str = self.totals[0]["treatment"]
        self.synthetic: bool = self.totals[0]["synthetic"]
        agents = sorted({trial["agent"] for trial in self.trials})
        self.agent = listed(agents)
        self.by = f"agent{'s' * (len(agents) > 1)} {self.agent}"

    @property
    def headline(self) -> str:
        row, scale = self.totals[0], scale_of(self.metric)
        start = f"The default score is {scale.name}"
        if row["difference"] is None:
            return f"{start}, which no task has on both sides."
        before, after = (scale.level(row[f"mean_{side}"]) for side in SIDES)
        ends = "" if row["ci_low"] is None else f"95% interval {scale.gaps(row['ci_low'], row['ci_high'])}, "
        return (
            f"{start}: {after} for “{self.treatment}” and {before} for “{self.baseline}”. Paired by task, the"
            f" difference is {scale.gap(row['difference'], signed=True)} ({ends}{row['reading']})."
        )

    @cached_property
    def cells(self) -> pl.DataFrame:
        """task, cell_id and side of the cells compared, with those among them that have no trial yet."""
        settings = frame(
            self._connection,
            """SELECT task, cell_id, axis, value,
                      cell_id IN (SELECT cell_id FROM trials JOIN grids ON grid = $1
                                  WHERE status = 'scored' AND repeat >= first_repeat) AS scored
               FROM grid_cells JOIN cells USING (cell_id) WHERE grid = $1 AND varied""",
            [self.grid],
        )
        planned, compared = (sides_of(rows, self.axis, self.baseline) for rows in (settings, settings.filter("scored")))
        return pl.concat([planned, compared]).select("task", "cell_id", pl.col("side").cast(str)).unique()

    @cached_property
    def trials(self) -> list[Row]:
        """Errors too: they are in no mean, and still shown."""
        found = frame(
            self._connection,
            f"""WITH used AS (SELECT cell_id, repeat, sum(value) > 0 AS used_guidance FROM checks
                             WHERE name IN ('mcp_calls', 'agent_file_reads', 'cli_calls') GROUP BY ALL)
               SELECT cell_id, epoch, repeat, agent, value, status, ending, works, functional, wall_s, cost_usd,
                      folder, used_guidance, subverted, stale
               FROM trials JOIN cells USING (cell_id) JOIN grid_cells USING (cell_id) JOIN grids USING (grid)
                           LEFT JOIN used USING (cell_id, repeat) {ONLY_UNBIASED}
               WHERE grid = ? AND axis = ? AND repeat >= first_repeat AND trials.synthetic = ?""",
            [self.grid, self.axis, self.synthetic],
        )
        return found.join(self.cells, on="cell_id").sort("task", "side", "cell_id", "repeat").to_dicts()

    @cached_property
    def tasks(self) -> list[TaskRows]:
        metrics: dict[str, list[Row]] = {}
        for row in self._metric_rows("paired_tasks"):
            metrics.setdefault(row["task"], []).append(row)
        by_task = groupby(self.trials, lambda trial: trial["task"])
        return [TaskRows(task, metrics.get(task, []), list(trials)) for task, trials in by_task]

    @cached_property
    def effort(self) -> list[Row]:
        """Each side's time and cost, which are recorded and not compared."""
        rows = []
        for side, value in zip(SIDES, (self.baseline, self.treatment), strict=True):
            if scored := [trial for trial in self.trials if trial["side"] == side and trial["status"] == "scored"]:
                means = {name: fmean(trial[name] for trial in scored) for name in ("wall_s", "cost_usd")}
                rows.append({"value": value, "n": len(scored), **means})
        return rows

    def _metric_rows(self, table: str) -> list[Row]:
        rows = frame(self._connection, f"FROM {table} WHERE grid = ? AND axis = ?", [self.grid, self.axis]).to_dicts()
        positions = _POSITIONS | {self.metric: -1}
        rows.sort(key=lambda row: (positions.get(row["metric"], len(positions)), row["metric"]))
        # A metric that is not judged has a null direction in the report's JSON.
        return [row | {"meaning": _MEANINGS.get(row["metric"], ""), "better": _judged(row["better"])} for row in rows]


def _judged(better: str) -> str | None:
    return None if better == "neither" else better


def reading_of(row: Row) -> str:
    """What the interval bears out, in a word or two."""
    difference, low, high = row["difference"], row["ci_low"], row["ci_high"]
    if difference is None:
        return "not measured"
    if low is None:
        return "no interval"
    if low <= 0 <= high:
        return "unclear"
    if row["better"] is None:
        return "more" if difference > 0 else "fewer"
    return "better" if (difference > 0) == (row["better"] == "higher") else "worse"
