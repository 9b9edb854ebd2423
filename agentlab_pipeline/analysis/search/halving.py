"""Successive halving by the model's scores: a field that shrinks as the money goes, all on the same tasks."""

import math
from collections.abc import Iterator

import numpy as np

from agentlab_pipeline.analysis.search.narrowing import curiosity, reason_for
from agentlab_pipeline.analysis.search.ranking import Ranking
from agentlab_pipeline.analysis.search.records import Choice

# Of the whole grid's cost. With more, a schedule that goes by the money would keep plain losers for too long.
_MOST_SHARE = 0.25
# A larger field would use up the money on a few trials each.
_MOST_CONFIGURATIONS = 200
# In halvings: how far the field's size lags behind the money.
_LAG = 0.3
# A task that teaches less than this share of the mean, for its cost, waits for this many passes over the others.
_DULL, _DULL_PASSES = 0.6, 2


def suits_halving(ranking: Ranking) -> bool:
    search, allowance = ranking.evidence.search, ranking.evidence.progress.allowance
    size, width = search.shape
    whole = float(ranking.costs.price @ search.most.sum(axis=1))
    return ranking.margin is None and width > 1 and size <= _MOST_CONFIGURATIONS and 0 < allowance < _MOST_SHARE * whole


def halving(ranking: Ranking, wanted: int) -> Iterator[Choice]:
    """The field's earliest open slots. It is drawn anew each round, so one that was dropped can return and catch up."""
    evidence, model, costs = ranking.evidence, ranking.model, ranking.costs
    (size, width), order = evidence.search.shape, evidence.search.task_order
    gone = float(np.clip(1 - evidence.progress.left / evidence.progress.allowance, 0, 1))
    kept = max(2, round(size * 2 ** (_LAG - gone * math.ceil(math.log2(size)))))
    field = np.argsort(-(ranking.score + ranking.draws.std(axis=1)), kind="stable")
    field = field[evidence.open_to_narrow[field].any(axis=1)][:kept]
    if not len(field):
        return
    doubt = ranking.ease_variance
    expected = model.link.mean(model.ability.mean[field].mean() + model.ease.mean, doubt)
    value = model.link.information(expected, doubt) * curiosity(doubt) / costs.multiple
    passes = evidence.counts[field] + _DULL_PASSES * (value < _DULL * value.mean())
    turn = np.where(evidence.open_to_narrow[field] > 0, passes, np.inf)[:, order] * width + np.arange(width)
    for at in np.argsort(turn, axis=None, kind="stable")[: min(wanted, np.isfinite(turn).sum())].tolist():
        owner, task = int(field[at // width]), int(order[at % width])
        slot = evidence.open_slots(owner, task)[0]
        yield Choice(*slot, "narrow", reason_for(ranking, owner, task), costs.of(owner, task))
