"""The table that a command is given: one file, or Harbor's jobs or Inspect's logs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.analysis.logs.find import are_logs, read_logs
from agentlab_pipeline.analysis.logs.table import table_of
from agentlab_pipeline.analysis.table_file.read import Columns, Trials, read_table
from agentlab_pipeline.analysis.table_file.sheet import Hints
from agentlab_pipeline.core.errors import BadInputError


class Asked(NamedTuple):
    """What the options say of the table."""

    axes: Sequence[str] = ()
    metric: str | None = None
    cost: str | None = None
    task: str | None = None
    out_of: str | None = None
    hints: Hints = Hints()


def name_of(paths: Sequence[Path]) -> str:
    return paths[0].resolve().name + f" and {len(paths) - 1:,} more" * (len(paths) > 1)


def open_table(paths: Sequence[Path], asked: Asked) -> Trials:
    if are_logs(paths):
        if asked.out_of or asked.hints != Hints():
            raise BadInputError("--out-of, --decimal, --encoding and --sheet are for a table, and not for logs.")
        return table_of(read_logs(paths), asked.axes, asked.metric, asked.cost)
    if len(paths) > 1:
        raise BadInputError("Give one table. Only Harbor's jobs and Inspect's logs can be several.")
    if not asked.axes or not asked.metric:
        raise BadInputError(
            "Name the file's columns, as in `--axes model,effort --metric score --cost dollars`. For a grid's"
            " findings, give `--grid NAME` in place of the file."
        )
    return read_table(paths[0], Columns(asked.axes, asked.metric, asked.cost, asked.task, asked.out_of), asked.hints)
