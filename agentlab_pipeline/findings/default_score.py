"""Which score ranks a task's cells, and which compares the tasks of a grid."""

from collections.abc import Iterable

import polars as pl
from duckdb import DuckDBPyConnection


def graded_metric(trials: pl.DataFrame) -> str:
    """The fullest score with partial credit that one task's trials have."""
    return "composite" if trials["sonar"].count() else "functional"


def with_partial_rewards(trials: pl.DataFrame) -> pl.DataFrame:
    """A grid's Harbor tasks rank by their reward once one is partial. Until then `works` is the same number."""
    is_reward = pl.col("less_protected").fill_null(False)
    if trials.filter(is_reward, pl.col("functional").is_between(0, 1, closed="none")).is_empty():
        return trials
    return trials.with_columns(default_metric=pl.when(is_reward).then(pl.lit("functional")).otherwise("default_metric"))


def task_metric(trials: pl.DataFrame) -> tuple[str, list[str]]:
    """With a note where it is not the task's default."""
    if "functional" in trials["default_metric"].to_list():
        return "functional", ["Some rewards are partial, so the findings use the reward, as the functional score."]
    if "works" in trials["default_metric"].to_list():
        if trials["works"].count():
            return "works", []
        return "functional", ["No trial could be judged as solved or not, so the findings use the functional score."]
    if graded_metric(trials) == "composite":
        return "composite", []
    return "functional", ["Sonar could not judge this task's code, so the findings use the functional score."]


def shared_metric(of_tasks: Iterable[str]) -> str:
    """Every task has `works`, so one that ranks by it puts them all on that scale."""
    metrics = set(of_tasks)
    return next((metric for metric in ("works", "functional") if metric in metrics), "composite")


def grid_metric(connection: DuckDBPyConnection, grid: str) -> str:
    """The shared metric of a grid's published findings. Synthetic tasks count only if none is real."""
    query = """SELECT DISTINCT metric FROM cell_results WHERE grid = $1
               AND synthetic = (SELECT bool_and(synthetic) FROM cell_results WHERE grid = $1)"""
    return shared_metric(metric for (metric,) in connection.execute(query, [grid]).fetchall())
