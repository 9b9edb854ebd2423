"""`agentlab init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.output import JsonOption, print_json, say, warn


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", file_okay=False, help="Where to write.")] = Path(),
    name: Annotated[str, typer.Option(help="The task's name, and its folder's.")] = "my-task",
    fix: Annotated[
        str | None, typer.Option(metavar="COMMIT", help="Make the task from this commit, which fixed a bug.")
    ] = None,
    repo: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The repository of --fix, if not the working folder.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write a grid and a task to start from. Nothing is overwritten."""
    from agentlab_pipeline.core.errors import BadInputError
    from agentlab_pipeline.tasks.scaffold import GRID_FILE, example_task, task_from_fix, write_start
    from agentlab_pipeline.tasks.task import TASK_FILE

    if repo and not fix:
        raise BadInputError("--repo needs --fix, the commit to make the task from.")
    files = task_from_fix(name, folder, repo or Path(), fix) if fix else example_task(name)
    wrote_grid = write_start(folder, name, files)
    task, grid = folder / name, folder / GRID_FILE
    if not any(path.startswith("hidden/") for path in files):
        warn(f"The commit changes no test. Put one that fails without the fix in {task / 'hidden'}.")
    if as_json:
        print_json({"task": task, "grid": grid if wrote_grid else None, "files": sorted(files)})
        return
    say(f"Wrote {task} and {grid}." if wrote_grid else f"Wrote {task}. Add ./{name} to `task` in {grid}.")
    say(f"Write the prompt in {task / TASK_FILE} and look over its command. Then:" if fix else "Next:")
    say(f"  agentlab check-task {shlex.quote(str(task))}\n  agentlab run {shlex.quote(str(grid))}")
