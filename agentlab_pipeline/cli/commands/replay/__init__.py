"""`agentlab replay`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import DecimalOption, EncodingOption, OutOfOption, SheetOption, column_names
from agentlab_pipeline.cli.output import JsonOption
from agentlab_pipeline.core.errors import BadInputError

_MOST_TIMES = 10_000


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="A CSV, Excel or Parquet table, or Harbor's jobs or Inspect's logs."),
    ],
    axes: Annotated[list[str] | None, typer.Option(metavar="A,B", help="The columns that hold the settings.")] = None,
    metric: Annotated[str | None, typer.Option(metavar="M", help="The column of scores. Higher is better.")] = None,
    task_column: Annotated[
        str | None, typer.Option(metavar="T", help="The column of tasks. Without it, all rows are of one task.")
    ] = None,
    cost: Annotated[
        str | None, typer.Option(metavar="C", help="The column of costs. Without it, each trial costs 1.")
    ] = None,
    max_spend: Annotated[
        float | None, typer.Option(metavar="USD", min=0, help="The budget. Without it, the search runs until sure.")
    ] = None,
    goal: Annotated[
        str | None, typer.Option(metavar="NAME", help="best, the default, or cheapest_within, which needs a margin.")
    ] = None,
    cheapest_within: Annotated[
        float | None, typer.Option(metavar="MARGIN", min=0, help="Seek the cheapest this near the best, such as 0.03.")
    ] = None,
    times: Annotated[int, typer.Option(metavar="N", min=1, max=_MOST_TIMES, help="How many replays to run.")] = 1,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The first replay's seed. The others count up.")] = 0,
    out_of: OutOfOption = None,
    decimal: DecimalOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run the search on results that you have, buying their rows, to see what it would have picked and saved."""
    from agentlab_pipeline.analysis.table_file.sheet import Hints
    from agentlab_pipeline.analysis.tables import Asked
    from agentlab_pipeline.cli.commands.replay.answer import replay_files

    if not all(math.isfinite(number) for number in (max_spend, cheapest_within) if number is not None):
        raise BadInputError("--max-spend and --cheapest-within must be finite numbers.")
    if goal is not None and goal.replace("-", "_") != ("best" if cheapest_within is None else "cheapest_within"):
        raise BadInputError("Give --goal best, or a margin for the other goal, as in `--cheapest-within 0.03`.")
    metric, cost, task, out_of = ((name or "").strip() or None for name in (metric, cost, task_column, out_of))
    asked = Asked(column_names(axes), metric, cost, task, out_of, Hints(decimal, encoding, sheet))
    replay_files(files, asked, max_spend, cheapest_within, range(seed, seed + times), as_json)
