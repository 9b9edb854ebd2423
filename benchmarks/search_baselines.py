"""What the search is set against. Each pairs by task, and buys rows under the same rule as the search."""

import math
from typing import NamedTuple

import numpy as np

from agentlab_pipeline.analysis.search.replay import Purchases, Table


class Pick(NamedTuple):
    winner: int
    # Of its own trials.
    scores: np.ndarray
    spent: float


class _Race:
    """Runs the survivors on the same tasks, in a random order, and then on their next repeats."""

    def __init__(self, table: Table, budget: float, seed: int) -> None:
        self.table, self.purchases, self.chance = table, Purchases(table, budget, seed), np.random.default_rng(seed)
        order = self.chance.permutation(len(table.tasks)).tolist()
        self.steps = [(task, repeat) for repeat in range(table.repeats.max()) for task in order]
        self.scores = np.full((len(self.steps), len(table.configurations)), np.nan)
        self.done = 0

    def run(self, survivors: np.ndarray, until: float) -> None:
        """At least one step, and then to the step that ends nearest to this much spent."""
        began, steps = self.purchases.spent, 0
        while self.done < len(self.steps) and not self.purchases.ended:
            if steps and self.purchases.spent + (self.purchases.spent - began) / steps / 2 > until:
                return
            task, repeat = self.steps[self.done]
            for each in self.chance.permutation(survivors).tolist():
                if repeat < self.table.repeats[each, task] and (trial := self.purchases.buy(each, task, repeat)):
                    self.scores[self.done, each] = trial.score
            self.done, steps = self.done + 1, steps + 1

    def ranked(self, survivors: np.ndarray) -> np.ndarray:
        """By all their results so far, each against its task's mean, so that a missing row favours no one."""
        scores = self.scores[: self.done, survivors]
        met = ~np.isnan(scores)
        centred = scores - np.nansum(scores, axis=1, keepdims=True) / met.sum(axis=1, keepdims=True).clip(1)
        means = np.where(met.any(axis=0), np.nansum(centred, axis=0) / met.sum(axis=0).clip(1), -np.inf)
        return survivors[np.lexsort((self.chance.random(len(survivors)), -means.round(12)))]

    def pick(self, survivors: np.ndarray) -> Pick:
        winner = int(self.ranked(survivors)[0])
        return Pick(winner, self.scores[~np.isnan(self.scores[:, winner]), winner], self.purchases.spent)


def equal_shares(table: Table, budget: float, seed: int) -> Pick:
    race, everyone = _Race(table, budget, seed), np.arange(len(table.configurations))
    race.run(everyone, math.inf)
    return race.pick(everyone)


def halving(table: Table, budget: float, seed: int) -> Pick:
    """Each round gets an equal part of the money left, and the better half go on with their results."""
    race, survivors = _Race(table, budget, seed), np.arange(len(table.configurations))
    for rounds in range(math.ceil(math.log2(len(survivors))), 0, -1):
        spent = race.purchases.spent
        race.run(survivors, spent + (budget - spent) / rounds if rounds > 1 else math.inf)
        survivors = race.ranked(survivors)[: math.ceil(len(survivors) / 2)]
    return race.pick(survivors)
