"""The tables that the search is measured on: public results, and simulations whose truth is known."""

from dataclasses import replace
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from agentlab_pipeline.analysis.search.replay import Table
from agentlab_pipeline.analysis.table_file.read import Columns, read_table, table_to_replay
from agentlab_pipeline.analysis.table_file.sheet import Hints


class Simulated(NamedTuple):
    table: Table
    # By configuration: its expected score over the table's tasks.
    truth: np.ndarray


def swe_bench_half(path: Path, *, tuning: bool) -> Table:
    """In the order of their names, the first, third and so on are for tuning, and the others are held out."""
    whole = table_to_replay(
        read_table(path, Columns(["agent", "model"], "solved", "cost_usd", "task"), Hints()), "table"
    )[0]
    return part_of(whole, np.arange(0 if tuning else 1, len(whole.configurations), 2))


def terminal_bench(path: Path) -> Table:
    return table_to_replay(
        read_table(path, Columns(["configuration"], "successes", None, "task", "trials"), Hints()), "table"
    )[0]


def part_of(table: Table, kept: np.ndarray) -> Table:
    """`kept` are positions of configurations, in rising order."""
    rows = np.isin(table.configuration, kept)
    return replace(
        table,
        configurations=[table.configurations[each] for each in kept],
        configuration=np.searchsorted(kept, table.configuration[rows]),
        **{name: getattr(table, name)[rows] for name in ("task", "score", "cost")},
    )


def simulated(
    sizes: tuple[int, ...],
    n_tasks: int,
    seed: int,
    *,
    repeats: int = 1,
    spread: float = 0.7,
    graded: bool = False,
    priced: bool = True,
    quirks: bool = True,
    per_task: float = 0.9,
) -> Simulated:
    """A full grid with axes of these sizes. `spread` is the SD of abilities in logits, and at 0 all are equal.

    Of their variance 90% is additive, and 10% is in three pairs of axes. Tasks differ in ease and in how well they tell
    abilities apart. With `quirks`, each configuration has an effect of its own, and another on each task, whose SD is
    `per_task`. Prices say nothing of abilities.
    """
    chance = np.random.default_rng([seed, 1])
    codes = np.array(list(product(*map(range, sizes)))).T
    size, pairs = codes.shape[1], list(combinations(range(len(sizes)), 2))[:3]

    def additive() -> np.ndarray:
        return _standard(sum(chance.normal(size=count)[axis] for count, axis in zip(sizes, codes, strict=True)))

    paired = sum((chance.normal(size=(sizes[a], sizes[b]))[codes[a], codes[b]] for a, b in pairs), np.zeros(size))
    ability = spread * _standard(3 * additive() + _standard(paired) + quirks * chance.normal(size=size))
    ease = chance.normal(0, 2.2 if n_tasks > 1 else 0.3, n_tasks)
    level = ability[:, None] * chance.lognormal(0, 0.35, n_tasks) + ease
    level += chance.normal(0, per_task if quirks and spread and n_tasks > 1 else 0, level.shape)
    expected = 50 + 10 * level if graded else expit(level)
    configuration, task, _ = np.indices((size, n_tasks, repeats)).reshape(3, -1)
    mean = expected[configuration, task]
    score = chance.normal(mean, 12) if graded else (chance.random(len(mean)) < mean).astype(float)
    logs = 0.7 * additive()[configuration] + (chance.normal(0, 0.4, n_tasks) - 0.1 * ease)[task]
    cost = 0.5 * np.exp(logs + chance.normal(0, 0.4, len(task))) if priced else np.ones(len(task))
    names = [{f"axis{axis}": f"v{code}" for axis, code in enumerate(row)} for row in codes.T.tolist()]
    table = Table(names, [f"task{task}" for task in range(n_tasks)], configuration, task, score, cost)
    return Simulated(table, expected.mean(axis=1))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() or 1)
