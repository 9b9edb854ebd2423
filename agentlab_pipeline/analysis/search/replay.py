"""The search, run against a finished table. It sees a row only once it has paid for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from agentlab_pipeline.analysis.additive_model import Floats, Integers
from agentlab_pipeline.analysis.search.records import Progress, Search, Stop, Trial
from agentlab_pipeline.analysis.search.rounds import next_round
from agentlab_pipeline.analysis.search.standing import Standing, standing_of
from agentlab_pipeline.analysis.suite.levels import levels_of
from agentlab_pipeline.analysis.suite.task_matrix import TaskMatrix

# A live search chooses whenever a worker is free. A replay is quicker in about this many rounds.
_ROUNDS = 30
_LEAST_ROUND = 4


@dataclass(frozen=True, eq=False)
class Table:
    configurations: list[dict[str, str]]
    tasks: list[str]
    # Each has an entry per row. A cost is NaN where it is unknown.
    configuration: Integers
    task: Integers
    score: Floats
    cost: Floats

    @cached_property
    def repeats(self) -> Integers:
        shape = len(self.configurations), len(self.tasks)
        return np.bincount(self.place, minlength=shape[0] * shape[1]).reshape(shape)

    @cached_property
    def place(self) -> Integers:
        return self.configuration * len(self.tasks) + self.task

    @cached_property
    def charge(self) -> Floats:
        """A row of unknown cost is charged its configuration's mean, or else the table's."""
        known, size = ~np.isnan(self.cost), len(self.configurations)
        counts = np.bincount(self.configuration[known], minlength=size)
        means = np.bincount(self.configuration[known], self.cost[known], size) / counts.clip(1)
        return np.where(known, self.cost, np.where(counts, means, self.cost[known].mean())[self.configuration])

    @cached_property
    def scores(self) -> Floats:
        """By configuration, from the whole table, as its leaderboard gives them."""
        size = len(self.configurations)
        return levels_of(TaskMatrix.of(self.task, self.configuration, self.score, size, bounded=self.bounded)).mean

    @property
    def bounded(self) -> bool:
        return bool(self.score.min() >= 0 and self.score.max() <= 1)

    @cached_property
    def prices(self) -> Floats:
        return np.asarray(np.bincount(self.configuration, self.charge) / np.bincount(self.configuration))

    def answer(self, cheapest_within: float | None) -> int:
        """What buying every row would have found."""
        near = self.scores >= self.scores.max() - (cheapest_within or 0) - 1e-12
        return int(np.lexsort((-self.scores, self.prices, ~near))[0])


class Purchases:
    """Sells a table's rows, each pair's in a random order. The first row that would pass the budget ends the sale."""

    def __init__(self, table: Table, budget: float, seed: int) -> None:
        self.table, self.budget, self.spent, self.ended = table, budget, 0.0, False
        self._rows = np.lexsort((np.random.default_rng(seed).random(len(table.place)), table.place))
        self._first = table.repeats.cumsum().reshape(table.repeats.shape) - table.repeats

    def buy(self, configuration: int, task: int, repeat: int) -> Trial | None:
        row = self._rows[self._first[configuration, task] + repeat]
        charge, cost = float(self.table.charge[row]), float(self.table.cost[row])
        self.ended |= self.spent + charge > self.budget
        if self.ended:
            return None
        self.spent += charge
        return Trial(configuration, task, repeat, float(self.table.score[row]), cost if cost == cost else None)


@dataclass(frozen=True)
class Replay:
    search: Search
    progress: Progress
    spent: float
    stop: Stop
    # None where the budget did not pay for the first trial.
    standing: Standing | None


def replay(table: Table, budget: float, seed: int, cheapest_within: float | None = None) -> Replay:
    search = Search(table.configurations, table.tasks, table.repeats, cheapest_within, seed=seed)
    purchases = Purchases(table, budget, seed)
    trials: list[Trial] = []
    stop: Stop | None = None
    while not stop:
        expected = min(len(table.score), budget * len(trials) / purchases.spent) if purchases.spent else len(trials)
        wanted = max(_LEAST_ROUND, min(len(trials), round(expected / _ROUNDS)))
        chosen = next_round(search, Progress(trials, (), budget, budget - purchases.spent), wanted)
        for choice in chosen.trials:
            if trial := purchases.buy(*choice[:3]):
                trials.append(trial._replace(purpose=choice.purpose))
        stop = "spent" if purchases.ended else chosen.stop
    progress = Progress(trials, (), budget, budget - purchases.spent)
    standing = standing_of(search, progress)
    return Replay(search, progress, purchases.spent, "sure" if standing and standing.sure else stop, standing)
