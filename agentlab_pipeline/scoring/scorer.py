"""What a scorer is given, and what it must offer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Protocol

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.score import Score
from agentlab_pipeline.core.transcript import Event
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.snapshot import Snapshot
from agentlab_pipeline.workspace.tree import Tree

NOT_A_PROJECT = "A Harbor task's result is a container, of which only some changed files could be read."


@dataclass(frozen=True)
class Submission:
    """`result` and `start` give the files in memory, at no cost. `files` and `baseline` write them to folders."""

    task: Task
    # Regular files only, within the snapshot's limits.
    result_tree: Tree | Path
    # An empty folder. What the scorer writes here is stored with the score.
    evidence: Path
    # The files that the agent started from, where known.
    start_tree: Tree | Path | None = None
    # None for a folder that no agent of ours wrote.
    transcript: Sequence[Event] | None = None
    # What the agent was asked, so that a scorer can tell what it was not asked.
    prompt: str = ""
    # The page to open, where it is not `index.html`.
    entry: str | None = None
    real_time: bool = False
    # The brief's `kit`.
    kit: str | None = None
    # Its links and deletions, and what the result lacks.
    snapshot: Snapshot = field(default_factory=Snapshot)
    # The brief's `image`.
    image: str | None = None
    # For a trial of a Harbor task: the archive of all that the agent changed. `result` has only some of it.
    layer: Path | None = None

    @cached_property
    def result(self) -> Mapping[str, File]:
        return _as_tree(self.result_tree).files

    @cached_property
    def start(self) -> Mapping[str, File] | None:
        return _as_tree(self.start_tree).files if self.start_tree else None

    @property
    def files(self) -> Path:
        """This scorer's own copy, outside any checkout."""
        return _as_tree(self.result_tree).folder

    @property
    def baseline(self) -> Path | None:
        return _as_tree(self.start_tree).folder if self.start_tree else None


def _as_tree(given: Tree | Path) -> Tree:
    return Tree(given) if isinstance(given, Path) else given


class Scorer(Protocol):
    """Called from several threads at once."""

    def version(self, task: Task) -> str:
        """Changes whenever the same files could score differently. Cheap, and matches `[a-z0-9._-]+`."""

    def score(self, submission: Submission) -> Score:
        """Raises when the scorer itself fails. A broken submission is a low score, not an exception."""
