"""Which of a result's changes are laid over a fresh copy of the starter, and which are undone or dropped."""

import os
import posixpath
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.paths import all_folders, folders_of
from agentlab_pipeline.scoring.checkers.hidden_tests.manifests import is_manifest, with_runner_settings
from agentlab_pipeline.scoring.checkers.hidden_tests.scratch_tests import scratch_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.project.imports import Imports
from agentlab_pipeline.tasks.project.roles import Roles, is_code
from agentlab_pipeline.tasks.trees import link_to, read_file

# `python -m pytest` looks in the working folder first, so a new module with such a name would run in its place.
_RUNNER_MODULES = sys.stdlib_module_names | {
    *("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments", "xmlrunner", "coverage")
}
_LOADED_BY_OPTION = re.compile(r"(?<!\S)(?:--config|--require|--import|--rcfile|-r)[ =]+[\"']?(?:\./)?([\w./-]+)")
MADE_BY_SETUP = "the set-up makes it afresh"
BUILD_OUTPUT = "git ignores it, and no changed file imports it"


@dataclass(frozen=True)
class Changes:
    patch: Patch
    # Whether any of the patch is the result's own.
    changed_anything: bool
    undone: list[str]
    # By path: why.
    dropped: dict[str, str]


def changes_of(work: Work, suite: Suite, prepared: Path) -> Changes:
    """`prepared` is the starter once its set-up has run."""
    written = {path: file for path, file in work.patch.written.items() if file != _file_at(prepared, path)}
    dropped = _generated(written, work, suite, prepared)
    written = {path: file for path, file in written.items() if path not in dropped}
    protection = _Protection(suite, Patch(written, work.patch.deleted))
    undone = {path for path in (*written, *work.patch.deleted) if protection.covers(path)}
    undone |= {path for path in work.patch.deleted if protection.shares(path) and path in suite.solved}
    deleted = [path for path in work.patch.deleted if path not in undone]

    # A file cannot take the place of a folder that stays, nor a folder that of a file.
    staying = {*suite.starter, *protection.hidden}.difference(deleted)
    folders = all_folders(staying)
    for path in written:
        if path in folders or not staying.isdisjoint(set(folders_of(path)) - written.keys()):
            undone.add(path)
    written = {path: file for path, file in written.items() if path not in undone}
    changed_anything = bool(deleted or written.keys() - work.given)

    for path in filter(protection.shares, {*written, *suite.reference.written}.difference(undone, deleted)):
        if (file := written.get(path) or _file_at(prepared, path)) and (merged := _merged(path, file, suite)) != file:
            own = path in written and _differs_in_settings(path, file, suite)
            written[path] = merged
            undone |= {path} if own else set()
    named = sorted(path for path in undone.difference(work.given) if not _is_as_hidden(path, work, suite))
    return Changes(Patch(written, deleted), changed_anything, named, dict(work.left_out) | dropped)


def _is_as_hidden(path: str, work: Work, suite: Suite) -> bool:
    if path in work.patch.written:
        return work.patch.written[path] == suite.hidden.written.get(path)
    return path in suite.hidden.deleted


def _file_at(root: Path, path: str) -> File | None:
    """Follows no link, which the set-up may have left."""
    if any((root / folder).is_symlink() for folder in folders_of(path)):
        return None
    if (root / path).is_symlink():
        return link_to(str((root / path).readlink()))
    return read_file(root / path) if (root / path).is_file() else None


def _merged(path: str, file: File, suite: Suite) -> File:
    if file.link:
        return suite.solved.get(path, File(b""))
    starter, reference = (tree[path].content if path in tree else None for tree in (suite.starter, suite.solved))
    return File(with_runner_settings(path, file.content, starter, reference), file.executable)


def _differs_in_settings(path: str, file: File, suite: Suite) -> bool:
    starter = suite.starter[path].content if path in suite.starter else None
    return file.link or with_runner_settings(path, file.content, starter, starter) != file.content


