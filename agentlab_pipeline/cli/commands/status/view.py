"""`agentlab status`, for a person."""

from datetime import timedelta

from rich import box
from rich.table import Table

from agentlab_pipeline.cli.output import console, say
from agentlab_pipeline.pipeline.status.overview import Status
from agentlab_pipeline.pipeline.status.progress import Progress

_MOST_LINES = 5
_LONGEST_ERROR = 300


def print_status(status: Status) -> None:
    if not status.grids:
        say("No grid is registered. Try `agentlab demo`, or `agentlab run GRID`.")
        return
    table = Table(*status.grids[0].row(), "time left", box=box.SIMPLE_HEAD, show_edge=False)
    for grid in status.grids:
        table.add_row(*grid.row().values(), _time_left(grid))
    console.print(table)
    for grid in status.grids:
        if grid.search and (grid.launched or grid.scored):
            say(f"{grid.grid}: {grid.search}")
    for line in _remarks(status):
        say(line, "yellow")


def _time_left(grid: Progress) -> str:
    if grid.search and (grid.launched or grid.search.stop):
        return {None: "searching" if grid.running else "paused", "sure": "done"}.get(grid.search.stop, "stopped")
    if not grid.left and not grid.search:
        return "done"
    if not grid.launched:
        return "not launched"
    return "unknown" if grid.seconds_left is None else str(timedelta(seconds=round(grid.seconds_left)))


def _remarks(status: Status) -> list[str]:
    lines = [
        f"{grid.grid}: {count:,} with the error: {error[:_LONGEST_ERROR]}"
        for grid in status.grids
        for error, count in list(grid.errors.items())[:_MOST_LINES]
    ]
    lines += [f"{grid.grid} cannot go on: {obstacle}" for grid in status.grids for obstacle in grid.obstacles]
    lines += [
        f"{grid.grid}: ${grid.unsettled_usd:,.2f} of the spend is the worst case of calls that got no reply."
        for grid in status.grids
        if grid.unsettled_usd and not grid.running
    ]
    lines += [f"The counts of trials may be behind. {status.unpublished}"] * bool(status.unpublished)
    lines += [f"Halted: {endpoint}. {reason}" for endpoint, reason in status.halted.items()]
    lines += [str(model) for model in status.models if model.status == "not_listed"]
    lines += [str(status.reruns)] * bool(status.reruns.stale_cells or status.reruns.spent_usd)
    lines += [f"{name} has {n} scorer versions. Run `agentlab rescore`." for name, n in status.mixed_scorers.items()]
    if status.attempts_rebuilt:
        lines.append(f"Attempts whose spend was rebuilt from the trial folders: {status.attempts_rebuilt:,}.")
    lines += [f"Damaged, and set aside: {path}" for path in status.damaged[:_MOST_LINES]]
    if len(status.damaged) > _MOST_LINES:
        lines.append(f"... and {len(status.damaged) - _MOST_LINES:,} more beside them.")
    return lines
