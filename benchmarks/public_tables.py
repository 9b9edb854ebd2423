"""The suite's figures on a real table of results: its scores, and how often intervals from 30 of its tasks hold.

Run: python benchmarks/public_tables.py FILE AXES METRIC [OUT_OF]
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from agentlab_pipeline.analysis.suite.differences import Differences
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.suite.task_matrix import TaskMatrix
from agentlab_pipeline.analysis.table_file.read import Columns, read_table, suite_on
from agentlab_pipeline.analysis.table_file.sheet import Hints

DRAWS = 1000
TASKS = 30
PAIRS = 20


def largest_error(suite: Suite, path: Path, columns: Columns) -> float:
    """Against the plain mean over tasks, which Polars computes from the file."""
    rate = pl.col(columns.metric) / (pl.col(columns.out_of) if columns.out_of else 1)
    plain = pl.read_csv(path, infer_schema_length=None).group_by(columns.axes).agg(mean=rate.mean())
    means = {tuple(labels): mean for *labels, mean in plain.iter_rows()}
    labels_of = suite.results.experiment.labels_of
    rows = suite.leaderboard.to_dicts()
    return max(abs(row["score"] - means[tuple(map(labels_of(row["cell_id"]).get, columns.axes))]) for row in rows)


def coverage(suite: Suite, chance: Generator, missing: float, alone: bool, replace: bool) -> float:
    """Of the gaps between random pairs. `alone`: each pair is analysed without the other configurations."""
    whole = suite.results.matrix(suite.metric)
    width, covered = len(whole.present), []
    for _ in range(DRAWS * (PAIRS // 4 if alone else 1)):
        chosen = chance.choice(width, 2, replace=False) if alone else np.arange(width)
        place = np.ix_(chance.choice(whole.n_tasks, TASKS, replace=replace), chosen)
        counts = whole.counts[place].astype(int) * (chance.random((TASKS, len(chosen))) >= missing)
        task, column = (np.repeat(index.ravel(), counts.ravel()) for index in np.indices(counts.shape))
        position = np.concatenate([np.arange(count) for count in counts.ravel()])
        passed = position < (whole.means[place] * counts).round()[task, column]
        pairs = np.array([chance.choice(len(chosen), 2, replace=False) for _ in range(1 if alone else PAIRS)])
        contrasts = np.eye(len(chosen))[:, pairs[:, 0]] - np.eye(len(chosen))[:, pairs[:, 1]]
        matrix = TaskMatrix.of(task, column, passed * 1.0, len(chosen), bounded=True)
        (low, high), truth = Differences(matrix, contrasts).interval(), whole.plain_means[chosen] @ contrasts
        covered.append(np.mean((low <= truth) & (truth <= high)))
    return float(np.mean(covered))


def main(file: str, axes: str, metric: str, out_of: str | None = None) -> None:
    columns = Columns(axes.split(","), metric, task="task", out_of=out_of)
    suite = suite_on(read_table(Path(file), columns, Hints()), file)
    print(f"Largest distance of a score from the plain mean: {largest_error(suite, Path(file), columns):.1e}")
    chance = np.random.default_rng(0)
    for replace in (False, True):
        for missing in (0, 1 / 3):
            shares = (coverage(suite, chance, missing, alone, replace) for alone in (False, True))
            drawn = f"{'with' if replace else 'without'} replacement, {missing:.0%} missing"
            print("{:36} among all {:.1%}, a pair alone {:.1%}".format(drawn, *shares), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
