"""Scores any folder, with the scorers that trials get."""

from collections.abc import Sequence
from pathlib import Path

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.score import Dimension, Score
from agentlab_pipeline.scoring.registry import scorer_for
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.kits.prepare import whole_starter
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.snapshot import capture
from agentlab_pipeline.workspace.tree import Tree


def score_folder(
    folder: Path,
    task: Task,
    dimensions: Sequence[Dimension],
    *,
    entry: str | None = None,
    real_time: bool = False,
    evidence: Path | None = None,
) -> dict[Dimension, Score]:
    """The folder is only read. With `evidence`, each dimension's screenshots are kept in a folder under it."""
    page = _relative_page(folder, entry) if entry else None
    starter, links = whole_starter(task), load_material(task).links
    found = capture(folder, starter, links)
    scores = {}
    for dimension in dimensions:
        with scratch_folder() as scratch:
            files, baseline = Tree(scratch / "files", found.files), Tree(scratch / "baseline", starter)
            kept = (evidence or scratch) / dimension
            kept.mkdir(parents=True, exist_ok=True)
            submission = Submission(
                task, files, kept, baseline, entry=page, real_time=real_time, snapshot=found.snapshot
            )
            scores[dimension] = scorer_for(task, dimension).score(submission)
    return scores


def _relative_page(folder: Path, entry: str) -> str:
    root = folder.resolve()
    page = (root / entry).resolve()
    if not (page.is_relative_to(root) and page.is_file()):
        raise BadInputError(f"--entry must name a file in {folder}, and {entry} is not one.")
    return page.relative_to(root).as_posix()
