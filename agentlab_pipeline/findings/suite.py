"""The tables that pool a grid's tasks: `leaderboard` and `suite_effects`."""

import json

import polars as pl

from agentlab_pipeline.core.table import Table, count, flag, number, text
from agentlab_pipeline.findings.effects import VALUE
from agentlab_pipeline.findings.finding import Finding
from agentlab_pipeline.findings.study import COST_METRIC, METRICS, Study
from agentlab_pipeline.store.warehouse.schema import GRID, SYNTHETIC

_TO_SETTLE = {
    "tasks_to_settle": count("Where the gap is unclear: how many more tasks would settle it."),
    "usd_to_settle": number("What those would cost, for the configurations that are compared."),
}


def _leaderboard(study: Study) -> pl.DataFrame:
    if not study.is_suite or not (suite := study.suite).n_trials:
        return pl.DataFrame()
    labels = list(map(suite.results.experiment.labels_of, suite.leaderboard["cell_id"]))
    recommended = suite.leaderboard["rank"] == (suite.recommendation["rank"] if suite.recommendation else 0)
    if study.search:
        recommended = pl.Series([each == study.search.winner for each in labels])
    return suite.leaderboard.with_columns(
        grid=pl.lit(study.grid.name),
        axes=pl.Series([json.dumps(each, ensure_ascii=False) for each in labels]),
        metric=pl.lit(suite.metric),
        recommended=recommended,
        synthetic=study.synthetic,
    ).drop("cell_id")


def _effects(study: Study) -> pl.DataFrame:
    if not study.is_suite:
        return pl.DataFrame()
    effects = pl.concat(study.suite.effects_on(metric).with_columns(metric=pl.lit(metric)) for metric in METRICS)
    return effects.with_columns(grid=pl.lit(study.grid.name), synthetic=study.synthetic)


LEADERBOARD = Finding(
    Table(
        "leaderboard",
        "Each configuration over all of a grid's tasks, where it has several: one row per grid and configuration.",
        GRID
        | {
            "rank": count("From 1, by ranking_score."),
            "configuration": text("Its value on each axis that the grid varies."),
            "axes": text("The same, as a JSON object."),
            "metric": text("Which score: the one that all the tasks share."),
            "score": number("The mean over tasks of its mean on each, allowing for tasks that it has not met."),
            "ci_low": number("The lower end of its 95% interval, for other tasks like these."),
            "ci_high": number("Its upper end."),
            "expected_score": number("What to expect on fresh tasks: the score, shrunk by the share that is noise."),
            "ranking_score": number("The score, less what the tasks that it has not met could take away."),
            "cost": number(f"Its {COST_METRIC} a trial, with every task weighing the same."),
            "cost_per_solved": number(
                f"All of its {COST_METRIC} over all of its solved trials, allowing for unmet tasks."
            ),
            "wall_s": number("Its time a trial."),
            "solve_rate": number("Its score on `works`."),
            "all_repeats_pass": number("The share of tasks on which every repeat is solved. Null without repeats."),
            "n_tasks": count("The tasks that it has a score on."),
            "n_trials": count("Its trials that have one."),
            "comparable": flag("Shared tasks link it to rank 1. Otherwise it is last, and scored on its own tasks."),
            "complete": flag("It has met every task that any configuration has."),
            "gap": number("Its score minus that of rank 1."),
            "gap_ci_low": number("The lower end of that gap's 95% interval, paired by task."),
            "gap_ci_high": number("Its upper end."),
            "tied_with_best": flag("It cannot be told from rank 1, allowing for the number of configurations."),
            **_TO_SETTLE,
            "on_frontier": flag("No other is both better and cheaper."),
            "tie_beaten": flag("Another ties with it on one of those, and beats it on the other."),
            "recommended": flag(
                "The cheapest that is within 5% of the best score, and not surely worse. Of a search, its pick."
            ),
        }
        | SYNTHETIC,
    ),
    _leaderboard,
)

SUITE_EFFECTS = Finding(
    Table(
        "suite_effects",
        "What each axis does over all of a grid's tasks, paired by task: one row per grid, metric, axis and value.",
        GRID
        | VALUE
        | {
            "effect": number("Against the mean of the axis's values, with the other axes held even."),
            "ci_low": number("The lower end of its 95% interval, for other tasks like these."),
            "ci_high": number("Its upper end."),
            "mean": number("The mean of the configurations that have this value."),
            "spread": number("The axis's highest effect minus its lowest."),
            "p_value": number("Of `effect` against zero, uncorrected."),
            "q_value": number("Of the whole axis, corrected for the number of axes."),
            "clear": flag("The axis stands out from the noise, at a false discovery rate of 5%."),
            "gap": number("Its effect minus the axis's highest."),
            "gap_ci_low": number("The lower end of that gap's 95% interval."),
            "gap_ci_high": number("Its upper end."),
            **_TO_SETTLE,
            "n_tasks": count("The tasks that have the metric with this value."),
            "n_configurations": count("The configurations that have this value."),
            "differs_between_tasks": flag("The axis's effect varies between tasks by more than repeats do."),
            "caveat": text("Why there is no interval. `effect` is then not adjusted for the other axes."),
        }
        | SYNTHETIC,
    ),
    _effects,
)
