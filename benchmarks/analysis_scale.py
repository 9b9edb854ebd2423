"""How the CPU time of the findings grows with the trials: every table of one grid, and `analyze FILE`.

Run: python benchmarks/analysis_scale.py [TRIALS...]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import polars as pl

from agentlab_pipeline.analysis.document import details, summary
from agentlab_pipeline.analysis.table_file.read import Columns, read_table, report_on
from agentlab_pipeline.analysis.table_file.sheet import Hints
from agentlab_pipeline.core.score import DIMENSIONS
from agentlab_pipeline.findings.registry import FINDINGS
from agentlab_pipeline.findings.study import METRICS, load_study
from agentlab_pipeline.pipeline.loading import TABLES
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.search_rounds import Member
from agentlab_pipeline.store.warehouse import schema
from agentlab_pipeline.store.warehouse.draft import Draft

REPEATS = 4
AXES = {"model": 6, "effort": 2, "linter": 2, "strategy": 8, "renderer": 5, "language": 3, "context_noise": 15}


def simulated(trials: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cells of a random part of a full grid, and their trials."""
    chance = np.random.default_rng(0)
    chosen = chance.choice(np.prod(list(AXES.values())), trials // REPEATS, replace=False)
    codes = dict(zip(AXES, np.unravel_index(chosen, tuple(AXES.values())), strict=True))
    cells = pl.DataFrame({"cell_id": [f"c1{number:018x}" for number in chosen], **codes}).cast(pl.String)
    level = np.repeat(0.2 + 0.05 * codes["model"] + 0.1 * codes["effort"], REPEATS)
    measures = {metric: (level + chance.normal(0, 0.15, len(level))).clip(0.01, 1) for metric in METRICS}
    keys = {"cell_id": np.repeat(cells["cell_id"], REPEATS), "repeat": np.arange(len(level)) % REPEATS + 1}
    labels = {"task": "tetris", "status": "scored"} | {f"{dimension}_version": "1" for dimension in DIMENSIONS}
    return cells, pl.DataFrame(keys | measures).with_columns(
        *(pl.lit(label).alias(name) for name, label in labels.items()),
        works=pl.col("works") > 0.4,
        composite=pl.when(pl.Series(chance.random(len(level)) > 0.02)).then("composite"),
        synthetic=False,
        stale=False,
    )


def findings_work(cells: pl.DataFrame, trials: pl.DataFrame, folder: Path) -> Callable[[], None]:
    draft = Draft(duckdb.connect(), folder)
    draft.create(TABLES)
    draft.insert_frame(schema.TRIALS, trials)
    settings = cells.unpivot(index="cell_id", variable_name="axis")
    draft.insert_frame(schema.GRID_CELLS, settings.with_columns(grid=pl.lit("g"), varied=True))
    axes = {axis: [str(value) for value in range(size)] for axis, size in AXES.items()}
    grid = RegisteredGrid(
        name="g",
        source="g.yaml",
        repeats=REPEATS,
        seed=0,
        axes=axes,
        shared_labels={},
        models=(),
        task_sources=("tetris",),
        definition={"agent": "builtin", "axes": axes, "models": {}},
        members={row.pop("cell_id"): Member(labels=row, model=0, task_source=0) for row in cells.to_dicts()},
    )

    def work() -> None:
        study = load_study(draft.connection, grid)
        for finding in FINDINGS:
            draft.insert_frame(finding.table, finding.rows(study))

    return work


def analyze(path: Path) -> None:
    report = report_on(read_table(path, Columns(list(AXES), "composite", "cost_usd"), Hints()), path.name)
    summary(report)
    details(report)


def cpu_seconds(work: Callable[[], None]) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        work()
        times.append(time.process_time() - began)
    return min(times)


def main(sizes: list[int]) -> None:
    times = []
    for size in sizes:
        cells, trials = simulated(size)
        with TemporaryDirectory() as folder:
            path = Path(folder, "trials.csv")
            trials.join(cells, on="cell_id").write_csv(path)
            works = (findings_work(cells, trials, Path(folder)), partial(analyze, path))
            times.append(np.array([cpu_seconds(work) for work in works]))
        print(f"{size:>9,} trials: findings {times[-1][0]:.2f} CPU s, analyze FILE {times[-1][1]:.2f} CPU s")
    findings, file = times[-1] / times[0]
    print(f"Ratios: {findings:.1f} and {file:.1f}. Target: at most 10, for 20,000 trials against 2,000.")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [2000, 20_000])
