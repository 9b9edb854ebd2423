"""The trials so far as arrays, and the slots that are still open."""

from functools import cached_property

import numpy as np

from agentlab_pipeline.analysis.additive_model import Flags, Floats, Integers
from agentlab_pipeline.analysis.search.records import Progress, Search, Slot

# Of a configuration's free slots. One that has used this share needs the slots that were kept back too.
_RELEASED_AT = 0.75


class Evidence:
    """Each array has an entry per trial, in an order that does not depend on the order given."""

    def __init__(self, search: Search, progress: Progress, *, with_checks: bool = False) -> None:
        self.search, self.progress = search, progress
        columns = list(zip(*progress.trials, strict=True)) or [()] * 6
        slots = np.array(columns[:3], np.intp)
        order = np.lexsort(slots[::-1])
        self.configuration: Integers = slots[0, order]
        self.task: Integers = slots[1, order]
        self.repeat: Integers = slots[2, order]
        self.score: Floats = np.array(columns[3], np.float64)[order]
        self.cost: Floats = np.array(columns[4], np.float64)[order]
        self.purpose = np.array(columns[5], object)[order]
        self.finished = np.isfinite(self.score)
        checks, size = self.purpose == "measure", search.shape[0]
        blocked = [slot.configuration for slot in progress.blocked if slot.repeat < search.free[slot[:2]]]
        counted = ~checks | (self.repeat < search.free[self.configuration, self.task])
        gone = np.bincount([*self.configuration[counted].tolist(), *blocked], minlength=size)
        # By configuration: whether the search may use all of its slots and results.
        self.released: Flags = gone >= _RELEASED_AT * search.free.sum(axis=1)
        # What the model is fitted to. The finalists are chosen without the checks.
        self.used: Flags = self.finished & (with_checks | ~checks | self.released[self.configuration])
        self.n_used: Integers = np.bincount(self.configuration[self.used], minlength=size)

    @cached_property
    def taken(self) -> set[tuple[int, int, int]]:
        """Finished, in flight or blocked."""
        return {trial[:3] for trial in self.progress.trials}.union(self.progress.blocked)

    @cached_property
    def open(self) -> Integers:
        """By configuration and task: how many more trials can be run."""
        return self._left_of(self.search.most)

    @cached_property
    def open_to_narrow(self) -> Integers:
        return self._left_of(np.where(self.released[:, None], self.search.most, self.search.free))

    def _left_of(self, most: Integers) -> Integers:
        slots = np.array([self.configuration, self.task, self.repeat])
        if self.progress.blocked:
            slots = np.array(list(self.taken), np.intp).T
        configuration, task, repeat = slots
        return most - self._count(configuration, task, repeat < most[configuration, task])

    @cached_property
    def counts(self) -> Integers:
        """By configuration and task: the trials that are finished or in flight."""
        return self._count(self.configuration, self.task, np.ones(len(self.task), bool))

    def open_slots(self, configuration: int, task: int) -> list[Slot]:
        slots = (Slot(configuration, task, repeat) for repeat in range(self.search.most[configuration, task]))
        return [slot for slot in slots if slot not in self.taken]

    def _count(self, configuration: Integers, task: Integers, chosen: np.ndarray) -> Integers:
        size, width = self.search.shape
        return np.bincount((configuration * width + task)[chosen], minlength=size * width).reshape(size, width)
