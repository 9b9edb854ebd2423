"""`agentlab mine`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.options import CoresOption
from agentlab_pipeline.cli.output import JsonOption

DEFAULT_LIMIT = 200


def command(
    repository: Annotated[str, typer.Argument(metavar="REPO", help="A git repository's folder or address.")],
    out: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="The suite's folder.")] = Path("suite"),
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, max=5000, help="Stop at the newest N tasks.")
    ] = DEFAULT_LIMIT,
    since: Annotated[
        str | None, typer.Option(metavar="DATE", help="No commit before this, such as 2025-01-31.")
    ] = None,
    revision: Annotated[str, typer.Option(metavar="REF", help="The branch or commit to go back from.")] = "HEAD",
    image: Annotated[str | None, typer.Option(metavar="NAME", help="An image to run the tests and agents in.")] = None,
    dockerfile: Annotated[str | None, typer.Option(metavar="FILE", help="Builds that image.")] = None,
    context: Annotated[
        Path | None, typer.Option(metavar="DIR", help="What the Dockerfile copies from. By default the repository.")
    ] = None,
    test_command: Annotated[
        str | None, typer.Option("--command", metavar="TEXT", help="Runs the tests. An image needs it.")
    ] = None,
    report: Annotated[
        str | None, typer.Option(metavar="PATTERN", help="The JUnit XML files that the command writes.")
    ] = None,
    model: Annotated[list[str] | None, typer.Option(metavar="A,B", help="The new grid's models.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="A,B", help="The new grid's agents.")] = None,
    writer: Annotated[str | None, typer.Option(metavar="MODEL", help="A model that writes the prompts.")] = None,
    max_spend: Annotated[
        float | None,
        typer.Option(metavar="USD", min=0, help="The ceiling on all that the writer spends on this suite."),
    ] = None,
    grid: Annotated[Path | None, typer.Option(metavar="FILE", help="A grid that defines the writer's model.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Judge the rejected commits again.")] = False,
    jobs: CoresOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make checked tasks from a repository's history, with a grid. A second run adds only what is new."""
    from agentlab_pipeline.cli.commands.mine.run import Arguments, mine
    from agentlab_pipeline.mining.shared_file import Testing

    testing = Testing(image, dockerfile, context, test_command, report)
    given = Arguments(
        repository, out, limit, since, revision, model, agent, writer, max_spend, grid, retry, jobs, testing
    )
    mine(given, as_json)
