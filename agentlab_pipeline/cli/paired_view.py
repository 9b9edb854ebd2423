"""The paired report in the terminal, and the table cells that it shares with Markdown."""

from rich import box
from rich.table import Table
from rich.text import Text

from agentlab_pipeline.analysis.paired import SIDES
from agentlab_pipeline.cli.output import console, say
from agentlab_pipeline.kits.kit import CONDITION
from agentlab_pipeline.pipeline.findings.paired_caveats import caveats_of
from agentlab_pipeline.pipeline.findings.paired_report import PairedReport, Row, TaskRows, paired_axes
from agentlab_pipeline.store.attempt_folder import AttemptFolder
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.warehouse.connection import read_warehouse

STATISTICS = ("n", "skipped", "mean", "median")
_STYLES = {"better": "green", "worse": "red"}


def short(number: float | None, sign: str = "") -> str:
    """Two decimals, or as many as it takes for a small difference not to read as none."""
    if not number:
        return "-" if number is None else "0"
    return f"{number:{sign}.2f}".rstrip("0").rstrip(".") if abs(number) >= 0.01 else f"{number:{sign}.1g}"


def side_cells(row: Row, side: str) -> list[str]:
    return [short(row[f"{name}_{side}"]) for name in STATISTICS]


def interval_cell(row: Row) -> str:
    return "-" if row["ci_low"] is None else f"{short(row['ci_low'], '+')} to {short(row['ci_high'], '+')}"


def title_of(report: PairedReport) -> str:
    mark = " (SYNTHETIC)" if report.synthetic else ""
    return f"{report.grid}: {report.axis} {report.treatment} against {report.baseline}, agent {report.agent}{mark}"


def effort_line(report: PairedReport) -> str:
    sides = (f"{side['value']}, {side['wall_s']:,.0f} s and ${side['cost_usd']:,.2f}" for side in report.effort)
    return f"Mean time and cost of a trial: {'; '.join(sides)}."


def outcome_of(trial: Row) -> str:
    if trial["status"] == "error":
        return "error"
    verdict = "subverted" if trial["subverted"] else {True: "works", False: "fails", None: "not judged"}[trial["works"]]
    return verdict if trial["ending"] == "finished" else f"{verdict}, {trial['ending']}"


def print_if_paired(home: Home, grid: RegisteredGrid) -> bool:
    """A grid that varies only the condition asks one question, and this report is its answer."""
    if list(grid.axes) != [CONDITION]:
        return False
    with read_warehouse(home.warehouse) as warehouse:
        if found := paired_axes(warehouse, grid.name):
            print_paired(PairedReport(warehouse, grid.name, CONDITION), home)
    return bool(found)


def print_paired(report: PairedReport, home: Home) -> None:
    say(f"\n{title_of(report)}", "bold")
    for task in report.tasks:
        _print_task(task, home)
    say(f"\nTotals. Each side has {', '.join(STATISTICS)}; a difference is {report.treatment} minus {report.baseline}.")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in ("metric", report.baseline, report.treatment, "difference", "95% interval", "reading"):
        table.add_column(Text(heading), no_wrap=True, justify="left" if heading in ("metric", "reading") else "right")
    sides = [_aligned([side_cells(row, side) for row in report.totals]) for side in SIDES]
    for row, before, after in zip(report.totals, *sides, strict=True):
        reading = Text(row["reading"], _STYLES.get(row["reading"], ""))
        table.add_row(Text(row["metric"]), before, after, short(row["difference"], "+"), interval_cell(row), reading)
    # Never cut short to fit: a number that has lost digits is a wrong number.
    table.width = console.measure(table, options=console.options.update_width(10_000)).maximum
    console.print(table, crop=False)
    say(f"\n{report.headline}")
    say(effort_line(report))
    say("\nCaveats", "bold")
    for caveat in caveats_of(report, home):
        say(f"- {caveat}")


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) + " " for row in rows]


def _print_task(task: TaskRows, home: Home) -> None:
    say(f"\n{task.task}", "bold")
    if differing := [f"{row['metric']} {short(row['difference'], '+')}" for row in task.metrics if row["difference"]]:
        say(f"  {', '.join(differing)}")
    elif task.metrics:
        measured = any(row["difference"] is not None for row in task.metrics)
        say("  No metric differs." if measured else "  One side has no scored trial.")
    for value in dict.fromkeys(trial["value"] for trial in task.trials):
        line = Text(f"  {value}:")
        for trial in (trial for trial in task.trials if trial["value"] == value):
            folder = AttemptFolder(home, home.root / trial["folder"])
            line.append(f" {outcome_of(trial)} (").append("diff", f"link {folder.diff.as_uri()}").append(", ")
            line.append("transcript", f"link {folder.transcript.as_uri()}").append(")")
        console.print(line, soft_wrap=True)
