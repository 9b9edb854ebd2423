"""What each materialization shows in the UI. Text from users and agents goes in as text or JSON, never Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any
from urllib.parse import quote

import dagster as dg

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.environment import find_setting
from agentlab_pipeline.core.score import Outcome, Score
from agentlab_pipeline.findings.highlights import Highlight
from agentlab_pipeline.pipeline.status.cell_summary import CellSummary
from agentlab_pipeline.pipeline.status.progress import Progress
from agentlab_pipeline.store.trial import Trial

Metadata = dict[str, dg.MetadataValue[Any] | str | int | float | bool]

_DASHBOARD_VARIABLE = "AGENTLAB_DASHBOARD_URL"
# Where `agentlab dashboard` serves.
_DASHBOARD = "http://127.0.0.1:8050"
_MOST_ROWS = 50
_LONGEST_TEXT = 1000


def of_cell(cell: Cell) -> Metadata:
    """The settings fill a screen, so put these entries last."""
    settings = {"task": cell.brief.task, "agent": cell.brief.agent, **cell.axes}
    return {"synthetic": cell.synthetic, "settings": dg.MetadataValue.json(settings)}


def of_trials(trials: Sequence[Trial]) -> Metadata:
    endings = {f"repeat {trial.attempt.repeat}": trial.attempt.ending or trial.error for trial in trials}
    cost = round(sum((trial.attempt.cost_usd for trial in trials), 0.0), 6)
    return {"trials": len(trials), "cost_usd": cost, "endings": dg.MetadataValue.json(endings)}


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
        "failed_criteria": dg.MetadataValue.json(failed),
    }


def of_summary(summary: CellSummary) -> Metadata:
    entries: Metadata = {"repeats_scored": f"{len(summary.scores.get('composite', ()))} of {summary.repeats}"}
    for name, values in summary.scores.items():
        entries |= mean_of(name, values)
    return entries | of_trials(summary.trials) | {"failed_criteria": dg.MetadataValue.json(summary.failed_criteria)}


def of_workspace(cell: Cell, files: Iterable[str]) -> Metadata:
    listed = dg.MetadataValue.json(sorted(files)[:_MOST_ROWS])
    return {"files": listed, "tools": ", ".join(cell.brief.tools), "prompt": cell.brief.prompt, **of_cell(cell)}


def mean_of(name: str, values: Sequence[float | None]) -> Metadata:
    known = [value for value in values if value is not None]
    return {name: round(fmean(known), 4)} if known else {}


def of_finding(highlights: Sequence[Highlight]) -> Metadata:
    """The first highlight's entries have no number, so their names stay the same from one refresh to the next."""
    entries: Metadata = {} if highlights else {"about": "No grid has this finding yet.", "dashboard": dashboard_link()}
    for number, highlight in enumerate(highlights, 1):
        suffix = f" ({number})" * (number > 1)
        entries[f"about{suffix}"] = highlight.subject
        entries[f"dashboard{suffix}"] = dashboard_link(highlight.page)
        if highlight.sentences:
            entries[f"sentences{suffix}"] = table([{"finding": sentence} for sentence in highlight.sentences])
        if highlight.rows:
            entries[f"top rows{suffix}"] = table(highlight.rows)
    return entries


def of_progress(grids: Sequence[Progress]) -> Metadata:
    """The grids that are under way come first, and so do the columns of money."""
    ordered = sorted(grids, key=lambda grid: (not (grid.launched and grid.left), not grid.launched, grid.grid))
    rows = [dict.fromkeys(("grid", "allowance", "spent"), "") | grid.row() for grid in ordered]
    problems = [{"grid": grid.grid, "problem": obstacle} for grid in ordered for obstacle in grid.obstacles]
    problems += [
        {"grid": grid.grid, "problem": f"{count:,} with the error: {error}"}
        for grid in ordered
        for error, count in grid.errors.items()
    ]
    return {
        "grids": table(rows, most=len(rows)) if rows else "No grid is registered.",
        **{f"search: {grid.grid}": str(grid.search) for grid in ordered if grid.search},
        **({"problems": table(problems)} if problems else {}),
        "spent_usd": round(sum((grid.spent_usd for grid in grids), 0.0), 6),
        "trials_scored": sum(grid.scored for grid in grids),
    }


def dashboard_link(page: str = "") -> dg.MetadataValue[Any]:
    base = find_setting(_DASHBOARD_VARIABLE) or _DASHBOARD
    if not base.lower().startswith(("http://", "https://")):
        return dg.MetadataValue.text(f"{_DASHBOARD_VARIABLE} must begin with http:// or https://.")
    return dg.MetadataValue.url(f"{base.rstrip('/')}/{quote(page)}")


def table(rows: Sequence[Mapping[str, object]], most: int = _MOST_ROWS) -> dg.MetadataValue[Any]:
    """The UI draws a table in place, and hides JSON behind a link. `rows` must not be empty."""
    records = [dg.TableRecord({name: _plain(value) for name, value in row.items()}) for row in rows[:most]]
    return dg.MetadataValue.table(records, dg.TableSchema([dg.TableColumn(name) for name in rows[0]]))


def _plain(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    text = "" if value is None else str(value)
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}…"
