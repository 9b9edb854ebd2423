"""What is registered of a search, and what `plan` says of it."""

from dataclasses import dataclass
from statistics import fmean

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.grid.designs.search import SearchPlan
from agentlab_pipeline.grid.plan import Plan
from agentlab_pipeline.pipeline.planning.forecast import reserve_usd
from agentlab_pipeline.pipeline.planning.history import History
from agentlab_pipeline.pipeline.planning.past_trials import PastTrials
from agentlab_pipeline.store.grids import SEARCH_FORMAT, RegisteredGrid
from agentlab_pipeline.store.lab import Lab

_NOT_IN_THE_STAMP = {"members", "registered_at", "source", "max_age_s"}


@dataclass(frozen=True)
class SearchPreview:
    cheapest_within: float | None
    configurations: int
    tasks: int
    # Of the whole grid, with every repeat.
    most_trials: int
    paid_trials: int
    synthetic: bool
    # Going by past trials. None unless there is a figure for every configuration.
    trial_usd: float | None
    whole_grid_usd: float | None
    # The part of an allowance that the search leaves, so that its last trial has room for its worst case.
    reserve_usd: float


def as_search(grid: RegisteredGrid, plan: SearchPlan) -> RegisteredGrid:
    """`grid` has every cell that planning made."""
    # The known cells come last in it, so that a configuration's own labels stand where two share a cell.
    members = {cell.id: grid.members[cell.id] for cell in plan.known}
    grid = grid.model_copy(update={"format": SEARCH_FORMAT, "members": members, "search": plan.space})
    stamp = digest_of(canonical_json(grid.model_dump(mode="json", exclude=_NOT_IN_THE_STAMP)))
    return grid.model_copy(update={"search_stamp": stamp[:16]})


def with_costs(lab: Lab, grid: RegisteredGrid, plan: SearchPlan) -> RegisteredGrid:
    """A search keeps the estimates that it began with, so that being stopped does not change its choices."""
    known = lab.grids.readable(grid.name)
    if known and known.search_stamp == grid.search_stamp:
        return grid.model_copy(update={"search": known.search})
    costs = _expected_costs(plan, PastTrials(lab.home.warehouse))
    space = plan.space.model_copy(update={"expected_costs": costs, "largest_reserve_usd": _reserve(plan)})
    return grid.model_copy(update={"search": space})


def preview_search(plan: Plan, search: SearchPlan, history: History, past: PastTrials) -> SearchPreview:
    space, costs = search.space, _expected_costs(search, past)
    known = [cost for cost in costs if cost is not None]
    trial_usd = fmean(known) if len(known) == len(costs) else None
    repeats = set(range(plan.first_repeat, plan.first_repeat + plan.repeats))
    return SearchPreview(
        cheapest_within=space.cheapest_within,
        configurations=len(space.configurations),
        tasks=len(space.tasks),
        most_trials=space.pairs * plan.repeats,
        paid_trials=sum(len(history.finished_repeats(cell.id) & repeats) for cell in search.known),
        synthetic=space.synthetic,
        trial_usd=trial_usd,
        whole_grid_usd=None if trial_usd is None else trial_usd * space.pairs * plan.repeats,
        reserve_usd=_reserve(search),
    )


def _expected_costs(plan: SearchPlan, past: PastTrials) -> tuple[float | None, ...]:
    costs: list[float | None] = []
    for cell in plan.examples:
        if not (reserve := reserve_usd(cell)):
            costs.append(0.0)
        else:
            costs.append(min(estimate.cost_usd, reserve) if (estimate := past.estimate(cell)) else None)
    return tuple(costs)


def _reserve(plan: SearchPlan) -> float:
    return max(map(reserve_usd, plan.examples))
