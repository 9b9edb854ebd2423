"""Lays out what the agent starts from."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from agentlab_pipeline.core.blobs import Blobs, File, get_tree, put_tree
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.tasks.task import Task, load_task
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.kits.mounts import dependency_mounts
from agentlab_pipeline.workspace.kits.prepare import with_project
from agentlab_pipeline.workspace.prompt import first_message
from agentlab_pipeline.workspace.starting import set_up_for_agent
from agentlab_pipeline.workspace.task_sandbox import run_setup


class Baseline(NamedTuple):
    """The workspace once the task's set-up has run."""

    # The digest of its tree of regular files.
    digest: str
    files: Mapping[str, File]
    links: dict[str, str]


def prepare_starting_files(lab: Lab, cell: Cell) -> dict[str, File]:
    """Does the slow part that a cell's attempts share, installing and proving its kit, before any money is reserved."""
    files = _stored_files(lab.blobs, cell)
    if cell.brief.kit:
        # A broken kit must not keep finished trials from their scores. Each attempt meets the error, and records it.
        with suppress(Exception):
            return with_project(load_task(cell.task_source), cell.brief, files)
    return files


def _stored_files(blobs: Blobs, cell: Cell) -> dict[str, File]:
    """Raises unless all that the cell's id promises is there, byte for byte."""
    if cell.brief.cell_id() != cell.id:
        raise AgentLabError(f"The stored settings of cell {cell.id} were edited: they no longer give its id.")
    first_message(cell.brief, blobs)
    # The tree may still be in memory, though the home has lost it.
    blobs.get(cell.brief.files)
    return get_tree(blobs, cell.brief.files)


def starting_files_of(blobs: Blobs, cell: Cell, task: Task) -> dict[str, File]:
    files = _stored_files(blobs, cell)
    return with_project(task, cell.brief, files) if cell.brief.kit else files


def prepare_workspace(blobs: Blobs, cell: Cell, task: Task, checkout: Checkout, stop: Stop) -> Baseline:
    """For one attempt. The set-up runs each time, since a snapshot leaves out what it installs."""
    brief = cell.brief

    def run(command: str) -> None:
        mounts = dependency_mounts(checkout.folder) if brief.kit else []
        run_setup(task, command, checkout.folder, stop, mounts, for_agent=True)

    found = set_up_for_agent(
        checkout, brief.links, partial(run, brief.setup) if brief.setup else None, git_init=brief.git_init
    )
    is_new = brief.kit or found.files != checkout.files
    return Baseline(put_tree(blobs, found.files) if is_new else brief.files, found.files, found.snapshot.links)
