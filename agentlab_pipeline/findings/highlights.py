"""The top rows and the sentences of each table of findings, for the grids that were scored last."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from duckdb import DuckDBPyConnection

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.default_score import grid_metric
from agentlab_pipeline.findings.paired.report import PairedReport, paired_axes

MOST_STUDIES = 3
_MOST_ROWS = 10
_ANSWER = "SELECT answer FROM searches WHERE grid = ?"
_MOST_SENTENCES = 12
# In a query, `t` is the table of findings.
_CELL = """coalesce((SELECT string_agg(axis || '=' || value, ', ' ORDER BY axis) FROM grid_cells c
                     WHERE c.grid = t.grid AND c.cell_id = t.cell_id AND varied), cell_id) AS cell"""


class _View(NamedTuple):
    # The dashboard's page.
    page: str
    # The kinds of `finding_notes` that go with it.
    kinds: tuple[str, ...]
    columns: str
    order: str
    # Whether it has rows for many metrics, of which only the one that ranks the cells is shown.
    by_metric: bool = False
    # That of its sentences in `finding_notes`.
    scope: str = "task"

    @property
    def per_task(self) -> bool:
        return self.scope == "task"


def _of_search(columns: str, order: str) -> _View:
    return _View("search", (), columns, order, scope="search")


_VIEWS = {
    "searches": _of_search("winner, score, ci_low, ci_high, probability, in_the_running, spent_usd, stop", "grid"),
    "search_standing": _of_search("rank, configuration, state, probability, score, cost, n_trials", "rank"),
    "search_rounds": _of_search("round, spent_usd, n_results, in_the_running, leader, stop", "round DESC"),
    "search_decisions": _of_search("round, task, configuration, purpose, reason", "round DESC, cell_id, repeat"),
    "search_trials": _of_search("cell_id, repeat, purpose, unbiased", "unbiased DESC, cell_id, repeat"),
    "leaderboard": _View(
        "leaderboard",
        ("overview", "recommendation", "caveat"),
        "rank, configuration, score, ci_low, ci_high, cost, cost_per_solved, tied_with_best",
        "rank",
        scope="suite",
    ),
    "suite_effects": _View(
        "leaderboard",
        ("overview", "effect", "unclear"),
        "axis, value, effect, ci_low, ci_high, clear",
        "clear DESC, spread DESC, axis, effect DESC, value",
        by_metric=True,
        scope="suite",
    ),
    "main_effects": _View(
        "insights",
        ("overview", "effect", "caveat"),
        "axis, value, effect, adjusted, ci_low, ci_high, clear",
        "bool_or(clear) OVER (PARTITION BY axis) DESC, spread DESC, axis, effect DESC, value",
        by_metric=True,
    ),
    "interactions": _View(
        "insights",
        ("overview", "interaction"),
        "axis_a, axis_b, spread, q_value, clear, caveat",
        "clear DESC, spread DESC, axis_a, axis_b",
        by_metric=True,
    ),
    "interaction_effects": _View(
        "insights",
        ("overview", "interaction"),
        "axis_a || '=' || value_a AS a, axis_b || '=' || value_b AS b, effect, mean, n_cells",
        "abs(effect) DESC, a, b",
        by_metric=True,
    ),
    "axis_grip": _View("insights", ("overview", "caveat"), "axis, model, agent, grip, evidence", "grip, axis, model"),
    "cell_results": _View(
        "efficiency",
        ("overview", "recommendation"),
        f"{_CELL}, score, cost, works_rate, n_trials",
        "score DESC, cost, cell_id",
    ),
    "pareto_frontier": _View(
        "efficiency",
        ("overview", "recommendation"),
        f"{_CELL}, score, cost, stability, n_trials",
        "score DESC, cost, cell_id",
    ),
    "recommendations": _View(
        "efficiency",
        ("overview", "recommendation"),
        f"{_CELL}, score, expected_score, cost, n_trials",
        "score DESC, cost, cell_id",
    ),
    "effects_across_tasks": _View(
        "across-tasks",
        ("effect", "caveat"),
        "axis, value, verdict, clear, lowest, highest, n_tasks",
        "clear DESC, greatest(abs(lowest), abs(highest)) DESC, axis, value",
        by_metric=True,
        scope="across_tasks",
    ),
    "paired_effects": _View(
        "paired",
        (),
        "axis, treatment, baseline, difference, ci_low, ci_high, n_pairs",
        "abs(difference) DESC, axis",
        by_metric=True,
        scope="across_tasks",
    ),
    "paired_tasks": _View(
        "paired",
        (),
        "task, axis, treatment, baseline, difference",
        "abs(difference) DESC, task, axis",
        by_metric=True,
        scope="across_tasks",
    ),
    "finding_notes": _View("summary", ("overview", "effect", "interaction", "recommendation", "caveat"), "", ""),
}


class _Study(NamedTuple):
    grid: str
    # None for all of the grid's tasks together.
    task: str | None
    metric: str
    synthetic: bool


@dataclass(frozen=True)
class Highlight:
    # The grid, the task and the score that it is of.
    subject: str
    sentences: list[str]
    rows: list[Row]
    # From the top of the dashboard.
    page: str


class Highlights:
    def __init__(self, warehouse: DuckDBPyConnection) -> None:
        self._warehouse = warehouse
        self._headlines: dict[str, list[str]] = {}

    def of(self, table: str) -> list[Highlight]:
        """The most recently scored first."""
        view = _VIEWS[table]
        task = "task" if view.per_task else "NULL"
        present = set(self._warehouse.execute(f"SELECT DISTINCT grid, {task} FROM {table}").fetchall())
        studies = [study for study in self._studies if (study.grid, study.task) in present][:MOST_STUDIES]
        if not view.per_task:
            studies = [study._replace(metric=grid_metric(self._warehouse, study.grid)) for study in studies]
        return [self._highlight(table, view, study) for study in studies]

    @cached_property
    def _studies(self) -> list[_Study]:
        found = self._warehouse.execute(
            """SELECT grid, r.task, any_value(metric), bool_and(r.synthetic)
               FROM cell_results r JOIN trials USING (cell_id)
               GROUP BY GROUPING SETS ((grid, r.task), (grid)) ORDER BY max(scored_at) DESC, grid, r.task"""
        )
        return [_Study(*row) for row in found.fetchall()]

    def _highlight(self, table: str, view: _View, study: _Study) -> Highlight:
        of_task = f", task {study.task}" if study.task else ""
        sentences = self._paired(study.grid) if view.page == "paired" else self._notes(study, view)
        if len(sentences) > _MOST_SENTENCES:
            sentences = [*sentences[:_MOST_SENTENCES], f"The dashboard has {len(sentences) - _MOST_SENTENCES:,} more."]
        return Highlight(
            subject=f"Grid {study.grid}{of_task}, by {study.metric}{' (synthetic)' * study.synthetic}",
            sentences=sentences,
            rows=self._rows(table, view, study) if view.columns else [],
            page=f"grids/{study.grid}/{f'tasks/{study.task}/' if study.task else ''}{view.page}.html",
        )

    def _rows(self, table: str, view: _View, study: _Study) -> list[Row]:
        wanted = {"grid": study.grid, "task": study.task, "metric": study.metric if view.by_metric else None}
        wanted = {column: value for column, value in wanted.items() if value}
        where = " AND ".join(f"{column} = ${column}" for column in wanted)
        query = f"SELECT {view.columns} FROM {table} t WHERE {where} ORDER BY {view.order} LIMIT {_MOST_ROWS}"
        found = self._warehouse.execute(query, wanted)
        names = [column[0] for column in found.description]
        return [dict(zip(names, row, strict=True)) for row in found.fetchall()]

    def _notes(self, study: _Study, view: _View) -> list[str]:
        if view.scope == "search":
            return [said for (said,) in self._warehouse.execute(_ANSWER, [study.grid]).fetchall()]
        found = self._warehouse.execute(
            """SELECT kind, note FROM finding_notes WHERE grid = ? AND scope = ? AND task IS NOT DISTINCT FROM ?
               ORDER BY position""",
            [study.grid, view.scope, study.task],
        )
        return [note for kind, note in found.fetchall() if kind in view.kinds]

    def _paired(self, grid: str) -> list[str]:
        if grid not in self._headlines:
            axes = paired_axes(self._warehouse, grid)
            self._headlines[grid] = [f"{axis}: {PairedReport(self._warehouse, grid, axis).headline}" for axis in axes]
        return self._headlines[grid]
