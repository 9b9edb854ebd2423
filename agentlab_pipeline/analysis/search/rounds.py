"""What to run next, or why to stop."""

import math
from collections.abc import Iterable
from itertools import islice

from agentlab_pipeline.analysis.search.check import Check
from agentlab_pipeline.analysis.search.costs import Costs, costs_of
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.halving import halving, suits_halving
from agentlab_pipeline.analysis.search.narrowing import narrowing
from agentlab_pipeline.analysis.search.ranking import SURE, Ranking
from agentlab_pipeline.analysis.search.records import Choice, Progress, Round, Search, Stop
from agentlab_pipeline.analysis.search.survey import survey

# Of the allowance, for the final between the pick and its nearest rival, which also measures the winner.
_CHECK_SHARE = 0.1
# Trials for each of the two, where money allows.
_LEAST_CHECK = 30
_CHECK_REASONS = (
    "It is the pick, and is checked on a random task.",
    "It is the pick's nearest rival, and is checked beside it.",
)
STOPS: dict[Stop, str] = {
    "sure": "The search stopped because the answer is sure.",
    "spent": "The search stopped because the allowance is spent.",
    "exhausted": "The search stopped because no trial is left that could change the answer.",
}
_WAIT = Round(reason="The next choice needs the results of the trials in flight.")


def next_round(search: Search, progress: Progress, wanted: int) -> Round:
    """Up to `wanted` trials, which the money left is expected to pay for. The same arguments give the same round."""
    evidence = Evidence(search, progress)
    costs, flying = costs_of(evidence), ~evidence.finished
    left = progress.left - float(costs.price[evidence.configuration[flying]] @ costs.multiple[evidence.task[flying]])
    wanted = max(1, wanted)
    choices, stop = _choices(evidence, costs, left, wanted)
    if trials := list(islice(_affordable(choices, left), wanted)):
        return Round(trials)
    if flying.any():
        return _WAIT
    return Round(stop=stop, reason=STOPS[stop])


def _choices(evidence: Evidence, costs: Costs, left: float, wanted: int) -> tuple[list[Choice], Stop]:
    """The trials in order of need, and why the search stops if it can pay for none."""
    opening = list(islice(_affordable(survey(evidence, costs), left), wanted))
    if opening:
        return opening, "spent"
    if not evidence.used.any():
        return _any_trials(evidence, costs, wanted), "spent" if evidence.open.any() else "exhausted"
    ranking, allowance = Ranking(evidence, costs), evidence.progress.allowance
    checks = [Check(evidence, each, ranking.pick) for each in (ranking.pick, ranking.runner_up) if each is not None]
    sure = ranking.probability >= SURE
    choose = halving if suits_halving(ranking) else narrowing
    narrow = [] if sure else list(choose(ranking, wanted))
    if not narrow:
        # With money to spare, the check still keeps in proportion to the search.
        searched = costs.weight[evidence.configuration[evidence.purpose != "measure"]].sum()
        length = _CHECK_SHARE * searched / sum(costs.weight[check.configuration] for check in checks)
        return _checking(
            checks, costs, max(_LEAST_CHECK, length) if sure else math.inf
        ), "sure" if sure else "exhausted"
    # The money for a whole check is kept even after one, since more narrowing could bring another winner.
    kept = min(_CHECK_SHARE * allowance, sum(costs.price[check.configuration] * len(check.task) for check in checks))
    choices = list(_affordable(narrow, left - kept)) or _checking(checks, costs, math.inf)
    return choices or (narrow if evidence.released[ranking.pick] else []), "spent"


def _checking(checks: list[Check], costs: Costs, length: float) -> list[Choice]:
    """The finalists' slots side by side, so that they are paired wherever the money ends."""
    lacking = sorted((at, index, slot) for index, check in enumerate(checks) for at, slot in check.lacking())
    return [
        Choice(*slot, "measure", _CHECK_REASONS[index], costs.of(*slot[:2]))
        for at, index, slot in lacking
        if at < length
    ]


def _any_trials(evidence: Evidence, costs: Costs, wanted: int) -> list[Choice]:
    """For when the survey's trials are all in flight or blocked, and there is no result to go by."""
    search = evidence.search
    choices = (
        Choice(*slot, "narrow", "No trial has a result yet.", float(costs.price[owner]))
        for task in search.task_order.tolist()
        for owner in search.configuration_order[evidence.open[search.configuration_order, task] > 0].tolist()
        for slot in evidence.open_slots(owner, task)[:1]
    )
    return list(islice(choices, wanted))


def _affordable(choices: Iterable[Choice], left: float) -> Iterable[Choice]:
    for choice in choices:
        if choice.expected_cost <= max(left, 0) * (1 + 1e-9):
            left -= choice.expected_cost
            yield choice
