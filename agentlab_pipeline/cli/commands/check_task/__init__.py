"""`agentlab check-task`."""

from typing import Annotated

import typer

from agentlab_pipeline.cli.options import CoresOption
from agentlab_pipeline.cli.output import JsonOption


def command(
    source: Annotated[
        str,
        typer.Argument(
            metavar="TASK", help="A task folder or a shipped task's name; or a folder of tasks, or a pattern."
        ),
    ],
    repeats: Annotated[int, typer.Option(metavar="N", min=2, max=100, help="How often each side is checked.")] = 3,
    jobs: CoresOption = None,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Pull and build the task's image again.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Show that a task's reference passes, doing nothing fails and the checks repeat. Record its set of tests."""
    from agentlab_pipeline.cli.commands.check_task.run import check_tasks

    if not check_tasks(source, repeats, jobs, as_json, rebuild=rebuild):
        raise typer.Exit(1)
