"""A repository's changes, newest first. A merged pull request is one change."""

import heapq
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.tasks.trees import git

MOST_COMMITS_IN_A_PULL_REQUEST = 30
_LONG_LIVED = r"(?:\S+/)?(?:main|master|trunk|stable|develop|dev|next|release\S*|v?\d+\.[\dx]+\S*)"
_JOINS_BRANCHES = re.compile(rf"(?i)merge (?:(?:remote-tracking )?branch |tag )?'?{_LONG_LIVED}'?(?:\s|$)")
_PULL_REQUEST = re.compile(r"Merge pull request |Merged PR \d|Merged in \S+ \(pull|Pull request #\d|.*\(#\d+\)$")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,64})")


class Commit(NamedTuple):
    hash: str
    parents: tuple[str, ...]
    time: int
    message: str

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0].strip()


@dataclass(frozen=True)
class Change:
    """What a commit changes against its first parent."""

    repository: Path
    commit: Commit
    # A pull request's own commits, oldest first.
    merged: tuple[Commit, ...] = ()

    @property
    def hash(self) -> str:
        return self.commit.hash

    @property
    def parent(self) -> str:
        return self.commit.parents[0]

    @property
    def date(self) -> datetime:
        return datetime.fromtimestamp(self.commit.time, UTC)

    @cached_property
    def lines(self) -> dict[str, int]:
        """By path, how many lines it adds and removes. A moved file counts as removed and added."""
        rows = (row.split("\t", 2) for row in os.fsdecode(self._diff("--numstat", "-z")).split("\0")[:-1])
        return {path: 0 if added == "-" else int(added) + int(removed) for added, removed, path in rows}

    def patch(self, paths: list[str], context: int = 3) -> str:
        literal = [f":(literal){path}" for path in paths]
        return self._diff("--patch", f"--unified={context}", paths=literal).decode(errors="replace") if paths else ""

    def patch_digest(self, paths: list[str]) -> str:
        """The same for a cherry-picked copy."""
        changed = [line for line in self.patch(paths, 0).splitlines() if re.match(r"(?!--- |\+\+\+ )[-+]", line)]
        return digest_of("".join("".join(changed).split()).encode())[:16]

    def _diff(self, *options: str, paths: list[str] | None = None) -> bytes:
        # Unlike `git diff`, this ignores the user's settings for diffs.
        command = ("diff-tree", "-r", "--relative", "--no-renames", "--ignore-submodules", *options)
        return git(self.repository, *command, self.parent, self.hash, "--", *(paths or ()))


class History:
    def __init__(self, repository: Path, tip: str, since: datetime | None = None) -> None:
        self._repository = repository
        self._commits = {commit.hash: commit for commit in _log(repository, tip, since)}
        self._queue: list[tuple[int, int, str]] = []
        # Git lists a child before its parents, which breaks ties between equal times.
        self._rank = {commit: rank for rank, commit in enumerate(self._commits)}
        self._seen: set[str] = set()
        self._add(tip)

    def __iter__(self) -> Iterator[Change]:
        while self._queue:
            commit = self._commits[heapq.heappop(self._queue)[2]]
            merged = self._pull_request(commit) if len(commit.parents) > 1 else ()
            self._add(*(commit.parents if merged is None else commit.parents[:1]))
            if merged is not None:
                yield Change(self._repository, commit, merged)

    def split(self, change: Change) -> None:
        """Offers a pull request's commits one by one as well."""
        self._add(*change.commit.parents)

    def parents_of(self, commit: str) -> tuple[str, ...]:
        return self._commits[commit].parents

    def is_reverted(self, change: Change) -> bool:
        hashes = [commit.hash for commit in (change.commit, *change.merged)]
        own = {named for commit in change.merged for named in _REVERTS.findall(commit.message)}
        return any(one.startswith(named) for named in self._reverted - own for one in hashes)

    @cached_property
    def _reverted(self) -> set[str]:
        return {named for commit in self._commits.values() for named in _REVERTS.findall(commit.message)}

    def _add(self, *hashes: str) -> None:
        for one in hashes:
            if one in self._commits and one not in self._seen:
                self._seen.add(one)
                heapq.heappush(self._queue, (-self._commits[one].time, self._rank[one], one))

    def _pull_request(self, merge: Commit) -> tuple[Commit, ...] | None:
        """None for a merge that joins two long-lived branches, whose changes are taken one by one."""
        if len(merge.parents) > 2 or _JOINS_BRANCHES.match(merge.subject):
            return None
        most = MOST_COMMITS_IN_A_PULL_REQUEST
        merged = _log(self._repository, "..".join(merge.parents), most=most + 1)
        requests = [commit for commit in merged if _PULL_REQUEST.match(commit.subject)]
        if len(merged) > most or len(requests) > 1 or any(len(commit.parents) > 1 for commit in requests):
            return None
        return tuple(commit for commit in reversed(merged) if len(commit.parents) == 1)


def _log(repository: Path, revisions: str, since: datetime | None = None, most: int = -1) -> list[Commit]:
    options = [f"--max-count={most}", *([f"--max-age={int(since.timestamp())}"] if since else [])]
    listing = git(
        repository,
        "rev-list",
        "--date-order",
        "--encoding=UTF-8",
        "--format=%x00%H %ct %P%n%B%x00",
        *options,
        revisions,
    )
    entries = (entry.partition("\n") for entry in listing.decode(errors="replace").split("\0")[1::2])
    return [
        Commit(fields[0], tuple(fields[2:]), int(fields[1]), message.replace("\r\n", "\n").strip())
        for head, _, message in entries
        if (fields := head.split())
    ]
