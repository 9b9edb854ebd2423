"""What the search is given, and the rounds that it gives back. Configurations and tasks are named by position."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from agentlab_pipeline.analysis.additive_model import Floats, Integers
from agentlab_pipeline.analysis.search.features import Features, features_of

# survey: chosen without looking at any score. narrow: chosen to tell the leaders apart. measure: to check the top two.
Purpose = Literal["survey", "narrow", "measure"]
# exhausted: no trial that could change the answer is left to run.
Stop = Literal["sure", "spent", "exhausted"]

_KEPT_BACK = 0.25


class Slot(NamedTuple):
    configuration: int
    task: int
    # From 0.
    repeat: int


class Trial(NamedTuple):
    configuration: int
    task: int
    repeat: int
    # Higher is better. None while it is in flight.
    score: float | None = None
    # None where it is unknown.
    cost: float | None = None
    # None if this search did not choose it.
    purpose: Purpose | None = None


@dataclass(frozen=True, eq=False)
class Search:
    """The question. Build it once and keep it, since it caches what it derives."""

    # Each one's value on every axis.
    configurations: Sequence[Mapping[str, str]]
    tasks: Sequence[str]
    # The most trials of a pair: one number, or one by configuration and task, which is 0 where there is no such pair.
    repeats: int | Integers = 1
    # None seeks the best. A margin seeks the cheapest whose score is within it of the best.
    cheapest_within: float | None = None
    # By configuration, what a trial is expected to cost before any has run. None where that is unknown.
    expected_costs: Sequence[float | None] | None = None
    seed: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.configurations), len(self.tasks)

    @cached_property
    def most(self) -> Integers:
        return np.broadcast_to(np.asarray(self.repeats, np.intp), self.shape)

    @cached_property
    def free(self) -> Integers:
        """As `most`, less the slots kept for checking the winner: the last repeats, and the last tasks in the order."""
        place = (np.argsort(self.task_order) + 0.5) / self.shape[1]
        return np.asarray(self.most - (self.most * _KEPT_BACK + place).astype(np.intp))

    @cached_property
    def features(self) -> Features:
        return features_of(self.configurations)

    @cached_property
    def task_order(self) -> Integers:
        return self._shuffled(self.tasks)

    @cached_property
    def configuration_order(self) -> Integers:
        return self._shuffled([repr(sorted(labels.items())) for labels in self.configurations])

    @cached_property
    def prior_costs(self) -> Floats:
        return np.array(self.expected_costs or [None] * self.shape[0], np.float64)

    def _shuffled(self, names: Sequence[str]) -> Integers:
        """By a hash of each name, so that adding one leaves the others in their order."""
        keys = [hashlib.sha256(f"{self.seed} {name}".encode(errors="replace")).digest() for name in names]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)


@dataclass(frozen=True)
class Progress:
    """What has happened so far. The order of the trials does not matter."""

    # Those that are finished, and those in flight.
    trials: Sequence[Trial] = ()
    # What cannot be run, such as a trial that failed for good.
    blocked: Sequence[Slot] = ()
    # In dollars. Infinite where there is no limit.
    allowance: float = math.inf
    # Of the allowance. The search itself sets aside what it expects the trials in flight to cost.
    left: float = math.inf


class Choice(NamedTuple):
    configuration: int
    task: int
    repeat: int
    purpose: Purpose
    reason: str
    expected_cost: float


@dataclass(frozen=True)
class Round:
    """With neither trials nor a stop, ask again when a trial in flight has ended."""

    trials: Sequence[Choice] = ()
    # Never while a trial is in flight.
    stop: Stop | None = None
    # Why it stops or waits, as a sentence.
    reason: str = ""
