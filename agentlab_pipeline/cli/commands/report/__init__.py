"""`agentlab report`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import (
    AxesOption,
    CostOption,
    MetricOption,
    OutOfOption,
    TaskColumnOption,
    column_names,
)
from agentlab_pipeline.cli.output import JsonOption, print_json, say, write_text
from agentlab_pipeline.core.errors import BadInputError

_MARKDOWN, _HTML = (".md", ".markdown"), (".html", ".htm")


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[GRID]...",
            help="A grid's name or file, by default the one that ran last. Or a table, jobs or logs.",
        ),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Ends in .html or .md.")] = Path("report.html"),
    axes: AxesOption = None,
    metric: MetricOption = None,
    cost: CostOption = None,
    task_column: TaskColumnOption = None,
    out_of: OutOfOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write one page to decide by: the recommendation and what it saves, the leaderboard, and what is sure."""
    from agentlab_pipeline.analysis.suite.document import suite_document
    from agentlab_pipeline.analysis.tables import Asked
    from agentlab_pipeline.cli.commands.report.decision import open_decision
    from agentlab_pipeline.dashboard.report import report_html, report_markdown
    from agentlab_pipeline.findings.search.document import with_search

    if (suffix := out.suffix.lower()) not in _MARKDOWN + _HTML:
        raise BadInputError("--out must end in .html or .md. For a PDF, print the HTML page from a browser.")
    with open_decision(sources or [], Asked(tuple(column_names(axes)), metric, cost, task_column, out_of)) as decision:
        write_text(out, report_markdown(decision) if suffix in _MARKDOWN else report_html(decision))
        search = decision.search.document() if decision.search else None
    if as_json:
        document = {"grid": decision.name, "file": out.resolve(), "suite": suite_document(decision.suite)}
        print_json(with_search(document, search))
    else:
        say(f"{decision.said('recommendation')[0]}{' (SYNTHETIC)' * decision.suite.synthetic}\nWrote {out}.")
