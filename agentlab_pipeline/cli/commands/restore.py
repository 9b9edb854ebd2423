"""`agentlab restore`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.output import JsonOption, print_json, say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="What `agentlab backup` wrote.")],
    as_json: JsonOption = False,
) -> None:
    """Add a backup's trials, grids and spend to the home. It replaces nothing, and starts nothing."""
    from agentlab_pipeline.pipeline.refresh import refresh_warehouse
    from agentlab_pipeline.store.home import Home
    from agentlab_pipeline.store.images import warn_of_missing_images
    from agentlab_pipeline.store.lab import Lab
    from agentlab_pipeline.store.restore import restore_backup

    home = Home.from_environment()
    restore_backup(home, file)
    lab = Lab(home)
    refresh_warehouse(lab, rebuild=True)
    warn_of_missing_images(home)
    spent = sum(lab.ledger.balance(account).spent_usd for account in lab.ledger.accounts_used())
    if as_json:
        print_json({"home": str(home.root), "grids": lab.grids.names(), "spent_usd": spent})
    else:
        say(f"{home.root} is restored, with ${spent:,.2f} of spend on record. Launch again what is left to do.")
        say("If spend since the backup was lost with the home, lower the allowances by that much.")
