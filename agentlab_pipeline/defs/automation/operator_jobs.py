"""The jobs by which an operator sets an allowance and launches a grid, from the UI's launchpad."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg
from pydantic import Field

from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.defs.automation.jobs import run_cell
from agentlab_pipeline.defs.instance.partitions import add_missing_partitions
from agentlab_pipeline.defs.internals import start_backfill
from agentlab_pipeline.defs.resources import LabResource
from agentlab_pipeline.defs.runs.tags import GRID_TAG, URGENT
from agentlab_pipeline.pipeline.models.check import check_before_adding_trials
from agentlab_pipeline.pipeline.planning.register import allow, register_again
from agentlab_pipeline.pipeline.running.missing import cells_to_launch
from agentlab_pipeline.pipeline.searching.searcher import refuse_without_allowance
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.launches import WHOLE_GRID, Launch
from agentlab_pipeline.store.ledger.ledger import AllowanceRaisedError

_CEILING = "The ceiling on all that it spends, in dollars, across restarts."
_UNGUARDED = (
    "This web server lets any page in a browser send it requests, so `max_spend_usd` cannot raise an allowance here."
    " Use `agentlab allow`, or launch from `agentlab ui`."
)


class LaunchConfig(dg.Config):
    grid: str = Field(description="A registered grid's name. The `grids` asset lists them.")
    max_spend_usd: float | None = Field(default=None, description=f"{_CEILING} Left out, the last one stands.")


class AllowanceConfig(dg.Config):
    grid: str | None = Field(default=None, description="A registered grid's name.")
    schedule: bool = Field(default=False, description="Set the allowance for scheduled reruns, in place of a grid's.")
    max_spend_usd: float = Field(description=f"{_CEILING} 0 lets no further paid trial start.")


@dg.op
def launch(context: dg.OpExecutionContext, config: LaunchConfig, lab_resource: LabResource) -> None:
    with lab_resource.for_step(context) as lab, _without_stack():
        if context.run.remote_job_origin is None:
            raise AgentLabError(
                "A backfill needs Dagster's daemon. Launch this job from the UI, or use `agentlab run`."
            )
        grid = register_again(lab, _grid_named(lab, config.grid))
        allow(lab, grid, config.max_spend_usd, may_raise=lab.home.approval(context.run.run_id).exists())
        lab.grids.approve(grid.name, time.time())
        if grid.search:
            refuse_without_allowance(lab, grid)
            if outdated := check_before_adding_trials(lab, grid):
                context.log.warning(outdated)
            lab.ledger.launches.add(Launch(WHOLE_GRID, grid.name, "search", time.time()))
            context.log.info(f"The sensor continue_searches runs the trials that the search of {grid.name} chooses.")
            return
        keys = add_missing_partitions(context.instance, lab)
        cells = [keys[cell_id] for cell_id in cells_to_launch(lab, grid)]
        if not cells:
            context.log.info(f"{grid.name} has all its trials.")
            return
        if outdated := check_before_adding_trials(lab, grid):
            context.log.warning(outdated)
        backfill = start_backfill(context.instance, context.run, run_cell.name, cells, {GRID_TAG: grid.name})
        context.log.info(f"Backfill {backfill} runs the {len(cells):,} cells of {grid.name} that lack trials.")


@dg.op
def allowance(context: dg.OpExecutionContext, config: AllowanceConfig, lab_resource: LabResource) -> None:
    with lab_resource.for_step(context) as lab, _without_stack():
        if config.schedule == bool(config.grid):
            raise BadInputError("Fill in either `grid`, or `schedule: true`.")
        grid = _grid_named(lab, config.grid) if config.grid else None
        allow(lab, grid, config.max_spend_usd, may_raise=lab.home.approval(context.run.run_id).exists())


def _grid_named(lab: Lab, name: str) -> RegisteredGrid:
    if not name.strip():
        names = ", ".join(lab.grids.names()) or "none. Save one in grid_definitions/, or give it to `agentlab add`"
        raise BadInputError(f"Fill in `grid` in the launchpad. Registered: {names}.")
    return lab.grids.find(name)


@contextmanager
def _without_stack() -> Iterator[None]:
    try:
        yield
    except (AllowanceRaisedError, AgentLabError) as error:
        # Dagster shows a stack under every failure, and a mistake in a form needs none.
        sys.tracebacklimit = 0
        raise dg.Failure(_UNGUARDED if isinstance(error, AllowanceRaisedError) else str(error)) from None


@dg.failure_hook
def _show_stacks_again(_: dg.HookContext) -> None:
    """A worker's process goes on to other runs."""
    vars(sys).pop("tracebacklimit", None)


@dg.job(
    run_tags=URGENT,
    hooks={_show_stacks_again},
    config={"ops": {"launch": {"config": {"grid": "", "max_spend_usd": None}}}},
)
def launch_grid() -> None:
    """Set a grid's allowance, and start a backfill of the cells that lack trials, in their shuffled order.

    Of a grid with `design: search`, it starts the search.
    """
    launch()


@dg.job(run_tags=URGENT, hooks={_show_stacks_again})
def set_allowance() -> None:
    """Set what a grid, or the schedule, may spend in all. Launched cells that waited for it then go on."""
    allowance()
