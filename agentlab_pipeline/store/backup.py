"""Writes a home to one archive, as it stood at one moment, while trials may be running."""

import os
import tarfile
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import select

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.images.archive import pack_images
from agentlab_pipeline.store.atomic import is_draft, new_file, staging_folder
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.images import cells_by_image
from agentlab_pipeline.store.ledger.database import Database
from agentlab_pipeline.store.ledger.engines import open_sqlite
from agentlab_pipeline.store.ledger.schema import KEY_COLUMNS


def kept_paths(home: Home) -> list[Path]:
    """What a backup holds besides the ledger. Each refers only to those after it, so read them in this order."""
    settings = [folder / "dagster.yaml" for folder in (home.dagster, home.team_dagster)]
    return [home.grids, home.trials, home.blobs, home.environments, home.damaged, *settings]


class Held(NamedTuple):
    attempts: int
    images: list[str]
    # Trials ran in these too.
    images_left_out: list[str]


def write_backup(database: Database, home: Home, file: Path, *, with_images: bool = True) -> Held:
    """A backup that is there already stays until the new one is whole."""
    file = file.resolve()
    if file.is_dir() or not file.parent.is_dir():
        raise BadInputError(f"{file} must be a file in a folder that exists.")
    if file.is_relative_to(home.root):
        raise BadInputError(f"{file} lies in the home, and would be lost with it. Choose a place outside.")
    if file.exists() and file.stat().st_size and not _is_backup(home, file):
        raise BadInputError(f"{file} exists and is no backup of Agent Lab's. Choose another name.")
    with staging_folder(home) as staging, new_file(file) as draft:
        # Private, since it holds prompts and code.
        draft.touch(0o600)
        ledger = staging / home.ledger.name
        database.copy_to(ledger)
        with open_sqlite(ledger).connect() as connection:
            admitted = connection.execute(select(*KEY_COLUMNS))
            known = {home.trials / "{}/epoch-{}/repeat-{}/attempt-{}".format(*key) for key in admitted}
        with tarfile.open(draft, "w:gz", compresslevel=3) as archive:
            archive.add(ledger, ledger.name)
            for path in (path for top in kept_paths(home) for path in _files(home, top, known)):
                # A damaged file may be set aside meanwhile.
                with suppress(FileNotFoundError), path.open("rb") as content:
                    entry = archive.gettarinfo(arcname=str(path.relative_to(home.root)), fileobj=content)
                    archive.addfile(entry, content)
                # Otherwise the archive keeps every entry in memory.
                archive.members.clear()  # type: ignore[attr-defined]
                archive.inodes.clear()  # type: ignore[attr-defined]
            used = sorted(cells_by_image(home))
            packed = pack_images(archive, used if with_images else [])
    return Held(len(known), packed, sorted({*used} - {*packed}))


def _is_backup(home: Home, file: Path) -> bool:
    with suppress(tarfile.TarError, EOFError), tarfile.open(file) as archive:
        first = archive.next()
        return first is not None and first.name == home.ledger.name
    return False


def _files(home: Home, top: Path, attempts: Container[Path]) -> Iterator[Path]:
    if top.is_file():
        yield top
    for name, folders, files in os.walk(top):
        folder = Path(name)
        if folder.parent.parent.parent == home.trials:
            # Those admitted since the copy of the ledger belong to the next backup.
            folders[:] = [name for name in folders if folder / name in attempts]
        # A composite is written after its scores, so it is read before them.
        folders.sort(key=lambda name: (name != "composite", name))
        yield from (folder / name for name in sorted(files) if not is_draft(name))
