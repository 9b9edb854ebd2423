"""What a trial is expected to cost: its configuration's price times its task's multiple."""

from typing import NamedTuple

import numpy as np

from agentlab_pipeline.analysis.additive_model import Floats
from agentlab_pipeline.analysis.search.evidence import Evidence

# Variances of the logarithm of a cost: between repeats, tasks, configurations with like values, and axis values.
_NOISE, _TASK, _OWN, _VALUE = 0.2, 0.25, 0.3, 0.3
# A free trial still takes a worker's time, so it weighs this share of the mean cost.
_LEAST_SHARE = 0.02
_ROUNDS = 4


class Costs(NamedTuple):
    # By configuration, in dollars for the mean task. Zero where trials are free, or no cost is known at all.
    price: Floats
    # As `price`, but never zero, for comparing what trials teach for their cost.
    weight: Floats
    # The standard error of the logarithm of `price`.
    error: Floats
    # By task.
    multiple: Floats
    # False until there is a cost or an estimate to go by.
    known: bool

    def of(self, configuration: int, task: int) -> float:
        return float(self.price[configuration] * self.multiple[task])


def costs_of(evidence: Evidence) -> Costs:
    search, (size, width) = evidence.search, evidence.search.shape
    known = evidence.used & (evidence.cost >= 0)
    owner, task, paid = evidence.configuration[known], evidence.task[known], evidence.cost[known]
    prior, counts = search.prior_costs, np.bincount(owner, minlength=size)
    estimated = prior >= 0
    figures = paid if paid.any() else prior[estimated & (counts == 0)]
    if not figures.any():
        return Costs(np.zeros(size), np.ones(size), np.zeros(size), np.ones(width), bool(known.any() or len(figures)))
    least = _LEAST_SHARE * figures.mean()
    usual = prior[estimated].mean() if estimated.any() else figures.mean()
    start = np.log(np.where(estimated, prior, usual).clip(least))
    free = np.where(counts, np.bincount(owner, paid, size) == 0, prior == 0)
    owner, task, paid = (each[~free[owner]] for each in (owner, task, paid))
    counts, logs = np.where(free, 0, counts), np.log(paid.clip(least / 10)) - start[owner]

    columns = np.column_stack([np.full(size, 3.0), search.features.values])
    trust = counts / (counts * _OWN + _NOISE)
    solver = np.linalg.inv((columns.T * trust) @ columns + np.eye(columns.shape[1]) / _VALUE)
    of_task, task_counts = np.zeros(width), np.bincount(task, minlength=width)
    for _ in range(_ROUNDS):
        means = np.bincount(owner, logs - of_task[task], size) / counts.clip(1)
        shared = columns @ (solver @ (columns.T @ (trust * means)))
        level = shared + _OWN * trust * (means - shared)
        of_task = np.bincount(task, logs - level[owner], width) / (task_counts + _NOISE / _TASK)
    # A task that is little known may be a very dear one, as far as costs vary at all.
    varied = min(1.0, float(np.var(logs - level[owner])) / (_TASK + _NOISE)) if len(paid) else 0.0
    multiple = np.exp(of_task + 0.5 * varied / (task_counts / _NOISE + 1 / _TASK))
    multiple /= multiple.mean()
    price = np.exp(start + level)
    if len(paid):
        # A mean of logarithms is below the mean. Each configuration's own dollars correct that, as they add up.
        ratio = paid / (price[owner] * multiple[task])
        price *= (np.bincount(owner, ratio, size) + 3 * ratio.mean()) / (counts + 3)
    noise = float(np.var(logs - level[owner] - of_task[task])) if len(paid) > size + width else _NOISE
    error = (counts / max(noise, 1e-6) + 1 / _OWN) ** -0.5
    return Costs(np.where(free, 0, price), np.where(free, least, price.clip(least)), error, multiple, True)
