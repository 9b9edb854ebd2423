"""`agentlab files`."""

from pathlib import Path
from typing import Annotated

import typer

from agentlab_pipeline.cli.output import JsonOption, print_json, say
from agentlab_pipeline.core.errors import BadInputError


def command(
    attempt: Annotated[Path, typer.Argument(metavar="ATTEMPT", help="Its folder, as in the column `trials.folder`.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    as_json: JsonOption = False,
) -> None:
    """Write all of a trial's final files to a folder. On a large repository, the trial keeps only its changes."""
    from agentlab_pipeline.analysis.wording import counted
    from agentlab_pipeline.store.attempt_folder import AttemptFolder
    from agentlab_pipeline.store.blobs import FolderBlobs
    from agentlab_pipeline.store.home import Home
    from agentlab_pipeline.store.records import Attempt
    from agentlab_pipeline.tasks.trees import add_links, write_tree

    home = Home.from_environment()
    folder = AttemptFolder(home, attempt if attempt.is_dir() else home.root / attempt)
    try:
        record = Attempt.load(folder.record)
    except (OSError, ValueError):
        raise BadInputError(f"{attempt} is no attempt's folder that can be read, here or in {home.root}.") from None
    if out.exists() and not (out.is_dir() and not any(out.iterdir())):
        raise BadInputError(f"{out} is not empty. Choose a new folder.")
    files = folder.result(record, FolderBlobs(home.blobs))
    out.mkdir(parents=True, exist_ok=True)
    write_tree(files, out)
    add_links(record.links, out)
    count = len(files) + len(record.links)
    if as_json:
        print_json({"folder": str(out.resolve()), "files": count})
    else:
        say(f"{out} holds {counted(count, 'file')}. An agent wrote them, so run them with care.")
        if folder.layer.is_file():
            say(f"They are the changed files of a container's working folder. All its changes are in {folder.layer}.")
