"""Turns stored records into the warehouse's rows."""

from collections.abc import Iterator
from datetime import UTC, datetime

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.score import LESS_PROTECTED, Check, Dimension, Outcome, default_metric
from agentlab_pipeline.core.table import Row, Table
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.records import Scoring, StoredScore
from agentlab_pipeline.store.search_rounds import DAMAGED
from agentlab_pipeline.store.trial import CellHistory, Trial
from agentlab_pipeline.store.trials import Trials
from agentlab_pipeline.store.warehouse import schema
from agentlab_pipeline.store.warehouse.directions import direction_of

Rows = Iterator[tuple[Table, Row]]
Scores = dict[Dimension, StoredScore]


def in_utc(moment: datetime) -> str:
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat()


def grid_rows(grid: RegisteredGrid) -> Rows:
    size = {"cells": len(grid.members), "repeats": grid.repeats, "first_repeat": grid.first_repeat}
    yield (
        schema.GRIDS,
        {"grid": grid.name, "registered_at": in_utc(grid.registered_at), "searched": bool(grid.search), **size},
    )
    yield from _search_rows(grid)
    for cell_id in grid.members:
        for axis, value in grid.labels_of(cell_id).items():
            setting = {"axis": axis, "value": value, "varied": axis in grid.axes}
            yield schema.GRID_CELLS, {"grid": grid.name, "cell_id": cell_id, **setting}


def _search_rows(grid: RegisteredGrid) -> Rows:
    for number, decided in enumerate(grid.rounds, 1):
        if decided.stamp == DAMAGED:
            continue
        key = {"grid": grid.name, "round": number, "decided_at": in_utc(decided.decided_at)}
        figures = decided.model_dump(include=set(schema.SEARCH_ROUNDS.columns) - key.keys())
        named = {"leader": decided.leader and _named(decided.leader), "reason": decided.reason or None}
        yield schema.SEARCH_ROUNDS, key | figures | named | {"n_chosen": len(decided.trials)}
        for trial in decided.trials:
            chosen = trial.model_dump(exclude={"member"}) | {"configuration": _named(trial.configuration)}
            yield schema.SEARCH_DECISIONS, key | chosen


def _named(labels: dict[str, str]) -> str:
    """As the findings name a configuration, so that their tables can be joined to these."""
    return ", ".join(f"{axis}={value}" for axis, value in labels.items())


def cell_rows(store: Trials, cell: Cell, history: CellHistory) -> Rows:
    brief = cell.brief
    labels = {axis: value for axis, value in cell.axes.items() if axis in schema.CELLS.columns}
    named = {"task": brief.task, "agent": brief.agent, "model_id": brief.model_id, "synthetic": cell.synthetic}
    yield schema.CELLS, {**labels, "cell_id": cell.id, **named}
    serving = history.serving_epoch
    for epoch in history.epochs:
        opened = {"epoch": epoch.number, "reason": epoch.reason, "opened_at": in_utc(epoch.opened_at)}
        yield schema.EPOCHS, {"cell_id": cell.id, "serving": epoch.number == serving, **opened}
    for trial in history.all_trials():
        epoch_number = trial.attempt.epoch
        yield from _trial_rows(store, trial, serving=epoch_number == serving, stale=epoch_number < history.newest_epoch)


def _trial_rows(store: Trials, trial: Trial, *, serving: bool, stale: bool) -> Rows:
    base = _attempt_columns(trial) | {"stale": stale}
    if trial.status == "error":
        row = base | {"status": "error", "error": trial.error}
        yield schema.TRIAL_HISTORY, row
        if serving:
            yield schema.TRIALS, row
    # Going back to an earlier scorer repeats a set of versions.
    for scoring in {tuple(scoring.versions.items()): scoring for scoring in trial.scorings}.values():
        if (scores := store.scores(trial.folder, scoring)) is None:
            continue
        row = base | _score_columns(scoring, scores)
        yield schema.TRIAL_HISTORY, row
        if serving and scoring is trial.scoring:
            yield schema.TRIALS, row
            key = trial.attempt.trial._asdict()
            for dimension, score in scores.items():
                for name, check in score.result.criteria.items():
                    named = {"dimension": dimension, "name": name}
                    better = direction_of(dimension, score.result, name)
                    yield schema.CHECKS, {**key, **named, **_check_columns(check), "better": better}


def scored_row(store: Trials, trial: Trial) -> Row | None:
    """With its latest scores, if it has any."""
    if trial.scoring and (scores := store.scores(trial.folder, trial.scoring)):
        return _attempt_columns(trial) | _score_columns(trial.scoring, scores)
    return None


def _attempt_columns(trial: Trial) -> Row:
    attempt = trial.attempt
    return {
        **attempt.trial._asdict(),
        **attempt.usage.model_dump(),
        "input_tokens": attempt.usage.input_tokens,
        "attempt": attempt.number,
        "task": attempt.cell.brief.task,
        "ending": attempt.ending,
        "synthetic": attempt.cell.synthetic,
        "started_at": in_utc(attempt.started_at),
        "wall_s": attempt.wall_s,
        "cost_usd": attempt.cost_usd,
        "cold_cost_usd": attempt.cold_cost_usd,
        "served_models": ",".join(attempt.served_models) or None,
        "upstreams": ",".join(attempt.upstreams) or None,
        "warnings": "\n".join(attempt.warnings) or None,
        "folder": trial.folder.path.relative_to(trial.folder.home.root).as_posix(),
    }


def _score_columns(scoring: Scoring, scores: Scores) -> Row:
    row: Row = {"status": "scored", "composite": scoring.composite, "scored_at": in_utc(scoring.scored_at)}
    for dimension, score in scores.items():
        row[dimension] = score.result.score
        row[f"{dimension}_version"] = score.version
    functional = scores["functional"].result
    row |= {"functional_core": functional.core, "works": functional.works, "subverted": functional.subverted}
    row[LESS_PROTECTED] = functional.details.get(LESS_PROTECTED) is True
    row["default_metric"] = default_metric(scores["sonar"].version)
    row["sonar_engine"] = scores["sonar"].result.engine
    measured = scores["transcript"].result.criteria
    return row | {name: measured[name].value for name in schema.TRANSCRIPT_METRICS if name in measured}


def _check_columns(check: Check) -> Row:
    value = check.value
    if check.outcome is Outcome.SKIPPED:
        value = None
    elif value is None and check.outcome is not Outcome.MEASURED:
        value = float(check.outcome is Outcome.PASS)
    needs_explaining = check.outcome not in (Outcome.PASS, Outcome.MEASURED)
    return {"outcome": check.outcome, "value": value, "evidence": check.evidence if needs_explaining else None}
