"""A report in the terminal: its tables, and then its sentences."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl
from rich import box
from rich.table import Table
from rich.text import Text

from agentlab_pipeline.analysis.document import Document
from agentlab_pipeline.analysis.scale import Scale, scale_of
from agentlab_pipeline.analysis.sentences import Sentence
from agentlab_pipeline.analysis.suite.cells import leaderboard_cells
from agentlab_pipeline.analysis.wording import cell_name, counted, figure, interval, percent, price
from agentlab_pipeline.cli.output import console, say

_MOST_ROWS = 20
_MOST_EFFECTS = 200
_UNLIMITED_WIDTH = 10_000
# A narrower terminal leaves columns of the leaderboard to --json.
_WIDE = 110
_CLAIMS = ("holds", "changes_sign")
_STYLES = {"caveat": "yellow", "recommendation": "green"}
_TEXT_COLUMNS = ("axis", "value", "with", "cell", "configuration", "verdict", "pick", "")


def print_report(summary: Document, title: str) -> None:
    say(f"\n{_inert(title)}: {_inert(summary['metric'])}{' (SYNTHETIC)' * summary['synthetic']}", "bold")
    _print_effects(summary["axes"])
    if summary["axes"]:
        _print_frontier(summary["frontier"], summary["cost"])
    print_sentences([Sentence(**said) for said in summary["findings"]])


def print_suite(suite: Document, scale: Scale, title: str) -> None:
    subject = f"{scale.noun} over {counted(suite['n_tasks'], 'task')}{' (SYNTHETIC)' * suite['synthetic']}"
    say(f"\n{_inert(title)}: {_inert(subject)}", "bold")
    _print_leaderboard(suite, scale)
    _print_suite_effects(suite, scale)
    print_sentences([Sentence(**said) for said in suite["findings"]])


def _print_leaderboard(suite: Document, scale: Scale) -> None:
    board, chosen = suite["leaderboard"], (suite["recommendation"] or {}).get("rank")
    # The recommended one may lie past the rows that fit.
    rows = [row for row in board if row["rank"] <= _MOST_ROWS or row["rank"] == chosen]
    cells = [leaderboard_cells(row, scale, suite["cost"]) for row in rows]
    marks = [
        "*" * (row["rank"] == chosen) + "=" * bool(chosen and row["tied_with_best"] and row["gap_ci_low"] is not None)
        for row in rows
    ]
    names = [", ".join(row["axes"].values()) for row in rows]
    if all(row["complete"] for row in board):
        cells = [each | {"tasks": ""} for each in cells]
    wide = console.width >= _WIDE
    headers = [name for name in cells[0] if wide or name not in ("gap's interval", "all pass")]
    table = [
        (mark, name, *map(each.__getitem__, headers)) for mark, name, each in zip(marks, names, cells, strict=True)
    ]
    axes = _inert(", ".join(board[0]["axes"]) or "one configuration")
    title = f"Leaderboard of {axes}{' (* recommended, = cannot be told from the best)' * bool(chosen)}"
    _print_table(title, ("", "configuration", *headers), table, len(table), len(board))


def _print_suite_effects(suite: Document, scale: Scale) -> None:
    costs = {(axis["axis"], row["value"]): row["effect"] for axis in suite["cost_axes"] for row in axis["values"]}
    rows = [
        (
            axis["axis"] * (row is axis["values"][0]),
            row["value"],
            scale.gap(row["effect"], signed=True),
            "" if row["ci_low"] is None else scale.gaps(row["ci_low"], row["ci_high"]),
            price(costs[key], suite["cost"], signed=True) if (key := (axis["axis"], row["value"])) in costs else "",
            ("clear" if axis["clear"] else "unclear") * (row is axis["values"][0]),
        )
        for axis in suite["axes"]
        for row in axis["values"]
    ]
    headers = ("axis", "value", "effect", "95% interval", "on cost", "verdict")
    _print_table("Each value against its axis's mean", headers, rows, _MOST_EFFECTS)


def print_running(standing: Document, scale: Scale, cost: str | None) -> None:
    """Those that a search still has in the running."""
    rows = [
        (
            ", ".join(row["axes"].values()),
            percent(row["probability"]),
            scale.level(row["score"]),
            price(row["cost"], cost) if cost and row["cost"] is not None else "",
            f"{row['n_trials']:,}",
        )
        for row in standing["in_the_running"]
    ]
    _print_table("In the running", ("configuration", "chance", "score", "a trial", "trials"), rows, _MOST_ROWS)


def print_search(search: Document, title: str) -> None:
    scale = scale_of(search["metric"])
    size = f"{counted(search['n_configurations'], 'configuration')} on {counted(search['n_tasks'], 'task')}"
    say(f"\n{_inert(title)}: a search by {scale.noun} among {size}{' (SYNTHETIC)' * search['synthetic']}", "bold")
    if search["winner"]:
        rows = [
            (
                f"${step['spent_usd']:,.2f}",
                f"{step['n_results']:,}",
                f"{step['in_the_running']:,}",
                ", ".join((step["leader"] or {}).values()),
                "" if step["probability"] is None else percent(min(step["probability"], 0.999)),
            )
            for step in search["narrowing"]
        ]
        _print_table("How the field narrowed", ("spent", "trials", "in the running", "pick", "chance"), rows, len(rows))
        print_running(search, scale, "usd")
    print_sentences(Sentence(**said) for said in search["findings"])


def print_picks(replays: list[Document], scale: Scale) -> None:
    picks = Counter((tuple(each["winner"].values()), each["table_score"]) for each in replays)
    rows = [(", ".join(values), f"{times:,}", scale.level(score)) for (values, score), times in picks.most_common()]
    _print_table("What the replays picked", ("configuration", "times", "score in the whole table"), rows, _MOST_ROWS)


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


def _print_table(title: str, headers: Sequence[str], rows: Sequence[Sequence[str]], most: int, total: int = 0) -> None:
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
    if (total := total or len(rows)) > most:
        table.caption = f"and {total - most:,} more, which --json lists"
    if console.measure(table, options=console.options.update_width(_UNLIMITED_WIDTH)).maximum > console.width:
        table.padding = 0
    say(f"\n{title}", "bold")
    console.print(table)


def _texts(cells: Iterable[str]) -> list[Text]:
    return [Text(_inert(cell)) for cell in cells]


def _inert(text: str) -> str:
    """A label from someone's file must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
