"""`agentlab analyze`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import (
    AxesOption,
    CostOption,
    DecimalOption,
    EncodingOption,
    MetricOption,
    OutOfOption,
    SheetOption,
    TaskColumnOption,
    column_names,
)
from agentlab_pipeline.cli.output import JsonOption
from agentlab_pipeline.core.errors import BadInputError


def command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="A CSV, Excel or Parquet table, or Harbor's jobs or Inspect's logs. Or a grid's name.",
        ),
    ] = None,
    axes: AxesOption = None,
    metric: MetricOption = None,
    cost: CostOption = None,
    task_column: TaskColumnOption = None,
    out_of: OutOfOption = None,
    grid: Annotated[str | None, typer.Option(metavar="NAME", help="Defaults to the grid that ran last.")] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="One task alone, in place of the whole suite.")
    ] = None,
    budget: Annotated[float | None, typer.Option(help="Name the best cell that costs at most this a trial.")] = None,
    target: Annotated[float | None, typer.Option(help="Name the cheapest cell that reaches this score.")] = None,
    confirm: Annotated[
        Path | None, typer.Option(metavar="NEW.yaml", help="Write a grid that confirms the recommended cell.")
    ] = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say which settings matter, how surely, and which cell to use: from the warehouse, or from any table."""
    from agentlab_pipeline.analysis.table_file.sheet import Hints
    from agentlab_pipeline.analysis.tables import Asked
    from agentlab_pipeline.cli.commands.analyze.answer import Options, analyze_files
    from agentlab_pipeline.store.grids import Grids
    from agentlab_pipeline.store.home import Home

    if not all(math.isfinite(number) for number in (budget, target) if number is not None):
        raise BadInputError("--budget and --target must be finite numbers.")
    names = column_names(axes)
    options = Options(names, metric and metric.strip(), cost and cost.strip(), budget, target, as_json)
    # A grid often has the name of its tasks' folder, and then the grid is meant.
    if files and len(files) == 1 and not (grid or names) and files[0] in Grids(Home.from_environment()).names():
        grid, files = files[0], None
    if not files:
        from agentlab_pipeline.cli.commands.analyze.warehouse import analyze_warehouse

        if decimal or encoding or sheet or task_column or out_of:
            raise BadInputError("--decimal, --encoding, --sheet, --task-column and --out-of are for a FILE.")
        analyze_warehouse(options, grid, task, confirm)
    elif grid or task or confirm:
        raise BadInputError("--grid, --task and --confirm are for the warehouse, so they take no FILE.")
    else:
        columns = (task_column and task_column.strip(), out_of and out_of.strip())
        asked = Asked(names, options.metric, options.cost, *columns, Hints(decimal, encoding, sheet))
        analyze_files(options, list(map(Path, files)), asked)
