"""What to run next, or why to stop."""

from collections.abc import Iterable
from itertools import islice

from agentlab_pipeline.analysis.search.costs import Costs, costs_of
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.intervals import MEASURING_SHARE, measuring
from agentlab_pipeline.analysis.search.narrowing import narrowing
from agentlab_pipeline.analysis.search.ranking import SURE, Ranking
from agentlab_pipeline.analysis.search.records import Choice, Progress, Round, Search, Stop
from agentlab_pipeline.analysis.search.survey import survey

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
    if not evidence.finished.any():
        return _any_trials(evidence, costs, wanted), "spent" if evidence.open.any() else "exhausted"
    ranking = Ranking(evidence, costs)
    gaps = measuring(evidence, costs, ranking.pick, ranking.runner_up)
    if ranking.probability >= SURE:
        return gaps, "sure"
    kept = min(sum(gap.expected_cost for gap in gaps), MEASURING_SHARE * evidence.progress.allowance)
    narrow = list(narrowing(ranking, wanted))
    return list(_affordable(narrow, left - kept)) or gaps or narrow, "spent" if narrow else "exhausted"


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
