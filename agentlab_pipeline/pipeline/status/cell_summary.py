"""A cell's newest epoch in summary."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from agentlab_pipeline.core.score import Outcome
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.trial import Trial


@dataclass(frozen=True)
class CellSummary:
    trials: list[Trial]
    # By dimension, and for the composite: a value per scored trial.
    scores: dict[str, list[float | None]]
    # How many trials failed each functional criterion.
    failed_criteria: dict[str, int]
    # How many repeats the cell has, or a grid asks for.
    repeats: int
    # Those that a grid asks for, that ended in an error, and that nobody is trying again.
    errored: list[Trial]


def summarize_cell(lab: Lab, cell_id: str) -> CellSummary:
    # Before the folders, so that a trial which ends meanwhile is not judged by the attempt before.
    running = {trial.repeat for trial in lab.ledger.running_trials() if trial.cell_id == cell_id}
    history = lab.trials.history(cell_id)
    trials = list(history.newest_trials.values())
    asked = history.awaited_repeats.union(*(grid.repeats_of(cell_id) for grid in lab.grids.with_cell(cell_id)))
    errored = [trial for trial in trials if trial.status == "error" and trial.attempt.repeat in asked - running]
    scores: dict[str, list[float | None]] = defaultdict(list)
    failed: Counter[str] = Counter()
    for trial in trials:
        if trial.scoring and (stored := lab.trials.scores(trial.folder, trial.scoring)):
            scores["composite"].append(trial.scoring.composite)
            for dimension, score in stored.items():
                scores[dimension].append(score.result.score)
            criteria = stored["functional"].result.criteria
            failed.update(name for name, check in criteria.items() if check.outcome is Outcome.FAIL)
    repeats = len(asked | history.scored_repeats(history.newest_epoch))
    return CellSummary(trials, scores, dict(failed.most_common()), repeats, errored)
