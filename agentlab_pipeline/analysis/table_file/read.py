"""A table with a row per trial, made into a report. Rows with the same value on every axis are one cell."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from pathlib import Path

import polars as pl

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.table_file.numbers import decimal_mark, read_numbers
from agentlab_pipeline.analysis.table_file.sheet import LINE, Hints, Sheet, read_sheet
from agentlab_pipeline.analysis.wording import counted, listed
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import fold, quoted

MAX_AXES = 64
# Read where the table has them, with the meaning that they have in the warehouse.
KNOWN_NUMBERS = ("works", "reasoning_tokens", "output_tokens")
NOT_TO_MIX = ("task", "synthetic", "epoch")
_SUMMARY = r"(?i)^(grand |sub)?(totals?|sum|average|mean)\W*$"


def report_on_file(path: Path, axes: Sequence[str], metric: str, cost: str | None, hints: Hints) -> Report:
    measures = list(dict.fromkeys(filter(None, [metric, cost])))
    _check_names(axes, measures)
    taken = {fold(name) for name in [*axes, *measures]}
    optional = [name for name in KNOWN_NUMBERS + NOT_TO_MIX if name not in taken]
    sheet = read_sheet(path, [*axes, *measures], optional, hints)
    sheet, notes = _without_summaries(_without_captions(sheet, axes, measures), axes)
    mark = hints.decimal_mark or decimal_mark(sheet, measures)
    numbers = pl.DataFrame([read_numbers(sheet, name, mark) for name in measures])
    for name in KNOWN_NUMBERS:
        if name in sheet.rows.columns and name not in taken:
            # A column of this name may mean something else in someone else's table.
            with suppress(BadInputError):
                numbers = numbers.with_columns(read_numbers(sheet, name, mark))
    if not numbers[metric].count():
        raise BadInputError(f"{path}: no row has a value for {metric}")
    labelled = _labelled(sheet, axes, numbers[metric])
    # A row with no metric stays as a null, which is in no mean but shows how far such rows could move an effect.
    uncosted = numbers[metric].is_not_null() & numbers[cost or metric].is_null()
    left_out = {"metric": numbers[metric].null_count(), "cost": int(uncosted.sum())}
    if sum(left_out.values()) == numbers.height:
        raise BadInputError(f"{path}: no row has both {metric} and {cost}")
    kept = labelled & ~uncosted
    experiment = _experiment(sheet.rows.filter(kept), axes, numbers.filter(kept))
    lacking = zip((metric, cost), left_out.values(), strict=True)
    notes += [f"Left out, for want of {name}: {counted(count, 'row')}." for name, count in lacking if count]
    for name in NOT_TO_MIX:
        if name in sheet.rows.columns and name not in taken and sheet.rows[name].n_unique() > 1:
            notes.append(f"Rows that differ in {name} are averaged together. Name it in --axes, or split the table.")
    scores = (metric,) if numbers[metric].is_between(0, 1).all() else ()
    return Report(experiment, metric, cost, scores, notes=tuple(notes), rows_without=left_out)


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
