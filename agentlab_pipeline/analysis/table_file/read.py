"""A table with a row per trial, made into a report. Rows with the same value on every axis are one cell."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.search.replay import Table
from agentlab_pipeline.analysis.suite.leaderboard import TIME
from agentlab_pipeline.analysis.suite.results import MAX_CONFIGURATIONS, MAX_PLACES, TOO_LARGE, Results
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.table_file.counts import one_row_a_trial
from agentlab_pipeline.analysis.table_file.numbers import decimal_mark, read_numbers
from agentlab_pipeline.analysis.table_file.sheet import LINE, Hints, Sheet, read_sheet
from agentlab_pipeline.analysis.wording import counted, listed
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import fold, quoted

MAX_AXES = 64
# Read where the table has them, with the meaning that they have in the warehouse.
KNOWN_NUMBERS = ("works", "reasoning_tokens", "output_tokens", TIME)
NOT_TO_MIX = {
    "task": "Give --task-column task to pair them by task.",
    **dict.fromkeys(("synthetic", "epoch"), "Name it in --axes, or split the table."),
}
_SUMMARY = r"(?i)^(grand |sub)?(totals?|sum|average|mean)\W*$"


@dataclass(frozen=True)
class Columns:
    axes: Sequence[str]
    metric: str
    cost: str | None = None
    task: str | None = None
    # Where a row is several trials: their number, of which `metric` counts the passes.
    out_of: str | None = None

    @property
    def labels(self) -> list[str]:
        return [*self.axes, *filter(None, [self.task])]

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.metric, self.cost, self.out_of])))


class Trials(NamedTuple):
    """With a row per trial."""

    columns: Columns
    labels: pl.DataFrame
    numbers: pl.DataFrame
    notes: list[str]
    # How many rows have no `metric`, and how many others no `cost`.
    rows_without: dict[str, int]


def report_on(table: Trials, name: str) -> Report:
    columns, labels, numbers, notes, rows_without = table
    metric, cost = columns.metric, columns.cost
    # A row with no metric stays as a null, which is in no mean but shows how far such rows could move an effect.
    kept = numbers[metric].is_null() | numbers[cost or metric].is_not_null()
    if not numbers.filter(kept)[metric].count():
        raise BadInputError(f"{name}: no row has both {metric} and {cost}")
    if rows_without["cost"]:
        notes.append(f"Left out, for want of {cost}: {counted(rows_without['cost'], 'row')}.")
    experiment = _experiment(labels.filter(kept), columns.axes, numbers.filter(kept))
    return Report(experiment, metric, cost, _scores(numbers, metric), notes=tuple(notes), rows_without=rows_without)


def suite_on(table: Trials, name: str) -> Suite:
    columns, labels, numbers, notes, rows_without = table
    metric, cost = columns.metric, columns.cost
    if cost and rows_without["cost"]:
        notes.append(f"{cost} is unknown in {counted(rows_without['cost'], 'row')}, whose scores still count.")
    passes = [one for one in (metric, "works") if one in numbers.columns and numbers[one].is_in([0.0, 1.0]).all()]
    results = Results(
        _experiment(labels, columns.axes, numbers),
        _one_spelling(labels[columns.labels[-1]]),
        scores=(*_scores(numbers, metric), *passes),
        amounts=tuple(filter(None, [cost, TIME])),
        solved=next(iter(passes), None),
    )
    if results.too_large:
        raise BadInputError(f"{name}: {results.width:,} configurations on {len(results.tasks):,} tasks. {TOO_LARGE}")
    return Suite(results, metric, cost, notes=tuple(notes), rows_without=rows_without)


def table_to_replay(table: Trials, source: str) -> tuple[Table, list[str]]:
    """With its notes. Without a column of tasks there is one task, and without one of costs each trial costs 1."""
    columns, labels, numbers, notes, rows_without = table
    scored, cost = numbers[columns.metric].is_not_null(), columns.cost
    labels, numbers = labels.filter(scored), numbers.filter(scored)
    experiment = _experiment(labels, columns.axes, numbers)
    names = _one_spelling(labels[columns.labels[-1]]).to_list() if columns.task else [""] * numbers.height
    tasks, task = np.unique(names, return_inverse=True)
    if (size := len(experiment.cell_names)) > MAX_CONFIGURATIONS or size * len(tasks) > MAX_PLACES:
        raise BadInputError(f"{source}: {size:,} configurations on {counted(len(tasks), 'task')}. {TOO_LARGE}")
    costs = experiment.numbers(cost) if cost else np.ones(numbers.height)
    if np.isnan(costs).all():
        raise BadInputError(f"{source}: no row has both {columns.metric} and {cost}. With no --cost, each costs 1.")
    if (costs < 0).any():
        raise BadInputError(f"{source}: {cost} is negative in {counted(int((costs < 0).sum()), 'row')}.")
    if rows_without["cost"]:
        unknown = counted(rows_without["cost"], "row")
        notes.append(f"{cost} is unknown in {unknown}. Each is charged its configuration's mean, or else the table's.")
    configurations = [experiment.labels_of(name) for name in experiment.cell_names]
    scores = experiment.numbers(columns.metric)
    return Table(configurations, tasks.tolist(), experiment.cell_of_trial, task, scores, costs), notes


def _scores(numbers: pl.DataFrame, metric: str) -> tuple[str, ...]:
    return (metric,) if numbers[metric].is_between(0, 1).all() else ()


def read_table(path: Path, columns: Columns, hints: Hints) -> Trials:
    labels, measures, metric = columns.labels, columns.measures, columns.metric
    _check_hints(hints)
    _check_names(labels, measures)
    taken = {fold(name) for name in [*labels, *measures]} | ({"task"} if columns.task else set())
    optional = [name for name in (*KNOWN_NUMBERS, *NOT_TO_MIX) if name not in taken]
    sheet = read_sheet(path, [*labels, *measures], optional, hints)
    sheet, notes = _without_summaries(_without_captions(sheet, labels, measures), labels)
    mark = hints.decimal_mark or decimal_mark(sheet, measures)
    numbers = pl.DataFrame([read_numbers(sheet, name, mark) for name in measures])
    for name in KNOWN_NUMBERS:
        if name in sheet.rows.columns and name not in taken:
            # A column of this name may mean something else in someone else's table.
            with suppress(BadInputError):
                numbers = numbers.with_columns(read_numbers(sheet, name, mark))
    if not numbers[metric].count():
        raise BadInputError(f"{path}: no row has a value for {metric}")
    uncosted = numbers[metric].is_not_null() & numbers[columns.cost or metric].is_null()
    rows_without = {"metric": numbers[metric].null_count(), "cost": int(uncosted.sum())}
    if rows_without["metric"]:
        notes.append(f"Left out, for want of {metric}: {counted(rows_without['metric'], 'row')}.")
    for name, advice in NOT_TO_MIX.items():
        if name in sheet.rows.columns and name not in taken and sheet.rows[name].n_unique() > 1:
            notes.append(f"Rows that differ in {name} are averaged together. {advice}")
    labelled = _labelled(sheet, labels, numbers[metric])
    sheet, numbers = replace(sheet, rows=sheet.rows.filter(labelled)), numbers.filter(labelled)
    if columns.task and (totals := _subtotals(sheet, columns, numbers[metric])).any():
        notes.append(f"Left out as totals: line {listed(map(str, sheet.rows[LINE].filter(totals)))}.")
        sheet, numbers = replace(sheet, rows=sheet.rows.filter(~totals)), numbers.filter(~totals)
    if columns.out_of:
        return Trials(columns, *one_row_a_trial(sheet, numbers, metric, columns.out_of), notes, rows_without)
    return Trials(columns, sheet.rows, numbers, notes, rows_without)


def _check_hints(hints: Hints) -> None:
    if hints.decimal_mark not in (None, ".", ","):
        raise BadInputError("--decimal is either . or ,")
    try:
        b"a".decode(hints.encoding or "utf-8", "ignore")
    except (LookupError, ValueError):
        raise BadInputError(f"--encoding takes a name such as cp1251 or shift_jis, not {hints.encoding!r}.") from None


def _check_names(axes: Sequence[str], measures: Sequence[str]) -> None:
    if len(axes) > MAX_AXES:
        raise BadInputError(f"Too many axes: the limit is {MAX_AXES}.")
    names = [fold(name) for name in [*axes, *measures]]
    if twice := [name for name in names if names.count(name) > 1]:
        raise BadInputError(f"{quoted(twice[0])} is named twice. A column is one axis, or a measure.")
    # Polars would take these for patterns.
    if patterns := [name for name in [*axes, *measures] if re.fullmatch(r"\*|\^.*\$", name)]:
        raise BadInputError(f"A column cannot be named {quoted(patterns[0])}. Rename it.")
    if "cell_id" in measures:
        raise BadInputError("cell_id cannot be a metric or a cost.")


def _without_captions(sheet: Sheet, axes: Sequence[str], measures: Sequence[str]) -> Sheet:
    """A row with no label and no digit is no trial. It holds units, or a remark in some other column."""
    unlabelled = pl.all_horizontal(pl.lit(sheet.rows[axis] == "") for axis in axes)
    has_digit = pl.any_horizontal(pl.lit(sheet.rows[name].str.contains(r"\d")) for name in measures)
    return replace(sheet, rows=sheet.rows.filter(~unlabelled | has_digit))


def _without_summaries(sheet: Sheet, axes: Sequence[str]) -> tuple[Sheet, list[str]]:
    """A row of totals has no other label. With one axis that proves nothing, so it must also be the last row."""
    labels = [sheet.rows[axis] for axis in axes]
    named = sum(label.str.contains(_SUMMARY).cast(pl.Int32) for label in labels)
    blank = sum((label == "").cast(pl.Int32) for label in labels)
    is_summary = (pl.lit(named) == 1) & (pl.lit(blank) == len(axes) - 1)
    if len(axes) == 1:
        is_summary &= (pl.col(LINE) == pl.max(LINE)) & pl.lit(labels[0].is_unique())
    lines = sheet.rows.filter(is_summary)[LINE]
    notes = [f"Left out as totals: line {listed(map(str, lines))}."] if len(lines) else []
    return replace(sheet, rows=sheet.rows.filter(~is_summary)), notes


def _subtotals(sheet: Sheet, columns: Columns, metric: pl.Series) -> pl.Series:
    """A task may itself be named `sum`, so each such row must also hold the sum or the mean of its configuration's."""
    task = sheet.rows[columns.labels[-1]]
    if not (named := task.str.contains(_SUMMARY)).any():
        return named
    keys = {str(index): _one_spelling(sheet.rows[axis]) for index, axis in enumerate(columns.axes)}
    rows = pl.DataFrame({"task": task, "named": named, "value": metric, **keys})
    others = pl.col("value").filter(~pl.col("named"))
    # A spreadsheet may have rounded them.
    fits = [
        (pl.col("value") - of.over(*keys)).abs() <= 0.005 + 0.01 * pl.col("value").abs()
        for of in (others.sum(), others.mean())
    ]
    return (
        rows.with_columns(fits=pl.any_horizontal(fits))
        .select(pl.col("named") & pl.col("fits").all().over("task"))
        .to_series()
    )


