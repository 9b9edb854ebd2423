"""What one run is asked to do for a cell, and who may pay for it."""

import math
from dataclasses import dataclass
from typing import Literal

from agentlab_pipeline.agents.pricing import is_paid
from agentlab_pipeline.agents.providers.table import PROVIDERS
from agentlab_pipeline.agents.registry import agent_of
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.environment import find_setting
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.model import ModelSpec
from agentlab_pipeline.pipeline.planning.forecast import reserve_usd
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.accounts import SCHEDULE_ACCOUNT, grid_account
from agentlab_pipeline.store.ledger.admission import Reservation
from agentlab_pipeline.store.records import TrialKey
from agentlab_pipeline.store.trial import CellHistory

# `reruns` are the repeats that a new epoch waits for, which the schedule pays for. `stored` is every epoch's trials.
Scope = Literal["all", "reruns", "all_but_reruns", "stored"]


@dataclass(frozen=True)
class TrialRequest:
    cell_id: str
    # None: any grid that has the cell.
    grid: str | None = None
    # None: all of them.
    repeat: int | None = None
    scope: Scope = "all"
    # When the operator asked for it. Cells and repeats that a grid has gained since are not run. None: now.
    launched_at: float | None = None
    # Dagster's backfill, if it began with one.
    backfill: str | None = None


@dataclass(frozen=True)
class Funding:
    """One way to pay for a trial: the cell with one grid's prices and addresses, and what to reserve for it."""

    cell: Cell
    reservation: Reservation


def grids_of(lab: Lab, request: TrialRequest) -> list[RegisteredGrid]:
    return [grid for grid in lab.grids.with_cell(request.cell_id) if request.grid in (None, grid.name)]


def paying_grids(lab: Lab, request: TrialRequest) -> list[RegisteredGrid]:
    """The request's grids as the operator launched them, so that a change to a file spends nothing."""
    grids = grids_of(lab, request)
    if request.scope == "reruns":
        launched = [lab.grids.as_approved(grid) for grid in grids]
    else:
        launched = [lab.grids.as_of(grid, request.launched_at or math.inf) for grid in grids]
    return [grid for grid in launched if grid and request.cell_id in grid.members]


def cell_of(lab: Lab, request: TrialRequest) -> Cell:
    cell = lab.trials.cell(request.cell_id)
    grids = grids_of(lab, request)
    return grids[0].apply_to(cell) if grids else cell


def repeats_wanted(lab: Lab, grid: RegisteredGrid, request: TrialRequest, history: CellHistory) -> list[int]:
    wanted, awaited = grid.repeats_of(request.cell_id), history.awaited_repeats
    if grid.search:
        # Those that another grid paid for may still lack today's scores.
        wanted |= history.finished_repeats.intersection(grid.repeat_numbers)
    if request.scope == "reruns":
        wanted = awaited
    elif request.scope == "all_but_reruns":
        wanted -= awaited
    elif awaited and not grid.search:
        # The epoch would never serve without those that no grid asks for any more.
        wanted |= awaited - {
            repeat for other in lab.grids.with_cell(request.cell_id) for repeat in other.repeat_numbers
        }
    return sorted(repeat for repeat in wanted if request.repeat in (None, repeat))


def requested_trials(lab: Lab, request: TrialRequest) -> dict[TrialKey, list[Funding]]:
    cell = lab.trials.cell(request.cell_id)
    history = lab.trials.history(cell.id)
    requested: dict[TrialKey, list[Funding]] = {}
    for grid in paying_grids(lab, request):
        account = SCHEDULE_ACCOUNT if request.scope == "reruns" else grid_account(grid.name)
        for repeat in repeats_wanted(lab, grid, request, history):
            trial = TrialKey(cell.id, history.newest_epoch, repeat)
            requested.setdefault(trial, []).append(_funding(grid.apply_to(cell), trial, account))
    return dict(sorted(requested.items()))


def _funding(cell: Cell, trial: TrialKey, account: str) -> Funding:
    model = cell.model
    calls_model = agent_of(cell.brief).calls_model
    provider = model.provider if calls_model else "none"
    reservation = Reservation(
        trial=trial,
        account=account,
        provider=provider,
        endpoint=endpoint_of(model, provider),
        reserve_usd=reserve_usd(cell),
        paid=calls_model and is_paid(model),
        synthetic=cell.synthetic,
        most_at_once=_most_at_once(provider),
    )
    return Funding(cell, reservation)


def endpoint_of(model: ModelSpec, provider: str | None = None) -> str:
    return f"{provider or model.provider} {model.base_url or ''} {model.api_key_env or ''}".strip()


def _most_at_once(provider: str) -> int | None:
    variable = f"AGENTLAB_CONCURRENCY_{provider.upper()}"
    if (typed := find_setting(variable)) is None:
        return PROVIDERS[provider].concurrency if provider in PROVIDERS else None
    if not typed.isdecimal() or int(typed) < 1:
        raise BadInputError(f"{variable} must be a whole number from 1, not {typed!r}.")
    return int(typed)
