"""What `rescore` does: score the stored trials that lack today's scores, refresh the warehouse, and report."""

import typer

from agentlab_pipeline.cli.output import print_json, say, warn
from agentlab_pipeline.cli.sweep import sweep
from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.defs.runs.launcher import Launcher
from agentlab_pipeline.pipeline.running.missing import cells_to_rescore, is_orphan
from agentlab_pipeline.store.lab import Lab


def rescore(lab: Lab, grid: str | None, jobs: int, as_json: bool) -> None:
    chosen = lab.grids.find(grid) if grid else None
    name = chosen.name if chosen else None
    orders = cells_to_rescore(lab, chosen.members if chosen else lab.trials.cell_ids(), name)
    orphans = {order.cell_id for order in orders if is_orphan(lab, order.cell_id)}
    orders = [order for order in orders if order.cell_id not in orphans]
    if orphans:
        warn(f"Cells that keep their scores, since no grid has them and their task's folder is gone: {len(orphans):,}.")
    with open_instance(lab) as instance:
        launcher = Launcher(instance, lab)
        problems = sweep(lab, orders, launcher.rescore_cell, jobs=jobs, title="Cells") if orders else {}
        if refresh_error := launcher.refresh_findings():
            warn(f"The warehouse could not be published: {refresh_error}")
    left = len(cells_to_rescore(lab, [order.cell_id for order in orders], name))
    if as_json:
        print_json({"rescored_cells": len(orders) - left, "left": left, "problems": dict(problems)})
    else:
        say(
            f"Cells rescored: {len(orders) - left:,}."
            if orders
            else f"Every {'other' if orphans else 'stored'} trial has today's scores."
        )
    for problem in problems:
        warn(problem)
    if left:
        warn(f"Cells with a trial that could not be scored: {left:,}.")
    if left or refresh_error:
        raise typer.Exit(1)
