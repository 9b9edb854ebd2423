"""Runs a search's trials side by side, each as a worker comes free, and shows the field narrowing."""

from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from agentlab_pipeline.analysis.wording import cell_name, counted
from agentlab_pipeline.cli.output import error_console
from agentlab_pipeline.findings.search.view import Key
from agentlab_pipeline.pipeline.running.agent_stage import STOPPED
from agentlab_pipeline.pipeline.running.request import TrialRequest
from agentlab_pipeline.pipeline.searching.searcher import Searcher, Step
from agentlab_pipeline.store.faults import describe
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.search_rounds import SearchRound

_TICK_S = 1.0
# A line is printed each time that the field shrinks to this share of the last line's.
_NARROWER = 0.75


class Outcome(NamedTuple):
    ran: int
    # How many trials failed for each reason.
    problems: Counter[str]
    # Why the search ended, where that is no answer.
    obstacle: str | None


def run_search(
    lab: Lab,
    grid: RegisteredGrid,
    searcher: Searcher,
    execute: Callable[[TrialRequest], str | None],
    *,
    jobs: int,
    on_tick: Callable[[], str],
) -> Outcome:
    running: dict[Future[str | None], Key] = {}
    # Why each trial that has ended would be given up, if it still lacked its scores.
    ended: dict[Key, str] = {}
    problems, step, shown = Counter[str](), Step(), float("inf")
    columns = (SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=error_console, transient=True) as bar, ThreadPoolExecutor(jobs, "trial") as pool:
        line = bar.add_task("", total=None)
        while running or not (step.stop or lab.stop.is_set()):
            if not lab.stop.is_set():
                step = searcher.step(jobs, set(running.values()), ended)
                running |= {pool.submit(execute, each): (each.cell_id, each.repeat or 0) for each in step.requests}
            rounds = lab.grids.get(grid.name).rounds
            field = _field(grid, rounds[-1]) if rounds else ""
            if rounds and rounds[-1].leader and rounds[-1].in_the_running <= _NARROWER * shown:
                shown = rounds[-1].in_the_running
                bar.console.print(
                    f"${rounds[-1].spent_usd:,.2f}: {field}", markup=False, highlight=False, soft_wrap=True
                )
            while running and not any(future.done() for future in running):
                bar.update(line, description=f"{on_tick()}, {field}")
                wait(running, _TICK_S, FIRST_COMPLETED)
            for future in [future for future in running if future.done()]:
                problem = describe(error) if (error := future.exception()) else future.result()
                ended[running.pop(future)] = problem or "Its run ended without scores."
                problems.update(filter(None, [problem]))
    obstacle = step.reason if step.stop in ("halted", "failing", "changed") else None
    return Outcome(len(ended) - problems.total(), problems, obstacle if step.stop else STOPPED)


def _field(grid: RegisteredGrid, last: SearchRound) -> str:
    assert grid.search
    size = f"{last.in_the_running:,} of {len(grid.search.configurations):,} in the running"
    return f"{size} after {counted(last.n_results, 'trial')}" + (
        f", led by {cell_name(last.leader)}" if last.leader else ""
    )
