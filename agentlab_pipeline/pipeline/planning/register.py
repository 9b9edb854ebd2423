"""Stores a plan's cells, so that any worker can run them."""

import time
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.grid.plan import Plan, plan_grid
from agentlab_pipeline.pipeline.planning.history import History
from agentlab_pipeline.pipeline.planning.model_checks import check_models_of
from agentlab_pipeline.pipeline.planning.readiness import build_images, refuse_what_cannot_run
from agentlab_pipeline.pipeline.planning.search import as_search, with_costs
from agentlab_pipeline.store.grids import RegisteredGrid, describe_members
from agentlab_pipeline.store.lab import Lab, open_lab
from agentlab_pipeline.store.ledger.accounts import SCHEDULE_ACCOUNT, grid_account
from agentlab_pipeline.store.ledger.ledger import check_allowance
from agentlab_pipeline.tasks.task import Task, load_task


def register(lab: Lab, plan: Plan, *, by_operator: bool = True) -> RegisteredGrid:
    """Starts nothing. Scheduled reruns use a version of a grid only once an operator has added or launched it."""
    grid = as_registered(plan)
    if plan.search:
        grid = with_costs(lab, grid, plan.search)
    check_models_of(plan, lab)
    refuse_what_cannot_run(_tasks_of(grid))
    lab.blobs.put_all(plan.blobs)
    for cell in plan.search.known if plan.search else plan.cells:
        lab.trials.add_cell(cell)
    if not lab.grids.is_current(grid):
        lab.ledger.record_change(*grid.members)
        lab.grids.save(grid)
        lab.ledger.record_change(None)
    if by_operator:
        lab.grids.approve(grid.name, time.time())
    return lab.grids.get(grid.name) if grid.search else grid


def as_registered(plan: Plan) -> RegisteredGrid:
    # Shuffled, so that a sweep cut short, or a provider that drifts, biases no axis.
    cells = plan.cells if plan.search else sorted(plan.cells, key=lambda c: digest_of(f"{plan.seed} {c.id}".encode()))
    grid = RegisteredGrid.model_validate(
        {
            "name": plan.name,
            "source": str(plan.source),
            "repeats": plan.repeats,
            "first_repeat": plan.first_repeat,
            "seed": plan.seed,
            "definition": plan.definition,
            "max_age_s": plan.max_age_s,
            "axes": plan.values,
            **describe_members(cells),
        }
    )
    return as_search(grid, plan.search) if plan.search else grid


def add_grid(path: Path, max_spend_usd: float | None) -> RegisteredGrid:
    """For the operator's commands. A mistake in the file or the amount leaves the home untouched."""
    if max_spend_usd is not None:
        check_allowance(max_spend_usd)
    plan = plan_grid(path, History())
    if build_images(_tasks_with_images(plan)):
        # The cells' ids follow the images.
        plan = plan_grid(path, History())
    grid = register(open_lab(), plan)
    allow(open_lab(), grid, max_spend_usd)
    return grid


def register_again(lab: Lab, grid: RegisteredGrid) -> RegisteredGrid:
    """From its file, if that is still there, so that an edited prompt or task makes new cells."""
    if Path(grid.source).is_file() and (plan := plan_grid(Path(grid.source), History())).name == grid.name:
        return register(lab, plan)
    return grid


def allow(lab: Lab, grid: RegisteredGrid | None, max_spend_usd: float | None, *, may_raise: bool = True) -> str:
    """Returns the account: the grid's, or with no grid the schedule's. With no amount, the last allowance stands."""
    account = grid_account(grid.name) if grid else SCHEDULE_ACCOUNT
    if max_spend_usd is not None:
        lab.ledger.set_allowance(account, max_spend_usd, may_raise=may_raise)
        lab.ledger.launches.revive(grid.name if grid else None)
    # The operator is here, so halted providers get another try.
    lab.ledger.clear_halts()
    return account


def _tasks_of(grid: RegisteredGrid) -> list[Task]:
    return [load_task(source) for source in grid.task_sources]


def _tasks_with_images(plan: Plan) -> list[Task]:
    return [load_task(source) for source in dict.fromkeys(cell.task_source for cell in plan.cells if cell.brief.image)]
