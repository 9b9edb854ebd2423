"""Adds the scores that finished trials lack. It never calls a model."""

import logging
from functools import partial
from pathlib import Path

from agentlab_pipeline.core.blobs import get_tree
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.core.score import DIMENSIONS, Dimension, Score
from agentlab_pipeline.core.stopping import stopped_by
from agentlab_pipeline.pipeline.running.agent_stage import MAX_ATTEMPTS, STOPPED
from agentlab_pipeline.pipeline.running.causes import outside_cause
from agentlab_pipeline.pipeline.running.cores import reserve_core
from agentlab_pipeline.pipeline.running.disk import refuse_after_full_disk
from agentlab_pipeline.pipeline.running.request import TrialRequest, cell_of
from agentlab_pipeline.scoring.composite import composite
from agentlab_pipeline.scoring.registry import scorer_for
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.store.faults import describe
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.records import Attempt, ScorerCrash, Scoring
from agentlab_pipeline.store.trial import Trial
from agentlab_pipeline.tasks.task import Task, load_task, why_gone
from agentlab_pipeline.workspace.reuse import discard, owned_by
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.snapshot import MOST_LISTED, Snapshot
from agentlab_pipeline.workspace.tree import Tree

log = logging.getLogger(__name__)

# By trial: its result, or why it has none.
Results = list[tuple[Trial, Score | str]]


def scorer_versions(task: Task) -> dict[Dimension, str]:
    return {dimension: scorer_for(task, dimension).version(task) for dimension in DIMENSIONS}


def trials_to_score(lab: Lab, request: TrialRequest) -> list[Trial]:
    """The finished trials of the epoch that serves and of the one that will, or all that are stored."""
    history = lab.trials.history(request.cell_id)
    epochs = set(history.trials) if request.scope == "stored" else {history.serving_epoch, history.newest_epoch}
    finished = [trial for trial in history.all_trials() if trial.finished and trial.attempt.epoch in epochs]
    return [trial for trial in finished if request.repeat in (None, trial.attempt.repeat)]


def score_dimension(lab: Lab, request: TrialRequest, dimension: Dimension) -> Results:
    task = load_task(cell_of(lab, request).task_source)
    return [(trial, _ensure_score(lab, trial, task, dimension)) for trial in trials_to_score(lab, request)]


def combine_scores(lab: Lab, request: TrialRequest) -> list[Trial]:
    """Give a composite to each trial that has all of today's scores, and return those trials."""
    versions = scorer_versions(load_task(cell_of(lab, request).task_source))
    for trial in trials_to_score(lab, request):
        if trial.scoring and trial.scoring.versions == versions:
            continue
        found = {dimension: lab.trials.score(trial.folder, dimension, versions[dimension]) for dimension in DIMENSIONS}
        scores = {dimension: stored.result.score for dimension, stored in found.items() if stored}
        if len(scores) == len(DIMENSIONS):
            number = trial.scoring.number + 1 if trial.scoring else 1
            combined = composite(scores["functional"], scores["sonar"])
            trial.folder.add_scoring(Scoring(number=number, versions=versions, composite=combined))
            lab.ledger.record_change(request.cell_id)
            discard(trial.folder)
    return [trial for trial in trials_to_score(lab, request) if trial.scoring and trial.scoring.versions == versions]


def _ensure_score(lab: Lab, trial: Trial, task: Task, dimension: Dimension) -> Score | str:
    version = scorer_for(task, dimension).version(task)
    problem = ""
    for _ in range(MAX_ATTEMPTS):
        if stored := lab.trials.score(trial.folder, dimension, version):
            return stored.result
        try:
            with reserve_core(lab.stop), stopped_by(lab.stop):
                # Another process may have scored it during the wait.
                if stored := lab.trials.score(trial.folder, dimension, version):
                    return stored.result
                return trial.folder.add_score(dimension, version, partial(_score, lab, trial, task, dimension))
        except Exception as error:
            if lab.stop.is_set():
                return STOPPED
            log.debug("The %s scorer crashed on %s", dimension, trial.folder.path, exc_info=True)
            if cause := outside_cause(lab.home, task.source, error):
                # No fault of the scorer's, so the trial only waits for its score.
                return cause
            problem = describe(error)
    trial.folder.add_crash(ScorerCrash(dimension=dimension, version=version, error=problem))
    lab.ledger.record_change(trial.attempt.cell.id)
    return f"The {dimension} scorer crashed: {problem}"


def _score(lab: Lab, trial: Trial, task: Task, dimension: Dimension, evidence: Path) -> Score:
    with scratch_folder() as scratch, owned_by(trial.folder):
        files, baseline = trial.folder.result(trial.attempt, lab.blobs), get_tree(lab.blobs, trial.attempt.baseline)
        submission = Submission(
            task=task,
            result_tree=Tree(scratch / "files", files),
            start_tree=Tree(scratch / "baseline", baseline),
            evidence=evidence,
            transcript=trial.folder.read_transcript(),
            prompt=trial.attempt.cell.brief.prompt,
            kit=trial.attempt.cell.brief.kit,
            snapshot=_snapshot_of(trial.attempt, baseline.keys() - files.keys()),
            image=trial.attempt.cell.brief.image,
            layer=trial.folder.layer if task.whole_container else None,
        )
        result = scorer_for(task, dimension).score(submission)
        # Stopping ends the scorer's own processes, and their death must not pass for a verdict.
        lab.stop.raise_if_set()
        refuse_after_full_disk(scratch)
        if gone := why_gone(task.source):
            # The scorer would have taken the task for one with no reference, or no hidden tests.
            raise AgentLabError(gone)
    return result


def _snapshot_of(attempt: Attempt, absent: set[str]) -> Snapshot:
    """Where deletions were not recorded, a file counts as deleted only if it cannot have been left out."""
    taken = Snapshot(links=attempt.links, deleted=attempt.deleted or (), left_out=attempt.left_out)
    if attempt.deleted is not None or len(attempt.left_out) >= MOST_LISTED:
        return taken
    deleted = sorted(path for path in absent if path.isprintable() and not taken.leaves_out(path))
    return taken.model_copy(update={"deleted": tuple(deleted)})
