"""What is still to be run or scored."""

from collections.abc import Iterable
from functools import cache

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.core.score import Dimension
from agentlab_pipeline.pipeline.running.agent_stage import predict_refusal
from agentlab_pipeline.pipeline.running.request import TrialRequest, cell_of, repeats_wanted
from agentlab_pipeline.pipeline.running.scoring_stage import scorer_versions, trials_to_score
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.tasks.task import load_task, why_gone


def missing_trials(lab: Lab, grid: RegisteredGrid) -> list[TrialRequest]:
    """Those with no result, or without today's scores. All first repeats come before any second."""
    versions = [todays_versions(source) for source in grid.task_sources]
    requests = []
    for cell_id, member in grid.members.items():
        history = lab.trials.history(cell_id)
        for repeat in repeats_wanted(lab, grid, TrialRequest(cell_id), history):
            trial = history.newest_trials.get(repeat)
            if not (trial and trial.scoring and versions[member.task_source] in (None, trial.scoring.versions)):
                requests.append(TrialRequest(cell_id, grid.name, repeat))
    return sorted(requests, key=lambda request: request.repeat or 0)


def cells_to_launch(lab: Lab, grid: RegisteredGrid) -> list[str]:
    """Those that lack trials, in the grid's order. Raises if the ledger would refuse them all."""
    lacking = {request.cell_id for request in missing_trials(lab, grid)}
    cells = [cell_id for cell_id in grid.members if cell_id in lacking]
    refusal = None
    if all(refusal := predict_refusal(lab, TrialRequest(cell_id, grid.name)) for cell_id in cells) and refusal:
        raise AgentLabError(refusal.reason)
    return cells


def cells_to_rescore(lab: Lab, cell_ids: Iterable[str], grid: str | None) -> list[TrialRequest]:
    """Those with a finished trial, of any epoch, that lacks today's scores."""
    versions = cache(todays_versions)

    def is_outdated(request: TrialRequest) -> bool:
        trials = trials_to_score(lab, request)
        return any(not t.scoring or t.scoring.versions != versions(cell_of(lab, request).task_source) for t in trials)

    return list(filter(is_outdated, (TrialRequest(cell_id, grid, scope="stored") for cell_id in cell_ids)))


def is_orphan(lab: Lab, cell_id: str) -> bool:
    """No grid can say where its task has gone."""
    return not lab.grids.with_cell(cell_id) and why_gone(lab.trials.cell(cell_id).task_source) is not None


def todays_versions(source: str) -> dict[Dimension, str] | None:
    """None for a task whose folder is gone. Its cells then fail and say so, and the others go on."""
    return None if why_gone(source) else scorer_versions(load_task(source))
