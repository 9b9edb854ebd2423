"""`agentlab add`."""

from agentlab_pipeline.cli.options import GridArgument, MaxSpendOption
from agentlab_pipeline.cli.output import JsonOption, print_json, say


def command(grid: GridArgument, max_spend: MaxSpendOption = None, as_json: JsonOption = False) -> None:
    """Register a grid's cells as Dagster partitions. It runs nothing."""
    from agentlab_pipeline.analysis.wording import counted
    from agentlab_pipeline.defs.instance.partitions import add_missing_partitions
    from agentlab_pipeline.defs.instance.storage import open_instance
    from agentlab_pipeline.pipeline.planning.register import add_grid
    from agentlab_pipeline.store.lab import open_lab
    from agentlab_pipeline.store.ledger.accounts import grid_account

    added, lab = add_grid(grid, max_spend), open_lab()
    with open_instance(lab) as instance:
        keys = add_missing_partitions(instance, lab)
    allowance = lab.ledger.balance(grid_account(added.name)).allowance_usd
    if as_json:
        partitions = [keys[cell_id] for cell_id in added.members]
        print_json({"grid": added.name, "allowance_usd": allowance, "partitions": partitions})
    else:
        money = (
            "no allowance, so nothing paid will start" if allowance is None else f"an allowance of ${allowance:,.2f}"
        )
        if added.search:
            size = counted(len(added.search.configurations), "configuration")
            say(f"{added.name} is a search among {size}, with {money}. Launch it with launch_grid in `agentlab ui`.")
        else:
            say(f"{added.name} has {counted(len(added.members), 'cell')} and {money}. Launch them from `agentlab ui`.")
