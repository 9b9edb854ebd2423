"""Adds a backup to a home. Nothing that the home has is replaced, so a restore can lose nothing."""

import gzip
import shutil
import tarfile
import zlib
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import DatabaseError

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.images.archive import IMAGES, ImageUnpacker
from agentlab_pipeline.store.atomic import staging_folder, sync, write_file
from agentlab_pipeline.store.backup import kept_paths
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.ledger.database import Database
from agentlab_pipeline.store.ledger.engines import open_postgres, open_sqlite, postgres_url
from agentlab_pipeline.store.ledger.merge import have_diverged, merge_ledger
from agentlab_pipeline.store.ledger.pairing import holds_attempts_of
from agentlab_pipeline.store.ledger.schema import attempts
from agentlab_pipeline.store.ledger.tables import create_tables, identity_of
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner


def restore_backup(home: Home, file: Path) -> None:
    """Safe to run again after an interruption."""
    with staging_folder(home) as staging:
        copy = Home(staging)
        _unpack(file, copy)
        with open_sqlite(copy.ledger).begin() as backup:
            try:
                create_tables(backup)
            except DatabaseError as error:
                raise BadInputError(f"The ledger in {file} is damaged. Nothing was restored.") from error
            _pair_with_postgres(home, copy, backup)
            database = Database(home)
            with database.exclusive() as ours:
                # A backup from within the first trial has no folder to compare.
                is_related = _is_related(copy, backup, ours) or holds_attempts_of(backup, home)
                if have_diverged(backup, ours) or not is_related:
                    raise BadInputError(
                        f"{home.root} has spent on other trials than the home in {file}, so the two cannot be joined."
                        " Restore into a new AGENTLAB_HOME."
                    )
                # The money first: trials without it would be taken for a loss of the ledger.
                merge_ledger(backup, ours)
        for source, target in reversed(list(zip(kept_paths(copy), kept_paths(home), strict=True))):
            _move_missing(source, target)
        home.warehouse.unlink(missing_ok=True)


def _unpack(file: Path, copy: Home) -> None:
    """Only plain files, and only where a backup puts them. Its images go to the machine's store."""
    places = [copy.ledger, *kept_paths(copy)]
    if not file.is_file():
        raise BadInputError(f"{file} is not a file.")
    try:
        with gzip.open(file) as stream, tarfile.open(fileobj=stream, mode="r|") as archive, ExitStack() as cleanup:
            images = ImageUnpacker(cleanup)
            while entry := archive.next():
                # Otherwise the archive keeps every entry in memory.
                archive.members.clear()  # type: ignore[attr-defined]
                if entry.name.startswith(f"{IMAGES}/"):
                    images.unpack(archive, entry)
                    continue
                path = copy.root / entry.name
                if ".." in path.parts or not entry.isfile() or not any(map(path.is_relative_to, places)):
                    raise BadInputError(f"{file} is no backup of Agent Lab's: it holds {entry.name!r}.")
                path.parent.mkdir(parents=True, exist_ok=True)
                content = archive.extractfile(entry)
                assert content is not None
                with path.open("wb") as target:
                    shutil.copyfileobj(content, target)
                path.chmod(entry.mode & 0o777 | 0o600)
                sync(path)
            # The checksum is at the very end.
            while stream.read(2**20):
                pass
            if not copy.ledger.is_file():
                raise BadInputError(f"{file} is no backup of Agent Lab's: it holds no ledger.")
            images.store(workspace_owner())
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise BadInputError(f"{file} is damaged, or is no backup of Agent Lab's. Nothing was restored.") from error


def _pair_with_postgres(home: Home, copy: Home, backup: Connection) -> None:
    """Either the database or the home may be the one that was lost."""
    if url := postgres_url():
        with open_postgres(url).begin() as postgres:
            create_tables(postgres)
            if (identity := identity_of(postgres)) is None:
                home.ledger_mark.unlink(missing_ok=True)
            elif not home.ledger_mark.exists() and _is_related(copy, backup, postgres):
                write_file(home.ledger_mark, identity.encode())


def _is_related(copy: Home, backup: Connection, ours: Connection) -> bool:
    is_unused = ours.scalar(select(attempts.c.id).limit(1)) is None
    return is_unused or identity_of(backup) == identity_of(ours) or holds_attempts_of(ours, copy)


def _move_missing(source: Path, target: Path) -> None:
    """A folder that is missing arrives whole, by one rename."""
    if source.exists() and not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        source.rename(target)
        sync(target.parent)
    elif source.is_dir():
        # A composite goes after its scores.
        for child in sorted(source.iterdir(), key=lambda child: child.name == "composite"):
            _move_missing(child, target / child.name)
