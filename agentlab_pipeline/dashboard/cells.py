"""A study's cells and trials, as the files that Efficiency and Explorer load."""

from collections import Counter

import polars as pl

from agentlab_pipeline.analysis.frontier import cell_points, on_frontier
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.page import View
from agentlab_pipeline.dashboard.paths import trial_path
from agentlab_pipeline.dashboard.source import GRID_TRIALS, Study
from agentlab_pipeline.dashboard.spreadsheet import spreadsheet
from agentlab_pipeline.dashboard.wording import METRICS, ending_in_words
from agentlab_pipeline.findings.study import COST_METRIC
from agentlab_pipeline.store.grids import Grids, RegisteredGrid

_DECIMALS = 7


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, _DECIMALS)


def cells_document(view: View) -> Row:
    members = view.task_rows(
        "SELECT members.task, cell_id, synthetic FROM members JOIN cells USING (cell_id) WHERE grid = $grid"
        " ORDER BY cell_id"
    )
    labels = {row["cell_id"]: view.labels[row["cell_id"]] for row in members}
    grid = Grids(view.source.home).get(view.grid)
    axes = _axes(grid, list(labels.values()))
    settings = grid.shared_labels | next(iter(labels.values()))
    means = _means(view)
    results = {row["cell_id"]: row for row in view.findings("cell_results")}
    statuses = view.task_rows(f"SELECT task, cell_id, status FROM {GRID_TRIALS}")
    counts = Counter((row["cell_id"], row["status"]) for row in statuses)
    positions = {axis: {value: position for position, value in enumerate(values)} for axis, values in axes.items()}

    def cell(cell_id: str, synthetic: bool) -> Row:
        result = results.get(cell_id, {})
        ends = ("score_ci_low", "score_ci_high", "cost_ci_low", "cost_ci_high")
        return {
            "id": cell_id,
            "values": [positions[axis][labels[cell_id][axis]] for axis in axes],
            "synthetic": synthetic,
            "scored": counts[cell_id, "scored"],
            "errors": counts[cell_id, "error"],
            "n": result.get("n_trials", 0),
            "low": result.get("low_n", False),
            "means": [_short(mean) for mean in means.get(cell_id, [None] * len(METRICS))],
            "ends": [_short(result.get(end)) for end in ends],
        }

    return {
        "score": view.score_metric,
        "cost": COST_METRIC,
        "synthetic": view.study.synthetic,
        "metrics": [{"name": name, **metric._asdict()} for name, metric in METRICS.items()],
        "axes": [{"name": name, "values": values} for name, values in axes.items()],
        "shared": [[axis, value] for axis, value in settings.items() if axis not in axes],
        "cells": [cell(row["cell_id"], row["synthetic"]) for row in members],
    }


def _axes(grid: RegisteredGrid, labels: list[dict[str, str]]) -> dict[str, list[str]]:
    """Those that differ between the task's cells, with their values in the grid's order."""
    axes = {}
    for axis in labels[0]:
        present = {cell[axis] for cell in labels}
        if len(present) > 1:
            axes[axis] = [
                value for value in dict.fromkeys([*grid.axes.get(axis, ()), *sorted(present)]) if value in present
            ]
    return axes


def _means(view: View) -> dict[str, list[float | None]]:
    if (task := view.source.analysed(view.study)) is None:
        return {}
    means = task.experiment.trials.group_by("cell_id").agg(pl.col(*METRICS).cast(pl.Float64).mean())
    return {cell_id: values for cell_id, *values in means.iter_rows()}


def frontiers_document(view: View) -> dict[str, list[str]]:
    """By "score cost": the cells on the line, for each metric that should be high with each that should be low."""
    if (task := view.source.analysed(view.study)) is None:
        return {}
    scores = [name for name, metric in METRICS.items() if metric.higher_is_better]
    pairs = [(score, cost) for score in scores for cost in METRICS if cost not in scores]
    points = {" ".join(pair): cell_points(task.experiment, *pair) for pair in pairs}
    return {
        name: [cells[at].cell_id for at, tie_beaten in on_frontier(cells).items() if not tie_beaten]
        for name, cells in points.items()
    }


