"""The bias and coverage of the ordinary findings on a searched grid, from all its trials and from the unbiased ones.

Run: python benchmarks/search_findings.py [GRIDS]
"""

import sys
from collections.abc import Sequence

import numpy as np
import polars as pl
from search_tables import simulated

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.search.records import Search, Trial
from agentlab_pipeline.analysis.search.replay import replay
from agentlab_pipeline.analysis.search.survey import unbiased
from agentlab_pipeline.analysis.suite.results import Results
from agentlab_pipeline.analysis.suite.suite import Suite

# Tasks and repeats.
SHAPES = {"a suite of 100 tasks": (100, 1), "one task, graded": (1, 100)}
SHARE = 0.5


def errors(search: Search, trials: Sequence[Trial], truth: np.ndarray) -> list[float]:
    """The scores' mean error and coverage, the effects' mean exaggeration and coverage."""
    names = search.configurations
    rows = [(str(at), axis, value) for at, labels in enumerate(names) for axis, value in labels.items()]
    experiment = Experiment(
        pl.DataFrame(rows, ["cell_id", "axis", "value"], orient="row"),
        pl.DataFrame({"cell_id": [str(t.configuration) for t in trials], "score": [t.score for t in trials]}),
    )
    if len(search.tasks) > 1:
        tasks = pl.Series([search.tasks[trial.task] for trial in trials])
        suite = Suite(Results(experiment, tasks, scores=("score",)), "score")
        board, effects, column = suite.leaderboard, suite.effects, "effect"
        real = truth[board["cell_id"].cast(int).to_numpy()]
        scores = [(board["score"].to_numpy() - real).mean(), covered(board, real)]
    else:
        effects, column = Report(experiment, "score").effects, "adjusted"
        counts, means, _ = experiment.by_cell(experiment.numbers("score"))
        scores = [(means - truth[list(map(int, experiment.cell_names))])[counts > 0].mean(), np.nan]
    having = [[labels[axis] == value for labels in names] for axis, value in effects.select("axis", "value").rows()]
    real = np.array([truth[each].mean() for each in having]) - truth.mean()
    return [*scores, ((effects[column].to_numpy() - real) * np.sign(real)).mean(), covered(effects, real)]


def covered(rows: pl.DataFrame, real: np.ndarray) -> float:
    return float(np.mean(~(real < rows["ci_low"].to_numpy()) & ~(real > rows["ci_high"].to_numpy())))


def main(grids: str = "200") -> None:
    for name, (tasks, repeats) in SHAPES.items():
        found: dict[str, list[list[float]]] = {"all trials": [], "unbiased trials": []}
        for seed in range(int(grids)):
            table, truth = simulated((3, 2, 2), tasks, seed, repeats=repeats, graded=tasks == 1)
            done = replay(table, SHARE * table.charge.sum(), seed)
            kept = [t for t, use in zip(done.progress.trials, unbiased(done.search, done.progress), strict=True) if use]
            found["all trials"].append(errors(done.search, done.progress.trials, truth))
            found["unbiased trials"].append(errors(done.search, kept, truth))
        for which, rows in found.items():
            mean, error = np.mean(rows, axis=0), np.std(rows, axis=0) / len(rows) ** 0.5
            print(
                f"{name}, {which}: scores off by {mean[0]:+.3f} ± {error[0]:.3f}, covered {mean[1]:.1%};"
                f" effects too large by {mean[2]:+.3f} ± {error[2]:.3f}, covered {mean[3]:.1%}",
                flush=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
