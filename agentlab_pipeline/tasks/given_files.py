"""The files of a folder or a commit that an agent may get: none that git ignores, and no secret that is not named."""

import os
import stat
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import File, bytes_in, once_per_file
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.paths import link_target
from agentlab_pipeline.core.recent import Recent
from agentlab_pipeline.core.secret_files import has_secret_name, is_secret_file
from agentlab_pipeline.core.shipped import SHIPPED
from agentlab_pipeline.tasks.ignored import not_ignored
from agentlab_pipeline.tasks.trees import (
    SECRETS,
    SETTLED_AFTER_S,
    every_file,
    linked_file,
    read_commit,
    read_file,
    read_files,
)


@dataclass(frozen=True)
class Given:
    files: dict[str, File] = field(default_factory=dict)
    # Secret files that are left out, whether or not git ignores them.
    withheld: dict[str, File] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    # By path: the target, inside the tree.
    links: dict[str, str] = field(default_factory=dict)
    # Links that lead out of it, which are left out.
    outward: list[str] = field(default_factory=list)


@once_per_file
def is_secret(path: str, file: File) -> bool:
    return is_secret_file(path, file.content)


def without_secrets(files: Mapping[str, File], named: Collection[str] = ()) -> Given:
    allowed = GitIgnoreSpec.from_lines(named)
    withheld = {path: file for path, file in files.items() if is_secret(path, file) and not allowed.match_file(path)}
    return Given({path: file for path, file in files.items() if path not in withheld}, withheld)


def given_from_commit(repository: Path, commit: str, named: Collection[str] = ()) -> Given:
    files = read_commit(repository, commit)
    given = without_secrets({path: file for path, file in files.items() if not file.link}, named)
    targets = {path: link_target(path, os.fsdecode(file.content)) for path, file in files.items() if file.link}
    links = {path: target for path, target in targets.items() if target}
    return replace(given, links=links, outward=sorted(targets.keys() - links.keys()))


_from_folders = Recent[Given](lambda given: bytes_in(given.files))


def given_from_folder(folder: Path, named: Collection[str] = ()) -> Given:
    """Callers share the answer, and must not change it. The files are read again only if one has changed."""
    root = folder.resolve()
    names = list(every_file(root))
    # What Agent Lab ships is the same for everyone, whatever checkout it is installed in.
    shipped = any(root.is_relative_to(SHIPPED / part) for part in ("task_fixtures", "grid_definitions"))
    kept = names if shipped else not_ignored(root, names)
    key = (root, kept, tuple(named), _state_of(root, names))
    return _from_folders.get(key, lambda: _read(root, names, kept, named))


def _state_of(root: Path, names: list[str]) -> object:
    """Equal to no other where a file is too new for its times to tell."""
    settled_ns = time.time_ns() - int(SETTLED_AFTER_S * 1e9)
    with suppress(OSError):
        found = [os.lstat(f"{root}/{name}") for name in names]
        found += [(root / name).stat() for name, one in zip(names, found, strict=True) if stat.S_ISLNK(one.st_mode)]
        if all(one.st_ctime_ns < settled_ns for one in found):
            return names, [(one.st_ino, one.st_size, one.st_ctime_ns) for one in found]
    return object()


def _read(root: Path, names: list[str], kept: list[str], named: Collection[str]) -> Given:
    ignored = sorted(set(names).difference(kept))
    # The operator's own `.env` is often a link to another folder.
    kept = [name for name in kept if Path(name).name != SECRETS or not (root / name).is_symlink()]
    to_folders = {name: target for name in kept if (target := _folder_target(root, name))}
    kept = [name for name in kept if name not in to_folders]
    links = {name: linked_file(root, name) for name in kept if (root / name).is_symlink()}
    given = without_secrets(read_files(root, kept), named)
    for name in filter(has_secret_name, ignored):
        with suppress(MistakeError):
            if is_secret_file(name, (file := read_file(root / name)).content):
                given.withheld[name] = file
    # A link to a file becomes a copy, so it would hand over what it leads to.
    left_out = {*ignored, *given.withheld}
    files = {name: file for name, file in given.files.items() if links.get(name) not in left_out}
    return Given(files, given.withheld, ignored, to_folders)


def _folder_target(root: Path, name: str) -> str | None:
    link = root / name
    return link_target(name, str(link.readlink()), [str(root)]) if link.is_symlink() and link.is_dir() else None
