"""What an agent left, in the form in which it is stored."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.core.blobs import Blobs, File, changed_from, put_tree
from agentlab_pipeline.core.stopping import Stop, stopped_by
from agentlab_pipeline.images.store import stored_image
from agentlab_pipeline.pipeline.running.workspace_stage import Baseline
from agentlab_pipeline.tasks.trees import links_as_files
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.container.changes import changes_in
from agentlab_pipeline.workspace.container.layer import open_layer
from agentlab_pipeline.workspace.container.starting import change_files
from agentlab_pipeline.workspace.diff import diff_trees
from agentlab_pipeline.workspace.snapshot import Snapshot
from agentlab_pipeline.workspace.starting import without_repository


class Result(NamedTuple):
    baseline: Baseline
    files: dict[str, File]
    snapshot: Snapshot
    diff: str
    # The archive of a container's changes.
    layer: Path | None = None


@contextmanager
def result_of(blobs: Blobs, assignment: Assignment, checkout: Checkout, baseline: Baseline) -> Iterator[Result]:
    before, brief, task = baseline.files, assignment.cell.brief, assignment.task
    found = checkout.capture(before, baseline.links.keys() & brief.links.keys())
    taken = without_repository(found.snapshot) if brief.git_init else found.snapshot
    changed = changed_from(before, found.files)
    image = stored_image(brief.image) if brief.image else None
    if assignment.layer is None or image is None:
        after = changed | links_as_files(
            {path: to for path, to in taken.links.items() if baseline.links.get(path) != to}
        )
        # A file that was left out is not shown as deleted.
        shown = {path: before[path] for path in (*after, *taken.deleted) if path in before}
        yield Result(baseline, found.files, taken, diff_trees(shown, after))
        return
    # A result is kept even after a stop.
    with stopped_by(Stop()):
        # An agent may write to `assignment.workspace` without a sandbox.
        change_files(task, image, assignment.layer, changed, taken.deleted)
        with open_layer(assignment.layer) as layer:
            archive = layer.pack()
            start, files, diff = changes_in(task, image, assignment.layer, before)
            deleted = Snapshot(deleted=tuple(sorted(start.keys() - files.keys())))
            yield Result(Baseline(put_tree(blobs, start), start, {}), files, deleted, diff, archive)