def _generated(written: Mapping[str, File], work: Work, suite: Suite, prepared: Path) -> dict[str, str]:
    """Build output may be stale, and what the set-up installed may be the test runner itself."""
    if suite.checks.editable:
        return {}
    tracked = {*suite.starter, *suite.reference.written}
    if written.keys() <= tracked:
        return {}
    folders = {"", *all_folders(tracked)}
    kinds = cache(lambda: {posixpath.splitext(path)[1] for path in tracked})
    beside = {path.rpartition("/")[0] for path in work.ignored}
    near = (path for path in work.patch.over(suite.starter) if path.rpartition("/")[0] in beside)
    sources = {_stem(path) for path in near if path not in work.ignored and is_code(path)}
    found, may_be_source = {}, set()
    for path in written.keys() - tracked:
        outermost_new = next((place for place in folders_of(path) if place not in folders), path)
        is_in_the_setups = outermost_new not in tracked and os.path.lexists(prepared / outermost_new)
        is_derived = _stem(path) in sources and path in work.ignored
        is_usual = outermost_new == path and (is_code(path) or posixpath.splitext(path)[1] in kinds())
        if is_in_the_setups:
            found[path] = MADE_BY_SETUP
        elif path in work.ignored and (is_derived or not is_usual):
            found[path] = BUILD_OUTPUT
        if path in found and not is_derived and not os.path.lexists(prepared / path):
            may_be_source.add(path)
    imports, pending = Imports(may_be_source), [path for path in written if path not in found]
    while pending and may_be_source:
        path = pending.pop()
        used = imports.used_by(path, written[path])
        if path in suite.starter:
            used -= imports.of(path, suite.starter[path].content)
        pending += [one for one in used if found.pop(one, None)]
    return dict(sorted(found.items()))


def _stem(path: str) -> str:
    """`a.js`, `a.js.map` and `a.d.ts` are all made from `a.ts`."""
    return posixpath.splitext(path.removesuffix(".map"))[0].removesuffix(".d")


class _Protection:
    """Which paths a result may not change. Roles come from the task's copy of a file, not the result's."""

    def __init__(self, suite: Suite, patch: Patch) -> None:
        self._suite, self._patch, self._checks = suite, patch, suite.checks
        # Black-box tests use nothing of the workspace's, so no path needs protecting.
        self.hidden = set() if self._checks.black_box else {*suite.hidden.written}
        self._named = GitIgnoreSpec.from_lines(self._checks.protected)

    def covers(self, path: str) -> bool:
        suite = self._suite
        if path in self.hidden:
            return True
        if path in self._checks.editable:
            return False
        if not suite.is_editable(path) or self._named.match_file(path):
            return True
        if self._checks.black_box:
            return False
        if suite.roles.is_setting(path):
            return True
        if path in suite.starter or path in suite.solved:
            return suite.roles.is_test_code(path) or self._runs_the_tests(path)
        roles = self._roles_in_result
        is_test = roles.is_test_code(path) and not roles.is_imported_by_product(path)
        return is_test or self._shadows(path) or path in self._scratch_tests

    def shares(self, path: str) -> bool:
        """Whether it is a manifest, in which only the runner's settings are protected."""
        return is_manifest(path) and not self._checks.black_box and path not in self._checks.editable

    @cached_property
    def _scratch_tests(self) -> set[str]:
        return scratch_tests(self._patch.written, self._suite)

    @cached_property
    def _roles_in_result(self) -> Roles:
        suite = self._suite
        return Roles(suite.hidden.over(self._patch.over(suite.starter)), suite.collected, suite.needed)

    def _runs_the_tests(self, path: str) -> bool:
        command, file = self._checks.command, self._suite.starter.get(path)
        if file is None or path not in command or path in self._suite.needed:
            return False
        if self._checks.from_output and re.search(
            rf"(?:^|[;&|(]|\bsh|bash)\s*(?:\./)?{re.escape(path)}(?!\S)", command
        ):
            return True
        return path in _LOADED_BY_OPTION.findall(command) or b"junit" in file.content.lower()

    def _shadows(self, path: str) -> bool:
        top, _, rest = path.partition("/")
        is_module = (rest.startswith("__init__.") or not rest) and path.endswith((".py", ".so"))
        is_new = not any(other.startswith(f"{top}/") for other in self._suite.solved) if is_module else False
        return is_new and top.partition(".")[0] in _RUNNER_MODULES