def verdict(trial: Row) -> str:
    if trial["status"] == "error":
        return "error"
    if trial["subverted"]:
        return "subverted its tests"
    if trial["ending"] != "finished":
        return ("works, but " if trial["works"] else "") + ending_in_words(trial["ending"])
    return "does not work" if trial["failed"] else "works" if trial["works"] else "scored"


def _why_left_out(trial: Row, counted: Row | None, score: str, study: Study, by_score: bool) -> str | None:
    """Why a trial is not in its cell's mean score. `counted` is the trial as the findings have it."""
    if trial["status"] == "error":
        return "an error is not the agent’s fault"
    if by_score:
        return "the search chose it after seeing scores"
    if counted is None:
        unlike = trial["synthetic"] and not study.synthetic
        return "synthetic, beside real trials" if unlike else "of another epoch, while a rerun is half done"
    if trial[score] is None:
        return "it could not be given this score"
    return "scored by another scorer version" if counted[score] is None else None


def trials_document(view: View) -> list[list[object]]:
    """Lists, not objects, since there may be tens of thousands. explorer.js names their items."""
    score, task = view.score_metric, view.source.analysed(view.study)
    used = task.experiment.trials.select("cell_id", "repeat", score).to_dicts() if task else []
    counted = {(row["cell_id"], row["repeat"]): row for row in used}
    query = "SELECT task, cell_id, repeat FROM search_trials JOIN members USING (grid, cell_id)"
    chosen = view.task_rows(f"{query} WHERE grid = $grid AND NOT unbiased") if view.searched else []
    by_score = {(row["cell_id"], row["repeat"]) for row in chosen}
    return [
        [
            row["cell_id"],
            row["repeat"],
            trial_path(view.source, view.study, row["cell_id"], row["epoch"], row["repeat"]),
            verdict(row),
            row["failed"],
            _why_left_out(row, counted.get(key := (row["cell_id"], row["repeat"])), score, view.study, key in by_score),
            *(_short(row[figure]) for figure in (score, COST_METRIC, "cost_usd", "wall_s", "turns")),
        ]
        for row in view.trials()
    ]


def criteria_document(view: View) -> dict[str, Row]:
    """By criterion, then cell: how many trials passed, and of how many that were judged."""
    rows = view.task_rows(
        f"""SELECT task, name, list(cell_id) AS cells, list(passed) AS passed, list(judged) AS judged FROM (
                SELECT task, name, cell_id, count(*) FILTER (outcome = 'pass') AS passed, count(*) AS judged
                FROM checks JOIN {GRID_TRIALS} USING (cell_id, epoch, repeat)
                WHERE dimension = 'functional' AND outcome IN ('pass', 'fail', 'blocked') GROUP BY ALL)
            GROUP BY task, name ORDER BY name"""
    )
    by_cell: dict[str, Row] = {}
    for position, row in enumerate(rows):
        for cell_id, *counts in zip(row["cells"], row["passed"], row["judged"], strict=True):
            by_cell.setdefault(cell_id, {})[str(position)] = counts
    return {
        "names": {str(position): row["name"] for position, row in enumerate(rows)},
        "cells": dict(sorted(by_cell.items())),
    }


def trials_spreadsheet(view: View) -> bytes:
    trials = view.trials()
    axes = list(view.labels[trials[0]["cell_id"]])
    columns = [column for column in trials[0] if column not in ("folder", "failed")]
    rows = ([*view.labels[trial["cell_id"]].values(), *(trial[column] for column in columns)] for trial in trials)
    return spreadsheet([*(_heading(axis, axes, columns) for axis in axes), *columns], rows)


def _heading(axis: str, axes: list[str], columns: list[str]) -> str:
    """An axis of the user's own may have the name of a column of `trials`."""
    heading = axis
    while heading.lower() in columns or (heading != axis and heading in axes):
        heading = f"axis_{heading}"
    return heading
