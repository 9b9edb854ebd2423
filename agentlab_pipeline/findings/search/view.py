"""A grid's stored trials and decisions, as the search is given them."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from agentlab_pipeline.analysis.search.records import Progress, Purpose, Search, Slot, Trial
from agentlab_pipeline.findings.comparable import comparable
from agentlab_pipeline.findings.default_score import shared_metric, task_metric, with_partial_rewards
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.search_rounds import DAMAGED

# A cell's id and a repeat's number.
Key = tuple[str, int]

_SEARCHES: dict[str | None, Search] = {}
_MOST_KEPT = 4


def search_of(grid: RegisteredGrid) -> Search:
    """Kept between calls, since it caches what it derives."""
    space = grid.search
    assert space
    if (known := _SEARCHES.get(grid.search_stamp)) and known.expected_costs == (space.expected_costs or None):
        return known
    most = np.full((len(space.configurations), len(space.tasks)), grid.repeats, np.intp)
    for position, task in enumerate(space.tasks):
        most[list(space.exclusions[task.excluded]), position] = 0
    names = [task.name for task in space.tasks]
    search = Search(grid.configurations, names, most, space.cheapest_within, space.expected_costs or None, grid.seed)
    if len(_SEARCHES) >= _MOST_KEPT:
        _SEARCHES.clear()
    _SEARCHES[grid.search_stamp] = search
    return search


def chosen_by_score(grids: Iterable[RegisteredGrid]) -> set[Key]:
    """The trials that any of these searches chose after seeing scores."""
    trials = (trial for grid in grids for decided in grid.rounds for trial in decided.trials)
    return {(trial.cell_id, trial.repeat) for trial in trials if trial.purpose != "survey"}


@dataclass(frozen=True)
class Results:
    metric: str
    # Of the scored trials: the score and the cost. The score is None where the trial has none that can be compared.
    by_trial: dict[Key, tuple[float | None, float | None]]
    notes: list[str]


def results_of(scored: pl.DataFrame, cost: str) -> Results:
    """`scored` has the columns of `trials`."""
    tasks = [comparable(trials) for trials in with_partial_rewards(scored).partition_by("task")]
    metric = shared_metric(task_metric(trials)[0] for trials, _ in tasks)
    by_trial = {
        (cell_id, repeat): (None if score is None else float(score), usd)
        for trials, _ in tasks
        for cell_id, repeat, score, usd in zip(
            *(trials[name] for name in ("cell_id", "repeat", metric, cost)), strict=True
        )
    }
    return Results(metric, by_trial, list(dict.fromkeys(note for _, notes in tasks for note in notes)))


class SearchView:
    def __init__(self, grid: RegisteredGrid, by_score: Container[Key]) -> None:
        """`by_score`: the trials that any search in the home chose after seeing scores."""
        self.grid, self.search, self._by_score = grid, search_of(grid), by_score
        assert grid.search
        self._positions = {row: position for position, row in enumerate(grid.search.configurations)}
        own = [(decided.seed, trial) for decided in grid.rounds for trial in decided.trials]
        own = [
            (seed, trial)
            for seed, trial in own
            if trial.cell_id in grid.members and trial.repeat in grid.repeat_numbers
        ]
        # The epoch that each trial was last chosen for, from the earliest choice.
        self.chosen = {(trial.cell_id, trial.repeat): trial.epoch for _, trial in own}
        # Another seed has another survey, and keeps other slots back.
        self._purposes = {(trial.cell_id, trial.repeat): trial.purpose for seed, trial in own if seed == grid.seed}
        self._lost_a_round = any(decided.stamp == DAMAGED for decided in grid.rounds)

    def purpose_of(self, key: Key) -> Purpose | None:
        return self._purposes.get(key) or ("narrow" if self._lost_a_round or key in self._by_score else None)

    def slots_of(self, key: Key) -> Iterator[Slot]:
        """More than one where the task gives two configurations the same cell, and the search has chosen both."""
        cell_id, repeat = key
        task, number = self.grid.members[cell_id].task_source, repeat - self.grid.first_repeat
        if (first := self.position_of(self.grid.labels_of(cell_id))) is not None:
            yield Slot(first, task, number)
        yield from (Slot(twin, task, number) for twin in sorted(self._chosen_for.get(key, set()) - {first}))

    def position_of(self, labels: dict[str, str]) -> int | None:
        return self._positions.get(tuple(labels.get(axis, "") for axis in self.grid.axes))

    @cached_property
    def _chosen_for(self) -> dict[Key, set[int]]:
        found: dict[Key, set[int]] = {}
        rounds = (decided for decided in self.grid.rounds if decided.stamp == self.grid.search_stamp)
        for trial in (trial for decided in rounds for trial in decided.trials):
            if (position := self.position_of(trial.configuration)) is not None:
                found.setdefault((trial.cell_id, trial.repeat), set()).add(position)
        return found

    def progress(self, results: Results, in_flight: Iterable[Key], given_up: Iterable[Key]) -> Progress:
        outcomes = dict.fromkeys(given_up, (None, None)) | results.by_trial
        awaited = set(in_flight)
        trials = [Trial(*slot, purpose=self.purpose_of(key)) for key in awaited for slot in self.slots_of(key)]
        blocked: list[Slot] = []
        for key, (score, cost) in outcomes.items():
            if key in awaited:
                continue
            if score is None:
                blocked += self.slots_of(key)
            else:
                trials += (Trial(*slot, score, cost, self.purpose_of(key)) for slot in self.slots_of(key))
        return Progress(trials, blocked)
