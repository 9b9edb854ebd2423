"""Fills the test's home with scored trials, through the real store but with no agent and no scorer."""

from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from unittest.mock import patch

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.score import DIMENSIONS, Check, Outcome, Score
from agentlab_pipeline.core.transcript import Ending, Prompt, Reply
from agentlab_pipeline.core.usage import Bill, Usage
from agentlab_pipeline.pipeline.planning.register import register
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.pipeline.running.request import TrialRequest, requested_trials
from agentlab_pipeline.pipeline.running.scoring_stage import scorer_versions
from agentlab_pipeline.scoring.composite import composite
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.records import Attempt, Scoring, TrialKey, now
from agentlab_pipeline.tasks.task import load_task
from tests.support.grids import planned


@dataclass
class Result:
    functional: float | None = 1.0
    # Defaults to `functional`, which is then the composite too.
    sonar: float | str | None = "as functional"
    cost_usd: float = 0.5
    # Where the cache made the attempt's bill lower than that.
    billed_usd: float | None = None
    # The attempt failed, and has no scores.
    error: str | None = None
    ending: Ending = Ending.FINISHED
    usage: Usage = field(default_factory=lambda: Usage(uncached_input_tokens=1000, output_tokens=200))
    wall_s: float = 60.0
    age: timedelta = timedelta()
    served_model: str | None = None
    # Of the functional score.
    criteria: dict = field(default_factory=dict)
    # By dimension: whole Scores in place of the plain ones, and versions in place of today's.
    scores: dict = field(default_factory=dict)
    versions: dict = field(default_factory=dict)
    # By dimension, then by file name: bytes.
    evidence: dict = field(default_factory=dict)
    # By path: text.
    files: dict = field(default_factory=dict)
    diff: str = ""
    transcript: list | None = None


def store_trials(grid_text, result_of, *, spend=False, published=True):
    """`result_of(cell, repeat)` gives a Result, or None for no trial. `spend` writes the ledger too, more slowly."""
    lab = open_lab()
    with without_fsync():
        grid = register(lab, planned(grid_text))
        today = {source: scorer_versions(load_task(source)) for source in grid.task_sources}
        for cell_id in grid.members:
            cell = grid.apply_to(lab.trials.cell(cell_id))
            epoch = lab.trials.history(cell_id).newest_epoch
            for repeat in grid.repeat_numbers:
                if result := result_of(cell, repeat):
                    key = TrialKey(cell_id, epoch, repeat)
                    number = record_spend(lab, grid, key, result) if spend else lab.trials.last_attempt_number(key) + 1
                    store_trial(lab, cell, key, result, today[cell.task_source], number, f"grid:{grid.name}")
    lab.ledger.record_change(*grid.members)
    if published:
        refresh_warehouse(lab)
    return grid


@contextmanager
def without_fsync():
    with patch("agentlab_pipeline.store.atomic.sync", lambda path: None):
        yield


def store_trial(lab, cell, key, result, versions, number=1, account="grid:test"):
    folder = lab.trials.folder(key, number)
    attempt = Attempt(
        cell=cell,
        epoch=key.epoch,
        repeat=key.repeat,
        number=number,
        account=account,
        agentlab_version="0",
        started_at=now() - result.age,
        wall_s=result.wall_s,
        ending=None if result.error else result.ending,
        error=result.error,
        usage=result.usage,
        cost_usd=result.cost_usd if result.billed_usd is None else result.billed_usd,
        cold_cost_usd=result.cost_usd,
        served_models=(result.served_model,) if result.served_model else (),
        baseline=cell.brief.files,
    )
    transcript = result.transcript or [Prompt(role="user", text=cell.brief.prompt), Reply(text="Done.")]
    folder.write(attempt, transcript, {path: File(text.encode()) for path, text in result.files.items()}, result.diff)
    if result.error:
        return
    scores, versions = _scores(result, transcript), versions | result.versions
    for dimension in DIMENSIONS:
        folder.add_score(dimension, versions[dimension], lambda _, dimension=dimension: scores[dimension])
        for name, content in result.evidence.get(dimension, {}).items():
            (folder.evidence(dimension, versions[dimension]) / name).write_bytes(content)
    combined = composite(scores["functional"].score, scores["sonar"].score)
    folder.add_scoring(Scoring(number=1, versions=versions, composite=combined))


def _scores(result, transcript):
    functional = result.functional
    sonar = functional if result.sonar == "as functional" else result.sonar
    works = None if functional is None else functional >= 0.5
    turns = Check(outcome=Outcome.MEASURED, value=sum(isinstance(event, Reply) for event in transcript))
    return {
        "functional": Score(score=functional, core=functional, works=works, criteria=result.criteria),
        "sonar": Score(score=sonar, engine="embedded", skipped="It could not run." if sonar is None else None),
        "structural": Score(score=1),
        "code_quality": Score(score=0.5),
        "transcript": Score(score=1, criteria={"turns": turns}),
    } | result.scores


def record_spend(lab, grid, key, result):
    (funding,) = requested_trials(lab, TrialRequest(key.cell_id, grid.name, key.repeat))[key]
    if lab.ledger.balance(funding.reservation.account).allowance_usd is None:
        lab.ledger.set_allowance(funding.reservation.account, 100_000)
    meter = lab.ledger.admit(funding.reservation, lab.trials.last_attempt_number(key))
    bill = Bill(usage=result.usage, cost_usd=result.cost_usd, served_model=result.served_model)
    meter.settle(meter.open_call(result.cost_usd), bill)
    meter.close("error" if result.error else "finished")
    return meter.attempt_number
