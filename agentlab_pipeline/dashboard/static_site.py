"""Writes the site into a folder. An earlier site stands until the new one is complete."""

import json
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.dashboard.redaction.clean_site import CleanSite
from agentlab_pipeline.dashboard.site import Site

# Lists what was written, so that publishing again removes that and nothing else.
MANIFEST = ".agentlab-site.json"


class Written(NamedTuple):
    files: int
    size_bytes: int
    # The files from which a secret was taken.
    redacted: list[str]


def write_site(site: Site, folder: Path) -> Written:
    folder, home = folder.resolve(), site.source.home.root
    if folder.is_relative_to(home):
        raise BadInputError(f"{folder} is inside {home}, where the trials are kept. Choose another folder.")
    try:
        ours = _written_before(folder)
        draft = folder.with_name(f".{folder.name}.{uuid.uuid4().hex[:8]}.draft")
        try:
            written = _fill(draft, site)
            _move_in(draft, folder, ours)
        finally:
            shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise AgentLabError(f"Cannot write {folder}: {error}.") from error
    return written


def _written_before(folder: Path) -> set[str]:
    """The top-level names of an earlier site. Hidden ones, such as .git, and CNAME are the host's, and stay."""
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise BadInputError(f"{folder} is a file. Name a new folder, an empty one, or one that was published before.")
    try:
        listed = set(json.loads((folder / MANIFEST).read_bytes())["files"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        listed = set()
    tops = {path.name for path in folder.iterdir() if not path.name.startswith(".") and path.name != "CNAME"}
    for top in sorted(tops):
        entry = folder / top
        inside = [path for path in entry.rglob("*") if path.is_symlink() or not path.is_dir()]
        for path in [entry] if entry.is_symlink() or not inside else inside:
            if (name := path.relative_to(folder).as_posix()) not in listed:
                raise BadInputError(
                    f"{folder} holds {name}, which `agentlab publish` did not write. Nothing was changed."
                    " Name a new folder or an empty one."
                )
    return tops


def _fill(draft: Path, site: Site) -> Written:
    sizes = {}
    clean = CleanSite(site)
    for name, content in clean.all():
        path = draft / name
        path.parent.mkdir(parents=True, exist_ok=True)
        sizes[name] = path.write_bytes(content)
    (draft / MANIFEST).write_text(json.dumps({"format": 1, "files": list(sizes)}))
    return Written(len(sizes), sum(sizes.values()), sorted(clean.redacted))


def _move_in(draft: Path, folder: Path, ours: set[str]) -> None:
    """The folder itself stays, since a web server or a shell may be standing in it."""
    new = sorted(path.name for path in draft.iterdir())
    retired = draft / ".retired"
    retired.mkdir()
    folder.mkdir(exist_ok=True)
    for name in ours:
        shutil.move(folder / name, retired / name)
    # The manifest sorts first, so whatever an interruption leaves is listed in it.
    for name in new:
        shutil.move(draft / name, folder / name)
