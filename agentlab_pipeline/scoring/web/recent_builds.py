"""Lets the scorers of one submission share one build, though each has its own copy of the files."""

import threading
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath

from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.web.builder import Build, build_project
from agentlab_pipeline.scoring.web.project import Project
from agentlab_pipeline.tasks.trees import tree_digest

REMEMBERED_BUILDS = 64
LARGEST_REMEMBERED_BYTES = 4 * 2**20

_slots_lock = threading.Lock()


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    build: Build | None = None


def build_once(submission: Submission, project: Project) -> Build:
    task, files = submission.task, submission.result
    key = (tree_digest(files), project.folder, task.folder)
    with _slots_lock:
        slot = _slot_for(key)
    with slot.lock:
        build = slot.build or build_project(task, files, project)
        if sum(len(file.content) for file in build.written.values()) <= LARGEST_REMEMBERED_BYTES:
            slot.build = build
        return build


@lru_cache(REMEMBERED_BUILDS)
def _slot_for(key: tuple[str, PurePosixPath, Path]) -> _Slot:
    return _Slot()
