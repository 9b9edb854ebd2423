"""Draws of every configuration's expected score over the suite, and the pick that follows from them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from agentlab_pipeline.analysis.additive_model import Flags, Floats, Integers
from agentlab_pipeline.analysis.search.costs import Costs
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.model import fit, worth

SURE = 0.99
# Scores from 0 to 1 that are this close are as good as each other. For others it is in logits.
_CLOSE, _CLOSE_LOGITS = 0.005, 0.05
# So are prices within this share.
_CLOSE_PRICE = 0.05
# The chance of being within the margin that a cheaper configuration needs to be the pick.
_LIKELY = 0.7
# Fewer draws are made of a large grid, to keep a round quick.
_MOST_DRAWS, _FEWEST_DRAWS, _DRAWS_OF_ALL = 1000, 300, 100_000
_CURVE_POINTS = 33


class Ranking:
    """Some trial must be in use. With `finalists`, the pick and the runner-up are those two, in either order."""

    def __init__(
        self, evidence: Evidence, costs: Costs, *, sceptical: bool = False, finalists: Sequence[int] = ()
    ) -> None:
        self.evidence, self.costs, self.model = evidence, costs, fit(evidence, costs, sceptical=sceptical)
        self._sceptical = sceptical
        self._candidates: Flags = np.isin(range(len(costs.price)), finalists) if finalists else evidence.n_used > 0
        self.margin = evidence.search.cheapest_within
        self._chance = np.random.default_rng([evidence.search.seed % 2**64, int(evidence.used.sum())])
        self._n_draws = int(np.clip(_DRAWS_OF_ALL / len(costs.price), _FEWEST_DRAWS, _MOST_DRAWS)) // 2 * 2
        self.close = _CLOSE if self.model.bounded else _CLOSE_LOGITS * self.model.link.unit
        # By configuration and draw.
        self.draws = self._scores()
        self.score: Floats = self.draws.mean(axis=1)
        # One that has no result and can get none is no answer, whatever its axis values promise.
        self.eligible: Flags = (evidence.n_used > 0) | (evidence.open + evidence.counts).any(axis=1)
        self._contest = np.where(self.eligible[:, None], self.draws, -np.inf)
        self._best, self._top = self._contest.argmax(axis=0), self._contest.max(axis=0)

    @cached_property
    def order(self) -> Integers:
        """The pick, which has a result, and then the others from the likeliest to be the answer."""
        tried, price = self._candidates, self.costs.price
        pick = np.lexsort((price, -self.score.round(9), ~tried))[0]
        if self.margin is not None:
            within = self._within(self.margin + self.close / 2).mean(axis=1)
            likely = tried & (within >= min(_LIKELY, within[tried].max()))
            pick = np.lexsort((-self.score, price, ~likely))[0]
        return np.lexsort((-self.score, -self.chances, np.arange(len(price)) != pick))

    @property
    def pick(self) -> int:
        return int(self.order[0])

    @property
    def runner_up(self) -> int | None:
        """Of the others that have a result, the one with the highest score."""
        others = self.order[1:][self._candidates[self.order[1:]]]
        return int(others[self.score[others].argmax()]) if len(others) else None

    @cached_property
    def chances(self) -> Floats:
        """Of being the answer."""
        return np.bincount(self._answers, minlength=len(self.score)) / self._n_draws

    @cached_property
    def probability(self) -> float:
        """That the pick is the answer, or as good as it."""
        right = self._within((self.margin or 0) + self.close)[self.pick]
        if self.margin is not None:
            clearly = self._within(max(0, self.margin - self.close))
            cheapest = np.where(clearly, self._prices, np.inf).min(axis=0)
            right = right & (self._prices[self.pick] <= (1 + _CLOSE_PRICE) * cheapest)
        return float(right.mean())

    def doubts(self) -> tuple[Integers, Integers, Floats]:
        """The pairs of configurations whose difference could make the pick wrong, and how much rides on each."""
        size = len(self.score)
        if self.margin is None:
            # Half of the draws set their best against another draw's, or an early pick would get most of the trials.
            first, second = self._best, np.roll(self._best, 1)
            second[::2] = self.pick
            loss = self._top - self.draws[second, np.arange(self._n_draws)]
        else:
            first = self._best
            second = np.where(self._within(self.margin)[self.pick], self._answers, self.pick)
            loss = (self._answers != self.pick).astype(np.float64)
            second = np.where(first == second, self.pick, second)
        pairs, pair = np.unique(np.minimum(first, second) * size + np.maximum(first, second), return_inverse=True)
        stake = np.bincount(pair, loss)
        kept = (stake > 0) & (pairs // size != pairs % size)
        return pairs[kept] // size, pairs[kept] % size, stake[kept]

    def _within(self, margin: float) -> Flags:
        return np.asarray(self._contest >= self._top - margin)

    @cached_property
    def _prices(self) -> Floats:
        return self.costs.price[:, None] * np.exp(self.costs.error[:, None] * self._normals(len(self.score)))

    @cached_property
    def _answers(self) -> Integers:
        if self.margin is None:
            return np.asarray(self._best)
        prices = np.where(self._within(self.margin), self._prices, np.inf)
        return np.asarray(np.where(prices == prices.min(axis=0), self._contest, -np.inf).argmax(axis=0))

    def _normals(self, rows: int) -> Floats:
        """In opposite pairs, so that their mean adds no noise to a score."""
        half = self._chance.standard_normal((rows, self._n_draws // 2))
        return np.hstack([half, -half])

    def _scores(self) -> Floats:
        model, (size, width) = self.model, self.evidence.search.shape
        link, ability, ease, cells = model.link, model.ability, model.ease, model.cells
        # Only an ability plus an ease is ever measured, so the error that the eases share moves to the abilities.
        loadings = ability.loadings + ease.loadings.mean(axis=0)
        drawn = ability.mean[:, None] + loadings @ self._normals(loadings.shape[1])
        drawn += np.sqrt(ability.own)[:, None] * self._normals(size)
        drawn += np.sqrt(ease.own.sum()) / width * self._normals(1)
        points = np.linspace(drawn.min(), drawn.max(), _CURVE_POINTS)
        means = link.mean(points[:, None] + ease.mean, self.ease_variance)
        curve, usual = means.mean(axis=1), link.information(means, self.ease_variance).mean(axis=1)
        usual = np.interp(ability.mean, points, usual)
        # The variance of one trial's score around the model's.
        self.noise: Floats = usual if link.logistic else np.full(size, link.noise * link.unit**2)

        # Part of what the model missed in a pair is the pair's own, and would show again.
        lasting = 0.0 if self._sceptical else model.alike
        settled, variance = lasting * worth(cells.trials, lasting) / width, self.ease_variance[cells.task]
        expected = link.mean(ability.mean[cells.configuration] + ease.mean[cells.task], variance)
        missed = np.bincount(cells.configuration, settled * (cells.mean - expected), size)
        known = np.bincount(cells.configuration, settled * link.information(expected, variance), size) / usual
        known = known.clip(0, 1)[:, None]
        luck = self.noise[:, None] * (1 - known) * lasting / width
        scores = (1 - known) * _along(curve, points, drawn) + known * np.interp(ability.mean, points, curve)[:, None]
        scores += missed[:, None] + np.sqrt(luck) * self._normals(size)
        return np.asarray(scores.clip(0, 1) if model.bounded else scores)

    @cached_property
    def ease_variance(self) -> Floats:
        """By task, beside the error that all tasks with a trial share."""
        ease, met = self.model.ease, np.unique(self.model.cells.task)
        variance = ease.own.copy()
        variance[met] += ((ease.loadings[met] - ease.loadings[met].mean(axis=0)) ** 2).sum(axis=1)
        return variance


def _along(curve: Floats, points: Floats, at: Floats) -> Floats:
    """As `np.interp`, which is several times slower for not knowing that the points are evenly spaced."""
    place = (at - points[0]) / (points[1] - points[0])
    below = place.astype(np.intp)
    return np.asarray(curve[below] + np.diff(curve, append=curve[-1])[below] * (place - below))
