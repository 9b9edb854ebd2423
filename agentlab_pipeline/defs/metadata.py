"""What each materialization shows in the UI. Text from users and agents goes in as text or JSON, never Markdown."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from dagster import MetadataValue

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.score import Outcome, Score
from agentlab_pipeline.store.trial import Trial

Metadata = dict[str, MetadataValue[Any] | str | int | float | bool]


def of_cell(cell: Cell) -> Metadata:
    """It fills a screen, so it goes last."""
    settings = {"task": cell.brief.task, "agent": cell.brief.agent, **cell.axes}
    return {"synthetic": cell.synthetic, "settings": MetadataValue.json(settings)}


def of_trials(trials: Sequence[Trial]) -> Metadata:
    endings = {f"repeat {trial.attempt.repeat}": trial.attempt.ending or trial.error for trial in trials}
    cost = round(sum((trial.attempt.cost_usd for trial in trials), 0.0), 6)
    return {"trials": len(trials), "cost_usd": cost, "endings": MetadataValue.json(endings)}


def of_scores(results: Sequence[tuple[Trial, Score | str]]) -> Metadata:
    scores = [(trial, result) for trial, result in results if isinstance(result, Score)]
    failed = {
        f"repeat {trial.attempt.repeat}": {
            name: check.evidence for name, check in score.criteria.items() if check.outcome is Outcome.FAIL
        }
        for trial, score in scores
    }
    subverted = sum(score.subverted for _, score in scores)
    engines = sorted({score.engine for _, score in scores if score.engine})
    return {
        **mean_of("score", [score.score for _, score in scores]),
        **mean_of("works", [score.works for _, score in scores]),
        **({"subverted": subverted} if subverted else {}),
        **({"engine": ", ".join(engines)} if engines else {}),
        "failed_criteria": MetadataValue.json(failed),
    }


def mean_of(name: str, values: Sequence[float | None]) -> Metadata:
    known = [value for value in values if value is not None]
    return {name: round(fmean(known), 4)} if known else {}
