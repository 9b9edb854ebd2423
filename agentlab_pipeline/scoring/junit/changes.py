"""Which of an agent's changes are laid over a fresh copy of the starter, and which are undone."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.junit.manifest import with_starter_settings
from agentlab_pipeline.tasks.checks import PROTECTED, Checks
from agentlab_pipeline.tasks.trees import read_file

# `python -m pytest` looks in the working folder first, so a new module with such a name would run in its place.
_RUNNER_MODULES = sys.stdlib_module_names | {"pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"}


@dataclass
class Changes:
    written: dict[str, File] = field(default_factory=dict)
    deleted: list[str] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)


def changes_of(
    submitted: Path, checks: Checks, starter: Mapping[str, File], hidden: Collection[str], prepared: Path
) -> Changes:
    """`hidden` are the paths that the tests will take, and `prepared` is the starter once its set-up has run."""
    guard = _Guard(checks, starter, hidden, prepared)
    files = {path.relative_to(submitted).as_posix(): path for path in submitted.rglob("*") if path.is_file()}
    changes = Changes()
    for name, file in starter.items():
        if name not in files:
            (changes.undone if guard.protects(name) else changes.deleted).append(name)
    staying = {*starter, *hidden}.difference(changes.deleted)
    folders = {folder for name in staying for folder in _folders_of(name)}
    for name, path in sorted(files.items()):
        if (file := read_file(path)) == starter.get(name):
            continue
        if guard.is_generated(name):
            continue
        if guard.protects(name) or name in folders or not staying.isdisjoint(_folders_of(name)):
            changes.undone.append(name)
            continue
        changes.written[name] = file
        if path.name == "package.json" and not checks.black_box and name not in checks.editable:
            content = with_starter_settings(file.content, starter[name].content if name in starter else None)
            if content != file.content:
                changes.written[name] = File(content)
                changes.undone.append(name)
    return changes


def _folders_of(name: str) -> list[str]:
    """Outermost first."""
    return [str(folder) for folder in reversed(PurePosixPath(name).parents[:-1])]


class _Guard:
    def __init__(self, checks: Checks, starter: Mapping[str, File], hidden: Collection[str], prepared: Path) -> None:
        self._checks, self._hidden, self._prepared = checks, hidden, prepared
        self._given = {*starter, *(folder for name in starter for folder in _folders_of(name))}
        # Black-box tests use nothing of the workspace's, so nothing in it can sway them.
        self._protected = GitIgnoreSpec.from_lines([*(() if checks.black_box else PROTECTED), *checks.protected])
        self._editable = GitIgnoreSpec.from_lines(checks.editable or ["*"])
        ignored = starter.get(".gitignore", File(b"")).content.decode(errors="replace").splitlines()
        self._ignored = GitIgnoreSpec.from_lines(ignored)

    def protects(self, name: str) -> bool:
        if name in self._hidden:
            return True
        if name in self._checks.editable:
            return False
        return not self._editable.match_file(name) or self._protected.match_file(name) or self._shadows(name)

    def is_generated(self, name: str) -> bool:
        """Build output may be stale, and what the set-up installed may be the test runner itself."""
        if name in self._given or self._checks.editable:
            return False
        outermost_new = next(path for path in (*_folders_of(name), name) if path not in self._given)
        return self._ignored.match_file(name) or os.path.lexists(self._prepared / outermost_new)

    def _shadows(self, name: str) -> bool:
        top, _, rest = name.partition("/")
        is_module = rest.startswith("__init__.") or not rest
        is_python = is_module and name.endswith((".py", ".so")) and top.partition(".")[0] in _RUNNER_MODULES
        return is_python and top not in self._given and not self._checks.black_box
