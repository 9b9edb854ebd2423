"""Arguments that several commands take."""

import os
from pathlib import Path
from typing import Annotated

import typer

MAX_JOBS = 256
DEFAULT_JOBS = 4


GridArgument = Annotated[Path, typer.Argument(metavar="GRID", help="A grid file, or the name of a shipped grid.")]
GridNameArgument = Annotated[
    str | None, typer.Argument(metavar="[GRID]", help="A registered grid's name or file. Left out, all of them.")
]
MaxSpendOption = Annotated[
    float | None,
    typer.Option(metavar="USD", min=0, help="The ceiling on all that this grid spends, across restarts."),
]
JobsOption = Annotated[int, typer.Option(metavar="N", min=1, max=MAX_JOBS, help="How many trials run at once.")]
HostOption = Annotated[str, typer.Option(help="The address to listen on. Beyond loopback it needs a token.")]
AllowHostOption = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="A name to answer to, besides localhost. Repeatable.")
]
NoTokenOption = Annotated[bool, typer.Option("--no-token", help="Ask for no token, behind a login of your own.")]
CoresOption = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        metavar="N",
        min=1,
        max=MAX_JOBS,
        help="How many tasks are checked at once. By default, one for each core.",
    ),
]
AxesOption = Annotated[
    list[str] | None, typer.Option(metavar="A,B", help="FILE's columns that hold the settings, or the axes to show.")
]
MetricOption = Annotated[str | None, typer.Option(metavar="M", help="The column to explain. Higher is better.")]
CostOption = Annotated[str | None, typer.Option(metavar="C", help="The column that the frontier keeps low.")]
TaskColumnOption = Annotated[
    str | None, typer.Option(metavar="T", help="FILE's column of tasks, for one answer over all of them.")
]
OutOfOption = Annotated[
    str | None, typer.Option(metavar="N", help="FILE's column of trials, where the metric counts their passes.")
]
DecimalOption = Annotated[str | None, typer.Option(metavar=".|,", help="FILE's decimal mark, where it is unclear.")]
EncodingOption = Annotated[str | None, typer.Option(metavar="NAME", help="FILE's encoding, such as cp1251.")]
SheetOption = Annotated[str | None, typer.Option(metavar="NAME", help="FILE's sheet, where several fit.")]


def cores() -> int:
    return len(os.sched_getaffinity(0))


def column_names(typed: list[str] | None) -> list[str]:
    """Of an option that takes commas, and can be repeated."""
    return [name.strip() for each in typed or () for name in each.split(",") if name.strip()]
