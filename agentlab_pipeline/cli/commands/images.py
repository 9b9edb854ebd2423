"""`agentlab images`."""

from collections import Counter
from collections.abc import Collection
from typing import Annotated

import typer

from agentlab_pipeline.cli.output import JsonOption, print_json, say
from agentlab_pipeline.core.errors import BadInputError

_SHOWN, _SHORTEST = 12, 6


def command(
    remove: Annotated[
        list[str] | None, typer.Option(metavar="DIGEST", help="Remove this image. The digest's start will do.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Remove it even if stored trials ran in it.")] = False,
    as_json: JsonOption = False,
) -> None:
    """List the container images that were pulled or built for tasks, or remove some."""
    from agentlab_pipeline.images.folder import store_folder
    from agentlab_pipeline.images.store import remove_image, stored_images
    from agentlab_pipeline.store.home import Home
    from agentlab_pipeline.store.images import cells_by_image

    if force and not remove:
        raise BadInputError("--force needs --remove.")
    images = stored_images()
    cells = cells_by_image(Home.from_environment()) if images else Counter()
    removed = list(dict.fromkeys(_chosen(typed, [image.digest for image in images]) for typed in remove or ()))
    if not force and (needed := [digest[:_SHOWN] for digest in removed if cells[digest]]):
        raise BadInputError(f"Stored trials ran in {', '.join(needed)}, and may need it to be rescored. See --force.")
    for digest in removed:
        remove_image(digest)
    images = [image for image in images if image.digest not in removed]
    if as_json:
        listed = [one.model_dump(mode="json", exclude={"config"}) | {"cells": cells[one.digest]} for one in images]
        print_json({"folder": str(store_folder()), "images": listed, "removed": removed})
    elif removed:
        say(f"Removed {', '.join(digest[:_SHOWN] for digest in removed)}.")
    elif images:
        say(f"{'digest':<{_SHOWN}}  {'added':<10}  {'size':>9}  cells  source")
        for one in images:
            size = f"{one.size_bytes / 10**6:,.0f} MB"
            say(f"{one.digest[:_SHOWN]}  {one.added:%Y-%m-%d}  {size:>9}  {cells[one.digest]:>5}  {one.source}")
        say(f"\nThey are in {store_folder()}, where they share the files that they have in common.")
    else:
        say(f"{store_folder()} holds no image.")


def _chosen(typed: str, digests: Collection[str]) -> str:
    found = [digest for digest in digests if digest.startswith(typed.lower())]
    if len(typed) < _SHORTEST or len(found) > 1:
        raise BadInputError(f"Give more of the digest than {typed!r}.")
    if not found:
        raise BadInputError(f"No image's digest starts with {typed}. `agentlab images` lists them.")
    return found[0]
