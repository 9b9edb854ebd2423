"""What `run` and `demo` do: register a grid, run what it lacks, refresh the warehouse, and report."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import typer

from agentlab_pipeline.analysis.wording import counted
from agentlab_pipeline.cli.commands.paired.view import print_if_paired
from agentlab_pipeline.cli.commands.run.findings import Findings, findings_of
from agentlab_pipeline.cli.commands.run.search import run_search
from agentlab_pipeline.cli.output import print_json, say, warn
from agentlab_pipeline.cli.stopping import until_stopped
from agentlab_pipeline.cli.sweep import sweep
from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.defs.runs.launcher import Launcher
from agentlab_pipeline.pipeline.models.check import check_before_adding_trials
from agentlab_pipeline.pipeline.planning.register import add_grid
from agentlab_pipeline.pipeline.running.agent_stage import predict_refusal
from agentlab_pipeline.pipeline.running.missing import missing_trials
from agentlab_pipeline.pipeline.running.request import TrialRequest
from agentlab_pipeline.pipeline.searching.searcher import Searcher, refuse_without_allowance
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab, open_lab
from agentlab_pipeline.store.ledger.accounts import grid_account
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.task_sandbox import require_sandbox

_REFRESH_EVERY_S = 60
_REFRESH_SHARE = 0.2
_UNPUBLISHED = "The warehouse could not be published"

Emit = Callable[[dict[str, Any]], None]


def run_grid(path: Path, max_spend_usd: float | None, jobs: int, as_json: bool, emit: Emit = print_json) -> None:
    grid, lab = add_grid(path, max_spend_usd), open_lab()
    work = _search_and_report if grid.search else _run_and_report
    until_stopped(lab, lambda: work(lab, grid, jobs, as_json, emit))


def _run_and_report(lab: Lab, grid: RegisteredGrid, jobs: int, as_json: bool, emit: Emit) -> None:
    total, launched_at = len(grid.members) * grid.repeats, time.time()
    requests = [replace(request, launched_at=launched_at) for request in missing_trials(lab, grid)]
    outdated = check_before_adding_trials(lab, grid) if requests else None
    if not as_json:
        size = f"{counted(len(grid.members), 'cell')} x {counted(grid.repeats, 'repeat')}"
        finished = cache(lambda cell_id: lab.trials.history(cell_id).finished_repeats)
        stored = sum(request.repeat in finished(request.cell_id) for request in requests)
        to_score = f", and {counted(stored, 'stored result')} to score" * bool(stored)
        say(f"{grid.name}: {size}, {counted(len(requests) - stored, 'trial')} to do{to_score}.")
    with open_instance(lab) as instance:
        launcher = Launcher(instance, lab)
        problems = _run_requests(lab, grid, launcher, requests, jobs) if requests else Counter()
        refresh_error = launcher.refresh_findings()
    findings = Findings(grid.name, []) if refresh_error else findings_of(lab, grid)
    left = len(missing_trials(lab, grid)) if problems else 0
    if as_json:
        progress = {"trials": total, "ran": len(requests) - left, "left": left, "problems": dict(problems)}
        spent_usd = lab.ledger.balance(grid_account(grid.name)).spent_usd
        emit({"grid": grid.name, **progress, "spent_usd": spent_usd, **findings.document()})
    else:
        if not (findings.tasks and print_if_paired(lab.home, grid)):
            findings.show()
        say(f"\nThe grid has {_spending(lab, grid)}. Query it with `agentlab sql`, or open {lab.home.warehouse}")
    for problem, count in problems.most_common():
        warn(f"{count:,} of {counted(total, 'trial')} not done: {problem}")
    if outdated:
        warn(outdated)
    if refresh_error:
        warn(f"{_UNPUBLISHED}: {refresh_error}")
    if left or refresh_error:
        raise typer.Exit(1)


def _search_and_report(lab: Lab, grid: RegisteredGrid, jobs: int, as_json: bool, emit: Emit) -> None:
    assert grid.search
    refuse_without_allowance(lab, grid)
    require_sandbox(map(load_task, grid.task_sources))
    # The command takes over from a launch in the UI, so that stopping it stops the search.
    lab.ledger.launches.withdraw(grid=grid.name, reason="search")
    outdated, searcher = check_before_adding_trials(lab, grid), Searcher(lab, grid, time.time())
    if not as_json:
        size = (
            f"{counted(len(grid.search.configurations), 'configuration')} on {counted(len(grid.search.tasks), 'task')}"
        )
        say(f"{grid.name}: a search among {size}.")
    with open_instance(lab) as instance:
        launcher = Launcher(instance, lab)
        ran, problems, obstacle = run_search(
            lab, grid, searcher, launcher.run_cell, jobs=jobs, on_tick=_ticker(lab, grid, launcher)
        )
        refresh_error = launcher.refresh_findings()
    findings = Findings(grid.name, []) if refresh_error else findings_of(lab, lab.grids.get(grid.name))
    if as_json:
        trials = (findings.search["n_trials"] if findings.search else ran) + problems.total()
        progress = {"trials": trials, "ran": ran, "left": problems.total(), "problems": dict(problems)}
        spent_usd = lab.ledger.balance(grid_account(grid.name)).spent_usd
        emit({"grid": grid.name, **progress, "spent_usd": spent_usd, **findings.document()})
    else:
        findings.show()
        say(f"\nThe grid has {_spending(lab, grid)}. Query it with `agentlab sql`, or open {lab.home.warehouse}")
    for problem, count in problems.most_common():
        warn(f"{counted(count, 'trial')} not done: {problem}")
    for warning in filter(None, (obstacle, outdated, refresh_error and f"{_UNPUBLISHED}: {refresh_error}")):
        warn(warning)
    if problems or obstacle or refresh_error:
        raise typer.Exit(1)


def _run_requests(
    lab: Lab, grid: RegisteredGrid, launcher: Launcher, requests: list[TrialRequest], jobs: int
) -> Counter[str]:
    # Where the sandbox cannot start, say so once, before any attempt is made.
    require_sandbox(map(load_task, grid.task_sources))

    def execute(request: TrialRequest) -> str | None:
        refusal = predict_refusal(lab, request)
        return refusal.reason if refusal else launcher.run_cell(request)

    return sweep(lab, requests, execute, jobs=jobs, title="Trials", on_tick=_ticker(lab, grid, launcher))


def _ticker(lab: Lab, grid: RegisteredGrid, launcher: Launcher) -> Callable[[], str]:
    """Refreshes the findings now and then, and gives what is spent."""
    refresh_at = time.monotonic() + _REFRESH_EVERY_S

    def on_tick() -> str:
        nonlocal refresh_at
        if (began := time.monotonic()) > refresh_at and not lab.stop.is_set():
            launcher.refresh_findings()
            ended = time.monotonic()
            # A refresh takes longer with every task, so a large suite gets fewer.
            refresh_at = ended + max(_REFRESH_EVERY_S, (ended - began) / _REFRESH_SHARE)
        return _spending(lab, grid)

    return on_tick


def _spending(lab: Lab, grid: RegisteredGrid) -> str:
    real, synthetic = (lab.ledger.balance(grid_account(grid.name), synthetic=flag) for flag in (False, True))
    ceiling = "" if real.allowance_usd is None else f" of ${real.allowance_usd:,.2f}"
    aside = f" (and ${synthetic.spent_usd:,.2f} in synthetic dollars)" if synthetic.spent_nanos else ""
    return f"spent ${real.spent_usd:,.2f}{ceiling}{aside}"
