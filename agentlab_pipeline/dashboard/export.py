"""Writes trials' trajectories to a folder, without their secrets."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.dashboard.atif import trajectory
from agentlab_pipeline.dashboard.redaction.documents import redacted, secrets_in
from agentlab_pipeline.dashboard.redaction.known import known_secrets
from agentlab_pipeline.dashboard.redaction.redactor import Redactor
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.store.blobs import FolderBlobs
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.trial import Trial


class Exported(NamedTuple):
    files: list[Path]
    # Those from which a secret was taken.
    redacted: list[Path]


def export_atif(lab: Lab, grid: RegisteredGrid | None, folder: Path) -> Exported:
    """A secret that is found in one trajectory is taken out of all, so they are made twice."""
    if folder.resolve().is_relative_to(lab.home.root):
        raise BadInputError(f"{folder} is inside {lab.home.root}, where the trials are kept. Choose another folder.")
    cell_ids = lab.trials.cell_ids()
    secrets = known_secrets(filter(None, map(lab.trials.find_cell, cell_ids)), FolderBlobs(lab.home.blobs))
    for name, content in _trajectories(lab, grid):
        secrets |= secrets_in(name, content)
    redactor, exported = Redactor(secrets.difference(cell_ids)), Exported([], [])
    for name, content in _trajectories(lab, grid):
        try:
            write_file(folder / name, clean := redacted(name, content, redactor), durable=False)
        except OSError as error:
            raise BadInputError(f"Cannot write {folder}: {error.strerror}.") from None
        exported.files.append(folder / name)
        exported.redacted.extend([folder / name] * (clean != content))
    return exported


def _trajectories(lab: Lab, grid: RegisteredGrid | None) -> Iterator[tuple[str, bytes]]:
    for cell_id in sorted(grid.members if grid else lab.trials.cell_ids()):
        history = lab.trials.history(cell_id)
        for repeat, trial in sorted(history.trials.get(history.serving_epoch, {}).items()):
            if grid is None or repeat >= grid.first_repeat:
                task = re.sub(r"[^\w.+-]", "_", trial.attempt.cell.brief.task)[:50]
                name = f"{task}__{cell_id}__{repeat}"
                extra = _about(lab, trial, grid.labels_of(cell_id) if grid else trial.attempt.cell.axes)
                document = trajectory(trial.attempt, trial.folder.read_transcript(), name, extra)
                yield f"{name}.json", json.dumps(document, indent=1).encode()


def _about(lab: Lab, trial: Trial, axes: dict[str, str]) -> dict[str, object]:
    attempt = trial.attempt
    scores = (lab.trials.scores(trial.folder, trial.scoring) if trial.scoring else None) or {}
    return {
        "task": attempt.cell.brief.task,
        "cell_id": attempt.cell.id,
        "epoch": attempt.epoch,
        "repeat": attempt.repeat,
        "axes": axes,
        "provider": attempt.cell.brief.provider,
        "started_at": attempt.started_at.isoformat(),
        "status": trial.status,
        "ending": attempt.ending,
        "error": trial.error,
        "scores": {dimension: score.result.score for dimension, score in scores.items()},
        "works": scores["functional"].result.works if "functional" in scores else None,
    }
