"""One answer over all of a grid's tasks, and a map of its tasks by configurations that leads to the trials."""

import math
from collections import defaultdict

import polars as pl

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.frontier_chart import frontier_chart
from agentlab_pipeline.dashboard.page import Page, View
from agentlab_pipeline.findings.decision import GridDecision
from agentlab_pipeline.findings.pooling import configuration_of
from agentlab_pipeline.findings.study import Study

TASKS_A_PAGE = 100


def _parts(view: View) -> list[str]:
    count = math.ceil(len(view.source.studies_of(view.grid)) / TASKS_A_PAGE)
    return [str(number) for number in range(1, count + 1)] if count > 1 else []


def _order_and_scores(study: Study) -> tuple[dict[str, tuple[float, float, str]], dict[str, float | None]]:
    """A key by task, which puts first those that set configurations furthest apart, and a mean score by cell."""
    trials = study.suite.results.experiment.trials
    means = trials.group_by("task", "task_cell_id").agg(score=pl.col(study.suite.metric).cast(pl.Float64).mean())
    tasks = means.group_by("task").agg(sd=pl.std("score").round(6), mean=pl.mean("score").round(6)).fill_null(-1)
    order = {task: (-sd, -mean, task) for task, sd, mean in tasks.iter_rows()}
    return order, dict(means.select("task_cell_id", "score").iter_rows())


def _map(view: View, decision: GridDecision) -> list[Row]:
    """A row per task of this part."""
    grid, (order, scores) = decision.study.grid, decision.study.memo(_order_and_scores)
    studies = sorted(view.source.studies_of(view.grid), key=lambda study: order.get(study.task, (2, 0, study.task)))
    start = (int(view.variant or 1) - 1) * TASKS_A_PAGE
    studies = studies[start : start + TASKS_A_PAGE]
    cells: dict[str, dict[tuple[str, ...], Row]] = defaultdict(dict)
    for cell in view.rows(
        """SELECT members.task, cell_id, count(*) AS n_trials, count(*) FILTER (status = 'error') AS errors,
                  min(epoch) AS epoch, min(repeat) AS repeat
           FROM trials JOIN members USING (cell_id) JOIN grids USING (grid)
           WHERE grid = $grid AND repeat >= first_repeat AND members.task IN (SELECT unnest($names)) GROUP BY ALL""",
        names=[study.task for study in studies],
    ):
        labels = tuple(configuration_of(grid, cell["cell_id"]).values())
        cells[cell["task"]][labels] = cell | {"score": scores.get(cell["cell_id"])}
    columns = [tuple(row["axes"][axis] for axis in grid.axes) for row in decision.rows]
    return [{"study": study, "cells": [cells[study.task].get(labels) for labels in columns]} for study in studies]


def _context(view: View) -> Row:
    decision = view.source.findings_of(view.grid).memo(GridDecision)
    return {
        "decision": decision,
        "chart": frontier_chart(decision.rows),
        "tasks": _map(view, decision),
        "parts_of_map": _parts(view),
        "part": view.variant or "1",
    }


LEADERBOARD = Page(
    "leaderboard",
    "Leaderboard",
    "grid",
    _context,
    shown=lambda view: bool(view.rows("SELECT rank FROM leaderboard WHERE grid = $grid LIMIT 1")),
    variants=_parts,
)
