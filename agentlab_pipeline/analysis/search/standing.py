"""Where a search stands: its pick, how sure that is, who is still in the running, and what would settle it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import ndtri

from agentlab_pipeline.analysis.additive_model import Flags, Floats
from agentlab_pipeline.analysis.inference import CONFIDENCE
from agentlab_pipeline.analysis.search.check import Check, Estimate, lead_of, score_of
from agentlab_pipeline.analysis.search.costs import costs_of
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.ranking import SURE, Ranking
from agentlab_pipeline.analysis.search.records import Progress, Search

State = Literal["leading", "running", "out"]


class Entry(NamedTuple):
    """The model's view of a configuration. One with no trial is judged by its axis values."""

    configuration: int
    state: State
    # Of being the answer.
    probability: float
    score: float
    # The middle 95% of the model's draws.
    low: float
    high: float
    # Of a trial on the mean task. None where no cost is known.
    cost: float | None
    n_trials: int
    spent: float


@dataclass(frozen=True)
class Standing:
    winner: int
    score: Estimate
    # The best of the others that have a result, and the winner's score minus its score.
    runner_up: int | None
    lead: Estimate | None
    # That the winner is the answer, or is within `close` of it.
    probability: float
    close: float
    sure: bool
    # Every configuration: the winner, then from the likeliest.
    entries: list[Entry]
    # Roughly what would make it sure, or run all that is left of those in the running. Zero once it is sure.
    trials_to_settle: int
    usd_to_settle: float

    @property
    def in_the_running(self) -> list[Entry]:
        """The winner too."""
        return [entry for entry in self.entries if entry.state != "out"]


def standing_of(search: Search, progress: Progress) -> Standing | None:
    """None until a trial is finished."""
    evidence = Evidence(search, progress)
    if not evidence.used.any():
        return None
    before = Ranking(evidence, costs_of(evidence))
    ranking = _after_the_final(before)
    winner, bounded, sure = ranking.pick, ranking.model.bounded, ranking.probability >= SURE
    rival, lead = ranking.runner_up, None
    check = Check(evidence, winner, before.pick, final=ranking is not before)
    modelled = Ranking(ranking.evidence, ranking.costs, sceptical=True).score.tolist()
    if rival is not None:
        lead = lead_of(check, Check(evidence, rival, before.pick), modelled[winner] - modelled[rival], bounded)
    running = _running(ranking, sure)
    trials = np.zeros(len(running)) if sure else _to_settle(ranking, running)
    return Standing(
        winner=winner,
        score=score_of(check, modelled[winner], bounded),
        runner_up=rival,
        lead=lead,
        probability=ranking.probability,
        close=ranking.close,
        sure=sure,
        entries=_entries(ranking, running),
        trials_to_settle=int(trials.sum()),
        usd_to_settle=float(trials @ ranking.costs.price),
    )


def _after_the_final(before: Ranking) -> Ranking:
    """Unless the pick was already sure, every trial decides between it and its nearest rival."""
    earlier = before.evidence
    if before.probability >= SURE or before.runner_up is None or (earlier.used == earlier.finished).all():
        return before
    evidence = Evidence(earlier.search, earlier.progress, with_checks=True)
    return Ranking(evidence, costs_of(evidence), finalists=(before.pick, before.runner_up))


def _running(ranking: Ranking, sure: bool) -> Flags:
    """The fewest that hold the answer as surely as the search asks."""
    chances = ranking.chances[ranking.order]
    running = np.zeros(len(chances), bool)
    running[ranking.order[: 1 if sure else max(2, int((chances.cumsum() < SURE).sum()) + 1)]] = True
    return running & ranking.eligible


def _to_settle(ranking: Ranking, running: Flags) -> Floats:
    """By configuration: the trials that would make its gap to the pick clear, if that gap is as it seems."""
    pick, gaps = ranking.pick, ranking.draws - ranking.draws[ranking.pick]
    distance = np.abs(gaps.mean(axis=1))
    if ranking.margin is not None:
        distance = np.abs(ranking.score.max() - ranking.margin - np.minimum(ranking.score, ranking.score[pick]))
    precision = (ndtri(SURE) / (distance + ranking.close)) ** 2 - 1 / gaps.var(axis=1).clip(1e-300)
    trials = np.where(running, (ranking.noise + ranking.noise[pick]) * precision.clip(0), 0)
    trials[pick] = trials.max()
    return np.asarray(np.minimum(np.ceil(trials).clip(running), ranking.evidence.open.sum(axis=1)))


def _entries(ranking: Ranking, running: Flags) -> list[Entry]:
    evidence, costs = ranking.evidence, ranking.costs
    low, high = np.quantile(ranking.draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2], axis=1)
    counts = np.bincount(evidence.configuration[evidence.finished], minlength=len(running))
    spent = np.bincount(evidence.configuration, np.nan_to_num(evidence.cost), len(running))
    return [
        Entry(
            each,
            "leading" if each == ranking.pick else "running" if running[each] else "out",
            float(ranking.chances[each]),
            float(ranking.score[each]),
            float(low[each]),
            float(high[each]),
            float(costs.price[each]) if costs.known else None,
            int(counts[each]),
            float(spent[each]),
        )
        for each in ranking.order.tolist()
    ]
