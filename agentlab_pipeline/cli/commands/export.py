"""`agentlab export`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import GridNameArgument
from agentlab_pipeline.cli.output import JsonOption, print_json, say
from agentlab_pipeline.core.errors import AgentLabError


def command(
    atif: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write the trajectories.")],
    grid: GridNameArgument = None,
    as_json: JsonOption = False,
) -> None:
    """Write each trial's transcript as a trajectory in Harbor's format, ATIF, with its secrets taken out."""
    from agentlab_pipeline.analysis.wording import counted
    from agentlab_pipeline.dashboard.export import export_atif
    from agentlab_pipeline.store.home import Home
    from agentlab_pipeline.store.lab import open_lab

    no_trials = AgentLabError("There are no trials yet. Get some with `agentlab demo` or `agentlab run GRID`.")
    if not Home.from_environment().grids.is_dir():
        raise no_trials
    lab = open_lab()
    exported = export_atif(lab, lab.grids.find(grid) if grid else None, atif.resolve())
    if not exported.files:
        raise no_trials
    if as_json:
        print_json({"folder": atif.resolve(), **exported._asdict()})
        return
    say(f"Wrote the trajectories of {counted(len(exported.files), 'trial')} to {atif}.")
    if exported.redacted:
        say(
            f"Secrets were taken out of {counted(len(exported.redacted), 'file')}, such as {exported.redacted[0].name}."
        )
