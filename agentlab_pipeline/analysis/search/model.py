"""A Bayesian item-response model: a result follows from the configuration's ability plus the task's ease.

An ability is the sum of effects of its axis values, of their pairs, of its price, and of its own. The posterior is
approximated by a normal distribution, and the variance of each kind of effect is learnt from the trials.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri
from scipy.special import expit

from agentlab_pipeline.analysis.additive_model import Floats, Integers
from agentlab_pipeline.analysis.search.costs import Costs
from agentlab_pipeline.analysis.search.evidence import Evidence

_ITERATIONS = 8
# Priors in logits: the variance of abilities, and of tasks' ease.
_ABILITY, _EASE = 1.0, 9.0
# The shares of the abilities' variance that axis values and their pairs start with.
_BY_VALUES, _BY_PAIRS = 0.45, 0.1
# Dearer configurations tend to be better: logits for a price e times as high, and that slope's variance.
_PRICE_SLOPE, _PRICE_VARIANCE = 0.05, 0.02
# How many effects a prior variance counts as.
_PRIOR_WEIGHT = 3
# A sceptical fit expects this share of the differences between configurations, and holds to that with this weight.
_SCEPTICAL_SHARE, _SCEPTICAL_WEIGHT = 0.02, 0.5
# The correlation between repeats of a pair, beyond ability and ease.
_ALIKE = 0.5
# A logit, in standard deviations of a graded score.
_LOGIT = 0.35


class Link(NamedTuple):
    """From ability plus ease to a score: logistic for passes and fails, and a straight line for graded scores."""

    logistic: bool
    centre: float = 0.0
    unit: float = 1.0
    # Of a graded score, in logits squared.
    noise: float = 1.0

    def mean(self, level: Floats, variance: Floats) -> Floats:
        if self.logistic:
            return np.asarray(expit(level / np.sqrt(1 + np.pi / 8 * variance)))
        return self.centre + self.unit * level

    def information(self, mean: Floats, variance: Floats) -> Floats:
        """What one trial tells about the level."""
        if self.logistic:
            return np.asarray(mean * (1 - mean) / np.sqrt(1 + np.pi / 8 * variance) + 1e-6)
        return np.full(mean.shape, 1 / self.noise)


class Normal(NamedTuple):
    """Is `mean`, plus `loadings` times standard normals that abilities and eases share, plus noise of its own."""

    mean: Floats
    loadings: Floats
    own: Floats


class Cells(NamedTuple):
    """The pairs that have a result."""

    configuration: Integers
    task: Integers
    trials: Floats
    mean: Floats


@dataclass(frozen=True)
class Model:
    link: Link
    ability: Normal
    ease: Normal
    cells: Cells
    # Whether every score is from 0 to 1.
    bounded: bool
    # See _ALIKE. With one task, what a pair has of its own is ability.
    alike: float


def worth(count: Floats | Integers, alike: float) -> Floats:
    """How many independent trials these repeats of a pair are worth."""
    return np.asarray(count / (1 + (count - 1) * alike))


def fit(evidence: Evidence, costs: Costs, *, sceptical: bool = False) -> Model:
    """Some trial must be in use. A sceptical fit is for reporting a winner: it takes more of a lead for luck."""
    (size, width), scores = evidence.search.shape, evidence.score[evidence.used]
    places, cell = np.unique((evidence.configuration * width + evidence.task)[evidence.used], return_inverse=True)
    count = np.bincount(cell).astype(np.float64)
    cells = Cells(places // width, places % width, count, np.bincount(cell, scores) / count)
    bounded = bool(scores.min() >= 0 and scores.max() <= 1)
    link, alike = _link(scores, bounded), _ALIKE if width > 1 else 0.0
    seen, row = np.unique(cells.configuration, return_inverse=True)
    met, column = np.unique(cells.task, return_inverse=True)
    log_price = np.log(costs.weight) - np.log(costs.weight).mean()
    columns, kind, prior = _effects(evidence, log_price)
    kind = np.concatenate([kind, np.full(len(seen), len(prior) - 2), np.full(len(met), len(prior) - 1)])
    offset, features, weight = _PRICE_SLOPE * log_price, columns[seen], worth(count, alike)
    within = float(((scores - cells.mean[cell]) ** 2).sum()) / link.unit**2 if width == 1 else 0.0

    variances, level, doubt = prior.copy(), np.zeros(len(count)), np.zeros(len(count))
    weights = np.full(len(prior), float(_PRIOR_WEIGHT))
    if sceptical:
        prior[2:-1] *= _SCEPTICAL_SHARE
        weights[2:-1] = _SCEPTICAL_WEIGHT
    table, split = np.zeros((2, len(seen), len(met))), [columns.shape[1], columns.shape[1] + len(seen)]
    for _ in range(3 * _ITERATIONS if sceptical else _ITERATIONS):
        expected = link.mean(level + offset[cells.configuration], doubt)
        information = link.information(expected, doubt)
        step = (cells.mean - expected) / (information if link.logistic else link.unit)
        table[:, row, column] = weight * information, weight * information * (level + step)
        own_variance, ease_variance = variances[-2:]
        effects = _solve(features, table[0], table[1], 1 / variances[kind])
        shared, own, ease = np.split(effects.mean, split)
        level = (features @ shared + own)[row] + ease[column]
        doubt = (1 / (table[0].sum(axis=0) + 1 / ease_variance))[column]
        # MacKay's update: each effect counts as far as the trials, and not its prior, have set it.
        learnt = 1 - (np.einsum("ij,ij->i", effects.loadings, effects.loadings) + effects.own) / variances[kind]
        squares, counted = (np.bincount(kind, each, len(prior)) for each in (effects.mean**2, learnt))
        variances[2:] = ((squares + weights * prior) / (counted + weights))[2:]
        if not link.logistic:
            missed = (cells.mean - link.mean(level + offset[cells.configuration], doubt)) / link.unit
            freedom = (len(scores) if width == 1 else len(count)) - learnt.sum()
            link = link._replace(noise=(weight @ missed**2 + within + _LOGIT**-2) / (freedom + 1))

    of_shared, of_own, of_ease = (Normal(*part) for part in zip(*(np.split(a, split) for a in effects), strict=True))
    own_part = _widened(of_own, seen, size, own_variance)
    ability = Normal(
        offset + columns @ of_shared.mean + own_part.mean,
        columns @ of_shared.loadings + own_part.loadings,
        own_part.own,
    )
    return Model(link, ability, _widened(of_ease, met, width, ease_variance), cells, bounded, alike)


def _link(scores: Floats, bounded: bool) -> Link:
    centre = float(scores.mean())
    if bounded and scores.var() >= 0.6 * centre * (1 - centre):
        return Link(logistic=True)
    spread = float(scores.std())
    return Link(False, centre, _LOGIT * (spread if spread > 1e-9 * abs(centre) else abs(centre) or 1.0), _LOGIT**-2 / 2)


def _effects(evidence: Evidence, log_price: Floats) -> tuple[Floats, Integers, Floats]:
    """The shared effects' columns, the kind of each, and each kind's prior variance.

    The kinds are the overall level, the price, each axis, the pairs, a configuration's own effect and a task's ease.
    """
    features, one_task = evidence.search.features, evidence.search.shape[1] == 1
    n_axes, n_pairs = features.n_axes, features.pairs[0].sum()
    # With one task, all the spread that is not noise is between configurations.
    total = _ABILITY * (4 if one_task else 1)
    own = 1 - _BY_VALUES * bool(n_axes) - _BY_PAIRS * bool(n_pairs)
    shares = [*[_BY_VALUES / max(n_axes, 1)] * n_axes, _BY_PAIRS / max(n_pairs, 1), own]
    prior = np.array([9.0, _PRICE_VARIANCE, *(total * share for share in shares), 1e-6 if one_task else _EASE])
    kind = np.concatenate([[0, 1], 2 + features.axis, np.full(features.pairs.shape[1], 2 + n_axes)])
    return np.column_stack([np.ones(len(log_price)), log_price, features.values, features.pairs]), kind, prior


def _solve(features: Floats, weights: Floats, totals: Floats, precision: Floats) -> Normal:
    """Weighted ridge regression on shared effects, rows and columns, which it returns in that order.

    Rows meet no other rows, nor columns other columns, so the longer side is eliminated before anything is inverted.
    """
    (size, width), shared = weights.shape, features.shape[1]
    by_row, by_column = weights.sum(axis=1), weights.sum(axis=0)
    target = np.concatenate([totals.sum(axis=1) @ features, totals.sum(axis=1), totals.sum(axis=0)])
    diagonal = precision + np.concatenate([np.zeros(shared), by_row, by_column])
    with_rows, with_columns = features.T * by_row, features.T @ weights
    is_long = np.repeat([False, size > width, size <= width], [shared, size, width])
    if size > width:
        with_short, cross = with_columns, np.vstack([with_rows, weights.T])
    else:
        with_short, cross = with_rows, np.vstack([with_columns, weights])
    dense = np.diag(diagonal[~is_long])
    dense[:shared, :shared] += with_rows @ features
    dense[:shared, shared:], dense[shared:, :shared] = with_short, with_short.T
    scaled = cross / diagonal[is_long]
    root = dtrtri(dpotrf(dense - scaled @ cross.T)[0])[0]
    loadings = np.empty((len(diagonal), len(root)))
    loadings[~is_long], loadings[is_long] = root, -scaled.T @ root
    own = is_long / diagonal
    return Normal(loadings @ (target @ loadings) + own * target, loadings, own)


def _widened(known: Normal, positions: Integers, size: int, variance: float) -> Normal:
    """With the prior for those that have no trial."""
    whole = Normal(np.zeros(size), np.zeros((size, known.loadings.shape[1])), np.full(size, variance))
    for part, values in zip(whole, known, strict=True):
        part[positions] = values
    return whole
