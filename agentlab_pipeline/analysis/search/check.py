"""The winner's score and lead, measured so that its having won does not flatter them.

Every configuration's slots stand in one random order, which begins with the quarter that the search keeps back. A
sample is the results in that order up to the first that is lacking, so it is random whichever tasks were favoured.
Usually no result in it has helped to choose the two finalists, so the interval need only allow for either's winning.
Otherwise it allows for every configuration that could have won, and for each doubling of the sample at which the
search could have stopped.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from agentlab_pipeline.analysis.additive_model import Flags, Floats, Integers
from agentlab_pipeline.analysis.inference import CONFIDENCE
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.records import Slot

_TAIL = (1 - CONFIDENCE) / 2


class Estimate(NamedTuple):
    # The mean of the check if it is `held_out`. Otherwise the model's, pulled back towards the other configurations.
    value: float
    # A 95% interval that holds however the winner was chosen. None where there are too few trials.
    low: float | None
    high: float | None
    # The tasks that the interval rests on or, where there is one task, the repeats.
    n: int
    # Whether it comes only from trials that did not help to choose the winner.
    held_out: bool = False


class Check:
    """The slots of the winner, or of a rival beside it, in their order. Each array has an entry per slot."""

    def __init__(self, evidence: Evidence, configuration: int, leader: int, *, final: bool = False) -> None:
        """`leader` is the pick before the check. In a `final`, the check also decides between the two."""
        self.final = final
        self.evidence, self.configuration, search = evidence, configuration, evidence.search
        most, order = search.most[configuration], search.task_order[::-1]
        depth, place = np.nonzero(np.arange(most.max(initial=0))[:, None] < most[order])
        task, repeat = order[place], most[order[place]] - 1 - depth
        kept = (repeat >= search.free[configuration, task]) | evidence.released[[configuration, leader]].any()
        table = np.full((search.shape[1], most.max(initial=0)), -1)
        own = np.flatnonzero((evidence.configuration == configuration) & (evidence.repeat < most[evidence.task]))
        table[evidence.task[own], evidence.repeat[own]] = own
        for slot in evidence.progress.blocked:
            if slot.configuration == configuration:
                kept &= (task != slot.task) | (repeat != slot.repeat)
        self.task: Integers = task[kept]
        self.repeat: Integers = repeat[kept]
        self.depth: Integers = depth[kept]
        # Its position in the evidence, or -1.
        self._trial: Integers = table[self.task, self.repeat]

    def lacking(self) -> list[tuple[int, Slot]]:
        """Each with its place in the order."""
        places = np.flatnonzero(self._trial < 0).tolist()
        return [(at, Slot(self.configuration, int(self.task[at]), int(self.repeat[at]))) for at in places]

    @property
    def fresh(self) -> bool:
        """Whether no result in the sample helped to choose the finalists."""
        return not self.evidence.used[self._trial[self._in_sample]].any()

    @property
    def sample(self) -> Floats:
        """By task or, with one task, by repeat. NaN outside the sample."""
        search, within = self.evidence.search, self._in_sample
        unit, size = (self.task, search.shape[1]) if search.shape[1] > 1 else (self.depth, int(search.most.max()))
        counts = np.bincount(unit[within], minlength=size)
        totals = np.bincount(unit[within], self.evidence.score[self._trial[within]], size)
        return np.asarray(totals / np.where(counts, counts, np.nan))

    @property
    def _in_sample(self) -> Flags:
        return np.logical_and.accumulate((self._trial >= 0) & self.evidence.finished[self._trial])


def score_of(winner: Check, modelled: float, bounded: bool) -> Estimate:
    ways = 1 + winner.final if winner.fresh else int((winner.evidence.n_used > 0).sum())
    return _estimate(winner.sample, winner.fresh, winner.final, (ways, 1), modelled, (0, 1) if bounded else None)


def lead_of(winner: Check, rival: Check, modelled: float, bounded: bool) -> Estimate:
    fresh, limits = winner.fresh and rival.fresh, (-1, 1) if bounded else None
    # Two finalists have one difference, whichever wins, so a final needs no wider interval.
    # The rival was chosen for its good results too, which can hide a lead as the winner's can make one.
    ways = 1 if fresh else int((winner.evidence.n_used > 0).sum())
    return _estimate(winner.sample - rival.sample, fresh, winner.final, (ways, ways), modelled, limits)


def _estimate(
    sample: Floats, fresh: bool, final: bool, ways: tuple[int, int], modelled: float, limits: tuple[int, int] | None
) -> Estimate:
    """`ways`: how many samples could have been reported for being high, and how many for being low."""
    sample = sample[~np.isnan(sample)]
    if (size := len(sample)) < 2:
        return Estimate(modelled, None, None, size)
    mean, tails = float(sample.mean()), _TAIL / np.array(ways) / [1 if fresh else math.log2(size), 1]
    held_out = fresh and not final
    value = mean if held_out else modelled
    if limits:
        low, high = limits[0] + np.ptp(limits) * _exact((sample - limits[0]) / np.ptp(limits), tails)
    elif np.ptp(sample):
        low, high = mean + stdtrit(size - 1, tails) * [1, -1] * sample.std(ddof=1) / math.sqrt(size)
    else:
        return Estimate(value, None, None, size, held_out)
    return Estimate(float(np.clip(value, low, high)), float(low), float(high), size, held_out)


def _exact(sample: Floats, tails: Floats) -> Floats:
    """Clopper and Pearson's interval, for as many passes and fails as would have this variance.

    A few like scores do not show that there are no others, so the variance counts further trials that pass or fail.
    """
    size, mean = len(sample), float(sample.mean())
    widest, further = mean * (1 - mean), -math.log(tails.min()) / 2
    trials = size * max(1, widest * size / (size * float(sample.var()) + further * widest)) if widest > 0 else size
    low = betaincinv(trials * mean, trials * (1 - mean) + 1, tails[0]) if mean > 0 else 0
    high = betaincinv(trials * mean + 1, trials * (1 - mean), 1 - tails[1]) if mean < 1 else 1
    return np.array([low, high])
