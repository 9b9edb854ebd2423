"""The winner's intervals, which hold however it and its tasks were chosen, and the trials that they need.

They use a configuration's results on the tasks in the seed's order, up to the first that it lacks. Those are a random
sample whichever tasks the search favoured. The lower end then allows for every configuration that could have won, and
for each doubling of the sample at which the search could have stopped.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

from agentlab_pipeline.analysis.additive_model import Floats
from agentlab_pipeline.analysis.inference import CONFIDENCE
from agentlab_pipeline.analysis.search.costs import Costs
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.records import Choice

# The most of the allowance that is kept for these intervals.
MEASURING_SHARE = 0.1
_TAIL = (1 - CONFIDENCE) / 2
_REASON = "The interval of the winner's score and lead needs the tasks that the search passed over."


class Interval(NamedTuple):
    # None where there are too few trials.
    low: float | None
    high: float | None
    # The tasks that it rests on or, where there is one task, the repeats.
    n: int


def score_interval(evidence: Evidence, winner: int, bounded: bool) -> Interval:
    sample = _sample(evidence, winner)
    return _interval(sample[~np.isnan(sample)], int((evidence.n_finished > 0).sum()), 1, bounded)


def lead_interval(evidence: Evidence, winner: int, rival: int, bounded: bool) -> Interval:
    gaps = _sample(evidence, winner) - _sample(evidence, rival)
    gaps, tried = gaps[~np.isnan(gaps)], int((evidence.n_finished > 0).sum())
    # The rival was chosen for its good results too, which can hide a lead as the winner's can make one.
    low, high, size = _interval((gaps + 1) / 2 if bounded else gaps, tried - 1, tried - 1, bounded)
    if low is None or high is None or not bounded:
        return Interval(low, high, size)
    return Interval(2 * low - 1, 2 * high - 1, size)


def measuring(evidence: Evidence, costs: Costs, winner: int, rival: int | None) -> list[Choice]:
    """Fills the gaps in the winner's sample up to the last task that it has met, and then those in the rival's.

    The rival changes as its results come in, so it gets none once these trials have had their share.
    """
    order = evidence.search.task_order
    order = order[: np.flatnonzero(evidence.counts[winner, order])[-1] + 1]
    weights = costs.weight[evidence.configuration]
    has_room = weights[evidence.purpose == "measure"].sum() < MEASURING_SHARE * weights.sum()
    return [
        Choice(*evidence.open_slots(owner, task)[0], "measure", _REASON, costs.of(owner, task))
        for owner in ([winner, rival] if rival is not None and has_room else [winner])
        for task in order[(evidence.counts[owner, order] == 0) & (evidence.open[owner, order] > 0)].tolist()
    ]


def _sample(evidence: Evidence, configuration: int) -> Floats:
    """By task in the seed's order or, with one task, by repeat. NaN outside the sample."""
    search, own = evidence.search, evidence.configuration == configuration
    depth = max(int(search.most.max()), int(evidence.repeat.max()) + 1)
    scores = np.full((depth, search.shape[1]), np.nan)
    scores[evidence.repeat[own], evidence.task[own]] = evidence.score[own]
    lacking = np.isnan(scores) & (np.arange(depth)[:, None] < search.most[configuration])
    for slot in evidence.progress.blocked:
        if slot.configuration == configuration and slot.repeat < depth:
            lacking[slot.repeat, slot.task] = False
    scores, lacking = scores[:, search.task_order], lacking[:, search.task_order]
    scores[lacking.cumsum().reshape(lacking.shape) > 0] = np.nan
    if search.shape[1] == 1:
        return scores[:, 0]
    counts = (~np.isnan(scores)).sum(axis=0)
    return np.asarray(np.nansum(scores, axis=0) / np.where(counts, counts, np.nan))


def _interval(sample: Floats, ways_up: int, ways_down: int, bounded: bool) -> Interval:
    """`ways_up` samples could have been reported for being high, and `ways_down` for being low."""
    if (size := len(sample)) < 2 or not (bounded or np.ptp(sample)):
        return Interval(0.0, 1.0, size) if bounded else Interval(None, None, size)
    tails = _TAIL / np.array([max(1, ways_up) * math.log2(size), max(1, ways_down)])
    mean, squares = float(sample.mean()), float(sample.var()) * size
    if not bounded:
        below, above = -stdtrit(size - 1, tails) * math.sqrt(squares / (size - 1) / size)
        return Interval(mean - float(below), mean + float(above), size)
    # Clopper and Pearson's, for as many passes and fails as would have this variance. A few like scores do not show
    # that there are no others, so the variance counts one more trial that is as far off as a pass or a fail.
    widest = mean * (1 - mean)
    trials = size * max(1, widest * size / (squares + widest)) if widest > 0 else size
    low = betaincinv(trials * mean, trials * (1 - mean) + 1, tails[0]) if mean > 0 else 0
    high = betaincinv(trials * mean + 1, trials * (1 - mean), 1 - tails[1]) if mean < 1 else 1
    return Interval(float(low), float(high), size)