def _labelled(sheet: Sheet, axes: Sequence[str], metric: pl.Series) -> pl.Series:
    """The rows that have every label. Any other must have no result either, as with a footnote."""
    labelled = pl.repeat(True, sheet.rows.height, eager=True)
    for axis in axes:
        labelled &= sheet.rows[axis] != ""
        if len(lines := sheet.rows[LINE].filter(~labelled & metric.is_not_null())):
            raise sheet.error(
                lines[0], f"{axis} is empty. Fill it in (merged cells are saved empty), or delete the row."
            )
    return labelled


def _experiment(rows: pl.DataFrame, axes: Sequence[str], numbers: pl.DataFrame) -> Experiment:
    # Under their positions, so that no name of the user's can meet one of ours.
    labels = pl.DataFrame({str(index): _one_spelling(rows[axis]) for index, axis in enumerate(axes)})
    labels = labels.with_columns(cell_id=pl.struct(pl.all()).rank("dense").cast(pl.String).str.zfill(7))
    settings = labels.unique("cell_id").unpivot(index="cell_id", variable_name="axis")
    trials = numbers.with_columns(labels["cell_id"])
    if "model" in axes:
        trials = trials.with_columns(model=labels[str(axes.index("model"))])
    names = {str(index): axis for index, axis in enumerate(axes)}
    return Experiment(settings.with_columns(pl.col("axis").replace(names)), trials)


def _one_spelling(labels: pl.Series) -> pl.Series:
    """`High` and `high` are one value, under the commoner spelling."""
    counts = labels.alias("label").value_counts().sort("count", "label", descending=True)
    usual: dict[object, str] = {}
    return labels.replace({label: usual.setdefault(_meaning(label), label) for label in counts["label"]})


def _meaning(label: str) -> object:
    """`1` and `1.0` are one value. `3.1` and `3.10` may be two versions, so only whole numbers are merged."""
    with suppress(InvalidOperation):
        number = Decimal(label.replace("−", "-"))
        if number.is_finite() and number == number.to_integral_value():
            return number
    return " ".join(unicodedata.normalize("NFKC", label).casefold().removesuffix(".").split())
