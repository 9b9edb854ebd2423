"""What a checker offers beyond a scorer."""

from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from agentlab_pipeline.core.score import Check, Outcome
from agentlab_pipeline.scoring.criteria import failed, first_few, passed
from agentlab_pipeline.scoring.scorer import Scorer
from agentlab_pipeline.tasks.expected import Expected
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.snapshot import Snapshot
from agentlab_pipeline.workspace.tree import Tree


@dataclass
class TaskCheck:
    """What `agentlab check-task` found."""

    criteria: dict[str, Check]
    warnings: list[str] = field(default_factory=list)
    # The end of what the tests printed for the reference, if it did not pass.
    output: str = ""
    expected: Expected | None = None
    # Whether that differs from what the task's folder held before.
    recorded: bool = False

    @property
    def ok(self) -> bool:
        return all(check.outcome == Outcome.PASS for check in self.criteria.values())


@runtime_checkable
class Checker(Scorer, Protocol):
    """The scorer of the functional dimension. Subclass it for these defaults, and write `version` and `score`."""

    # Whether a result must have an HTML page, which the structural scorer then looks for.
    needs_page: bool = False

    def prepare(self, task: Task) -> None:
        """Called before any money is spent. Raises if the task's results could not be scored."""
        self.version(task)

    def check_task(self, task: Task, reference: Tree, snapshot: Snapshot, repeats: int) -> TaskCheck | None:
        """Its own way to check a task, given the reference as a result. With None, that and the starter are scored."""
        return None


def repeatability(flaky: set[str], repeats: int, advice: str = "") -> Check:
    if flaky:
        return failed(f"These differ from run to run: {first_few(sorted(flaky))}.{advice}")
    return passed(f"The reference and the starter each got the same verdicts {repeats} times.")
