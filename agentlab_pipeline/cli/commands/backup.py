"""`agentlab backup`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.output import JsonOption, print_json, say, warn
from agentlab_pipeline.core.errors import BadInputError


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The archive to write, such as lab.tar.gz.")],
    images: Annotated[bool, typer.Option(help="Include the container images that its trials ran in.")] = True,
    as_json: JsonOption = False,
) -> None:
    """Write the trials, grids and spend to one file. Trials may be running."""
    from agentlab_pipeline.analysis.wording import counted
    from agentlab_pipeline.store.backup import write_backup
    from agentlab_pipeline.store.home import Home
    from agentlab_pipeline.store.lab import open_lab

    home = Home.from_environment()
    # An empty backup from the wrong folder would take the place of a good one.
    if not (home.trials.exists() or home.grids.exists()):
        raise BadInputError(f"{home.root} holds no grid or trial. Check the working folder and AGENTLAB_HOME.")
    held = write_backup(open_lab().ledger.database, home, file, with_images=images)
    if as_json:
        print_json({"file": str(file.resolve()), **held._asdict()})
    else:
        further = f", and {counted(len(held.images), 'image')}" * bool(held.images)
        say(f"{file} holds {counted(held.attempts, 'attempt')} of {home.root}{further}. `agentlab restore` reads it.")
    if images and held.images_left_out:
        warn(f"It lacks {counted(len(held.images_left_out), 'image')} that trials ran in. Check AGENTLAB_IMAGES.")
