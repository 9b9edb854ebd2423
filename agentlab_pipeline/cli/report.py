"""A report in the terminal: its tables, and then its sentences."""

import re
from collections.abc import Iterable, Sequence

import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from agentlab_pipeline.analysis.document import Document
from agentlab_pipeline.analysis.sentences import Sentence
from agentlab_pipeline.analysis.wording import cell_name, figure, interval, price
from agentlab_pipeline.cli.output import console, say

_MOST_ROWS = 20
_MOST_EFFECTS = 200
_UNLIMITED_WIDTH = 10_000
_CLAIMS = ("holds", "changes_sign")
_STYLES = {"caveat": "yellow", "recommendation": "green"}
_TEXT_COLUMNS = ("axis", "value", "with", "cell", "verdict", "")


def print_report(summary: Document, title: str) -> None:
    say(f"\n{_inert(title)}: {_inert(summary['metric'])}{' (SYNTHETIC)' * summary['synthetic']}", "bold")
    _print_effects(summary["axes"])
    if summary["axes"]:
        _print_frontier(summary["frontier"], summary["cost"])
    print_sentences([Sentence(**said) for said in summary["findings"]])


def print_sentences(said: Iterable[Sentence]) -> None:
    say()
    for kind, sentence in said:
        say(f"- {_inert(sentence)}", _STYLES.get(kind))


def print_across_tasks(across: pl.DataFrame, metric: str) -> None:
    rows = [
        (
            row["axis"],
            row["value"],
            row["verdict"].replace("_", " ") + "?" * (row["verdict"] in _CLAIMS and not row["clear"]),
            str(row["n_tasks"]),
            interval(row["lowest"], row["highest"], signed=True),
            "low n" * row["low_n"],
        )
        for row in across.to_dicts()
    ]
    headers = ("axis", "value", "verdict", "tasks", "effects", "")
    _print_table(f"Across tasks: {metric} (? where the intervals leave it open)", headers, rows, _MOST_EFFECTS)


def _print_effects(axes: list[Document]) -> None:
    rows = []
    like = max((axis["spread"] for axis in axes), default=None)
    for axis, row in [(each, value) for each in axes for value in each["values"]]:
        heading = (axis["axis"], figure(axis["spread"], like=like)) if row is axis["values"][0] else ("", "")
        estimates = [figure(row[name], signed=True, like=like) or "n/a" for name in ("effect", "adjusted")]
        ends = interval(row["ci_low"], row["ci_high"], signed=True, like=like)
        marks = ", ".join(filter(None, ["low n" * row["low_n"], "differs" * row["differs"]]))
        rows.append((*heading, row["value"], *estimates, ends, str(row["n_cells"]), marks))
    headers = ("axis", "spread", "value", "effect", "adjusted", "95% interval", "cells", "")
    _print_table("Which axes mattered", headers, rows, _MOST_EFFECTS)


def _print_frontier(frontier: list[Document], cost: str | None) -> None:
    rows = [
        (
            figure(row["score"]),
            price(row["cost"], cost),
            *("" if row[name] is None else f"{row[name]:.0%}" for name in ("works_rate", "stability")),
            str(row["n_trials"]),
            cell_name(row["axes"]),
            ", ".join(filter(None, ["low n" * row["low_n"], "tie-beaten" * row["tie_beaten"]])),
        )
        for row in frontier
    ]
    headers = ("score", "cost", "works", "stays", "n", "cell", "")
    _print_table("The frontier: no other cell is both better and cheaper", headers, rows, _MOST_ROWS)


def _print_table(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]], most: int) -> None:
    """Columns with nothing in them are left out."""
    if not rows:
        return
    shown = [index for index in range(len(headers)) if any(row[index] for row in rows[:most])]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for header in (headers[index] for index in shown):
        is_text = header in _TEXT_COLUMNS
        table.add_column(header, justify="left" if is_text else "right", overflow="fold", no_wrap=not is_text)
    for row in rows[:most]:
        table.add_row(*_texts(row[index] for index in shown))
    if len(rows) > most:
        table.caption = f"and {len(rows) - most:,} more, which --json lists"
    if console.measure(table, options=console.options.update_width(_UNLIMITED_WIDTH)).maximum > console.width:
        table.padding = 0
    say(f"\n{title}", "bold")
    console.print(table)


def _texts(cells: Iterable[str]) -> list[Text]:
    return [Text(_inert(cell)) for cell in cells]


def _inert(text: str) -> str:
    """A label from someone's file must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
