"""What `agentlab gate` does."""

from dataclasses import dataclass
from pathlib import Path

import typer

from agentlab_pipeline.analysis.gate import Policy
from agentlab_pipeline.analysis.wording import counted
from agentlab_pipeline.cli.output import print_json, say
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.form import pick
from agentlab_pipeline.findings.gate.change import Change, choose_sides
from agentlab_pipeline.findings.gate.judgement import Judgement, judge
from agentlab_pipeline.findings.gate.junit import junit_of
from agentlab_pipeline.findings.gate.summary import summary_of
from agentlab_pipeline.findings.gate.wording import Wording
from agentlab_pipeline.findings.study import SCORE_METRICS
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.pipeline.planning.history import History
from agentlab_pipeline.pipeline.planning.register import as_registered
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.pipeline.running.missing import missing_trials
from agentlab_pipeline.store.faults import describe
from agentlab_pipeline.store.grids import Grids, RegisteredGrid
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import Lab, open_lab
from agentlab_pipeline.store.warehouse.connection import read_warehouse

FAILED = 3


@dataclass(frozen=True)
class Question:
    grid: str
    axis: str
    baseline: str | None
    treatment: str | None
    metric: str | None
    policy: Policy


def run_gate(question: Question, summary: Path | None, junit: Path | None, as_json: bool) -> None:
    try:
        judgement = _judge(question)
    except Exception as error:
        # Otherwise CI would show an earlier run's files, or no reason.
        _write(str(error) if isinstance(error, AgentLabError) else describe(error), summary, junit)
        raise
    _write(judgement, summary, junit)
    if as_json:
        print_json(judgement.document())
    else:
        words = Wording(judgement)
        say(words.headline, "bold" if judgement.passed else "bold red")
        say("\n".join(words.lines()))
    if not judgement.passed:
        raise typer.Exit(FAILED)


def _judge(question: Question) -> Judgement:
    grids, file = Grids(Home.from_environment()), Path(question.grid)
    is_file = question.grid not in grids.names() and file.is_file()
    if is_file:
        grid = _as_registered(grids, file)
    elif grids.names():
        grid = grids.get(pick(question.grid, grids.names(), "a file or a registered grid"))
    else:
        raise AgentLabError("No grid has run in this home. Run it first: agentlab run GRID")
    sides = choose_sides(grid, question.axis, question.baseline, question.treatment)
    metric = question.metric and pick(question.metric, SCORE_METRICS, "a score")
    lab = open_lab()
    refresh_warehouse(lab)
    with read_warehouse(lab.home.warehouse) as warehouse:
        change = Change(grid, *sides, warehouse)
        judgement = judge(lab, change, metric, question.policy)
        if is_file and judgement.passed:
            _refuse_old_scores(lab, change)
    return judgement


def _as_registered(grids: Grids, file: Path) -> RegisteredGrid:
    """Raises unless the home has the grid as it is now: the results of an earlier change must not pass this one."""
    plan = plan_grid(file, History())
    if plan.name not in grids.names():
        raise AgentLabError(f"{file} has not run in this home. Run it first: agentlab run {file}")
    grid = grids.get(plan.name)
    stored = ({cell_id: grid.labels_of(cell_id) for cell_id in grid.members}, grid.first_repeat, grid.repeats)
    if plan.search or grid.search:
        is_same = as_registered(plan).search_stamp == grid.search_stamp
    else:
        is_same = stored == ({cell.id: cell.axes for cell in plan.cells}, plan.first_repeat, plan.repeats)
    if not is_same:
        raise AgentLabError(f"{file}, or a file that it names, has changed since it ran. Run it: agentlab run {file}")
    return grid


def _refuse_old_scores(lab: Lab, change: Change) -> None:
    """A task's hidden tests can change without changing its cells."""
    compared = set(change.trials.select("cell_id", "repeat").rows())
    if old := sum((request.cell_id, request.repeat) in compared for request in missing_trials(lab, change.grid)):
        raise AgentLabError(
            f"The checks or the scorers have changed since {counted(old, 'trial')} got scored."
            " `agentlab run` scores them again, at no cost."
        )


def _write(outcome: Judgement | str, summary: Path | None, junit: Path | None) -> None:
    for path, render in ((summary, summary_of), (junit, junit_of)):
        if path:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(render(outcome), encoding="utf-8")
            except OSError as error:
                raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None
