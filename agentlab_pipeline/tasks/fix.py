"""A commit, split into its tests and its fix."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from agentlab_pipeline.core.blobs import File, changed_from
from agentlab_pipeline.core.form import MistakeError, quoted
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.project.roles import Roles, is_build_setting, is_code
from agentlab_pipeline.tasks.project.syntax import family_of
from agentlab_pipeline.tasks.trees import git, read_commit


@dataclass(frozen=True)
class Fix:
    before: Mapping[str, File]
    after: Mapping[str, File]
    roles: Roles
    # The tests and runner settings that the commit changes, and its other changes.
    hidden: Patch
    reference: Patch

    @property
    def files(self) -> dict[str, File]:
        """By their paths in a task's folder."""
        return {f"{side}/{path}": file for side, patch in self._sides.items() for path, file in patch.written.items()}

    @property
    def deletes(self) -> dict[str, list[str]]:
        return {side: list(patch.deleted) for side, patch in self._sides.items() if patch.deleted}

    @property
    def _sides(self) -> dict[str, Patch]:
        return {"hidden": self.hidden, "reference": self.reference}


def read_fix(repository: Path, parent: str, commit: str) -> Fix:
    before, after = read_commit(repository, parent), read_commit(repository, commit)
    changed = changed_from(before, after)
    deleted = sorted(before.keys() - after.keys())
    roles = Roles(after)
    tests = roles.for_the_tests(changed) | (Roles(before).for_the_tests(deleted) if deleted else set())
    # A result could not list a test that it never sees. Where the fix adds source, the same file may list that too.
    if not any(is_code(path) for path in changed.keys() - before.keys() - tests):
        tests |= set(filter(is_build_setting, listing_new_tests(before, after, changed.keys() - tests, tests)))

    def side(for_tests: bool) -> Patch:
        written = {path: file for path, file in changed.items() if (path in tests) == for_tests}
        return Patch(written, [path for path in deleted if (path in tests) == for_tests])

    return Fix(before, after, roles, side(for_tests=True), side(for_tests=False))


def listing_new_tests(
    before: Mapping[str, File], after: Mapping[str, File], paths: Iterable[str], tests: Iterable[str]
) -> list[str]:
    """Those of `paths` that come to name a new test file, as CMake and Rust's `mod` need. Parsed languages do not."""
    new = (path for path in tests if path not in before and is_code(path) and family_of(path) is None)
    stems = {os.fsencode(PurePosixPath(path).stem) for path in new}

    def named(tree: Mapping[str, File], path: str) -> set[bytes]:
        text = tree[path].content if path in tree else b""
        words = re.findall(rb"\bmod (\w+);", text) if path.endswith(".rs") else re.findall(rb"[\w-]+", text)
        return stems.intersection(words)

    listings = (path for path in paths if stems and (is_build_setting(path) or path.endswith(".rs")))
    return sorted(path for path in listings if named(after, path) - named(before, path))


def hash_of(repository: Path, revision: str) -> str:
    git(repository, "rev-parse", "--git-dir")
    try:
        return git(repository, "rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}").decode().strip()
    except MistakeError:
        raise MistakeError(f"The repository {repository} has no commit {quoted(revision)}.") from None
