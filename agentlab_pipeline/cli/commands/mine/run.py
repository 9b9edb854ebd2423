"""Runs the miner with a progress bar, and says what came of it."""

import shlex
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import NamedTuple

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from agentlab_pipeline.cli.options import column_names, cores
from agentlab_pipeline.cli.output import error_console, print_json, printable, say, warn
from agentlab_pipeline.cli.stopping import on_signals
from agentlab_pipeline.core.errors import AgentLabError, BadInputError, StoppedError
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.mining.history import History
from agentlab_pipeline.mining.miner import Miner, Options
from agentlab_pipeline.mining.new_grid import grid_axes, write_grid
from agentlab_pipeline.mining.prompt.writer import Writer
from agentlab_pipeline.mining.reasons import NO_CANDIDATE
from agentlab_pipeline.mining.records import Outcome
from agentlab_pipeline.mining.shared_file import Testing, write_shared_file
from agentlab_pipeline.mining.since import read_since
from agentlab_pipeline.mining.source import local_repository, project_name, require_repository
from agentlab_pipeline.mining.suite_folder import SHARED_FILE, SuiteFolder
from agentlab_pipeline.mining.summary import Summary, summary_of
from agentlab_pipeline.pipeline.models.taskless import find_model
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.tasks.fix import hash_of
from agentlab_pipeline.tasks.scaffold import GRID_FILE
from agentlab_pipeline.workspace.task_sandbox import require_sandbox


class Arguments(NamedTuple):
    repository: str
    out: Path
    limit: int
    since: str | None
    revision: str
    models: list[str] | None
    agents: list[str] | None
    writer: str | None
    max_spend: float | None
    grid: Path | None
    retry: bool
    jobs: int | None
    testing: Testing


def mine(given: Arguments, as_json: bool) -> None:
    since, axes = (
        read_since(given.since) if given.since else None,
        grid_axes(column_names(given.models), column_names(given.agents)),
    )
    given.testing.check()
    require_repository(given.repository)
    suite, name, stop = SuiteFolder(given.out), project_name(given.repository), Stop()
    writer = None
    if given.writer:
        model, lab = find_model(given.writer, given.grid), open_lab()
        writer, stop = Writer(lab, given.writer, model, name, given.max_spend), lab.stop
    elif given.max_spend is not None or given.grid:
        raise BadInputError("--max-spend and --grid are for --writer. Without one, `mine` calls no model.")
    require_sandbox([])
    with suite.opened():
        options = Options(name, given.limit, given.jobs or cores(), given.retry, writer)
        miner = _run_miner(given, suite, since, options, stop)
        summary = summary_of(suite, miner.outcomes.values())
        write_file(suite.summary_file, summary.markdown().encode(errors="replace"))
        if summary.tasks and not write_grid(suite, name, axes) and (given.models or given.agents):
            warn(f"{given.out / GRID_FILE} is there already, so --model and --agent change nothing. Edit its `axes`.")
    for warning in miner.warnings:
        warn(warning)
    if as_json:
        print_json(_document(summary, suite, miner.new, writer))
    else:
        _print(summary, given.out, miner.new, writer)
    if stop.is_set():
        raise StoppedError("Stopped. Finished tasks are kept, and the same command resumes.")
    if miner.failure:
        raise miner.failure
    if not summary.tasks:
        raise AgentLabError(f"No commit gave a task. {summary.why_empty}".strip())


def _run_miner(given: Arguments, suite: SuiteFolder, since: datetime | None, options: Options, stop: Stop) -> Miner:
    repository = local_repository(given.repository, suite)
    tip = hash_of(repository, given.revision)
    history = History(repository, tip, since)
    suite.write_once(".gitignore")
    write_shared_file(suite, given.testing, repository, tip, warn)
    columns = (TextColumn("Tasks"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, TextColumn("{task.description}", markup=False), console=error_console, transient=True)
    line = bar.add_task("", total=given.limit)

    def report(outcome: Outcome) -> None:
        bar.update(
            line, completed=miner.count, description=f"{len(miner.outcomes):,} commits, back to {outcome.date:%Y-%m-%d}"
        )
        if outcome.reason not in NO_CANDIDATE:
            verdict = f"{outcome.reason}. {outcome.detail}".strip() if outcome.reason else f"task {miner.count}"
            text = f"{outcome.commit[:10]} {shorten(outcome.title, 60, placeholder=' ...')}: {verdict}"
            error_console.print(printable(text), style="dim" if outcome.reason else None, soft_wrap=True)

    miner = Miner(suite, history, suite.settings(repository), options, stop, report)
    with bar, on_signals(lambda _: stop.set()):
        miner.run()
    return miner


def _document(summary: Summary, suite: SuiteFolder, new: set[str], writer: Writer | None) -> dict[str, object]:
    grid = suite.root / GRID_FILE
    return {
        "tasks": [task | {"new": task["commit"] in new} for task in summary.tasks],
        "rejected": [
            one.model_dump(mode="json", include={"commit", "reason", "detail", "date", "title"})
            for one in summary.rejected
        ],
        "reasons": dict(summary.reasons.most_common()),
        "candidates": summary.candidates,
        "grid": grid if grid.exists() else None,
        "summary": suite.summary_file,
        "writer_usd": writer.spent_usd if writer else None,
    }


def _print(summary: Summary, out: Path, new: set[str], writer: Writer | None) -> None:
    say(summary.headline, "bold")
    if (added := sum(task["commit"] in new for task in summary.tasks)) < len(summary.tasks):
        say(f"New in this run: {added:,}.")
    for title, are_candidates in (("Of those, rejected:", True), ("The others:", False)):
        counts = [one for one in summary.reasons.most_common() if (one[0] not in NO_CANDIDATE) == are_candidates]
        if counts:
            say("\n".join([title, *(f"{count:>7,}  {reason}" for reason, count in counts)]))
    if writer:
        say(f"The writer has spent ${writer.spent_usd:.2f}.")
    if logs := [one.commit[:12] for one in summary.rejected if (out / ".mining" / f"{one.commit[:12]}.log").exists()]:
        say(f"What failing installers and tests printed is kept, as in {out / '.mining' / logs[0]}.log.")
        say(f"A correction goes in {out / SHARED_FILE}. After an outage, run this again with --retry.")
    if summary.tasks:
        grid = shlex.quote(str(out / GRID_FILE))
        say(f"Review {out / 'summary.md'}. Then:\n  agentlab plan {grid}\n  agentlab run {grid} --max-spend USD")
