"""What a paired report must be read with."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from agentlab_pipeline.analysis.subverted import subverted_sentence
from agentlab_pipeline.analysis.wording import counted, listed
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.findings.paired.report import PairedReport
from agentlab_pipeline.store.grids import Grids, RegisteredGrid
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.trials import Trials
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.kits.kit import Kit, KitVersion


def caveats_of(report: PairedReport, home: Home) -> list[str]:
    grid = Grids(home).get(report.grid)
    store = Trials(home, on_change=lambda _: None)
    first_cells = {trial["task"]: trial["cell_id"] for trial in report.trials}.values()
    kits = sorted({KitVersion.parse(kit).source for cell in first_cells if (kit := store.cell(cell).brief.kit)})
    of_trials = [*_sample(report, grid), *_subverted(report), *_gaps(report, grid), *_use(report)]
    return [*of_trials, *_choices(grid, kits), _not_measured(kits)]


def _sample(report: PairedReport, grid: RegisteredGrid) -> Iterator[str]:
    if report.synthetic:
        yield "These trials are synthetic, and say nothing of any real model."
    sizes = " and ".join(f"{counted(side['n'], 'trial')} of “{side['value']}”" for side in report.effort)
    n_tasks = max(row["n_pairs"] for row in report.totals)
    yield f"The sample is {sizes}, with {counted(n_tasks, 'task')} on both sides, all by the {report.by}."
    judged = sum(row["ci_low"] is not None and row["better"] is not None for row in report.totals)
    if n_tasks > 1:
        yield "Each interval is a 95% t interval over the tasks, so it speaks of tasks like these and no others."
    elif judged:
        yield "Each 95% interval is over the repeats of one task. It says nothing of another task."
    else:
        yield "There is no interval: that takes two tasks, or repeats on one."
    if judged > 1:
        yield f"The {judged} intervals are not corrected for one another. About 1 in 20 leaves out zero by chance."
    if any(row["matched"] is False for row in report.totals):
        yield f"Some tasks have no two cells that differ in {report.axis} alone, so other axes bear on the difference."
    elif len(grid.axes) > 1:
        yield f"Only cells that differ in {report.axis} alone are compared, averaged over the grid's other axes."


def _subverted(report: PairedReport) -> Iterator[str]:
    scored = [trial for trial in report.trials if trial["status"] == "scored"]
    if under := Counter(f"{report.axis}={trial['value']}" for trial in scored if trial["subverted"]):
        yield subverted_sentence(under.total(), len(scored), dict(under.most_common()))


def _gaps(report: PairedReport, grid: RegisteredGrid) -> Iterator[str]:
    if errors := [trial["value"] for trial in report.trials if trial["status"] == "error"]:
        sides = listed(f"{errors.count(value)} of “{value}”" for value in sorted(set(errors)))
        yield f"Trials that ended in an error are in no mean: {sides}."
    if stale := {trial["cell_id"] for trial in report.trials if trial["stale"]}:
        yield (
            f"Stale cells, whose model has changed or whose results are too old: {len(stale):,}. Until `agentlab run`"
            " has rerun them all, the figures use a model's old trials or its new ones, and never both."
        )
    present = sum(trial["repeat"] in grid.repeat_numbers for trial in report.trials)
    if grid.search:
        yield "The grid is searched, so only the trials that no score helped to choose are compared."
    elif absent := report.cells.height * grid.repeats - present:
        yield f"Trials of the grid that have no result to compare yet: {absent:,}."
    if partial := [row["metric"] for row in report.totals if row["skipped_baseline"] or row["skipped_treatment"]]:
        yield (
            f"Some trials were skipped for {listed(partial)}. Those figures describe only the trials that could be"
            " measured, which may be the better ones."
        )


def _use(report: PairedReport) -> Iterator[str]:
    used = [row["used_guidance"] for row in report.trials if (row["side"], row["status"]) == ("treatment", "scored")]
    if report.treatment == "with" and (unused := used.count(False)):
        yield (
            f"In {unused} of {counted(len(used), 'scored trial')} of “with”, the agent called no MCP tool or library"
            " command and opened no agent file. It still got what it loads by itself, such as AGENTS.md or CLAUDE.md."
        )


def _choices(grid: RegisteredGrid, kits: list[str]) -> Iterator[str]:
    if any(source.startswith("agentbench/") for source in grid.task_sources):
        yield (
            f"The author of the grid {grid.name} chose the tasks. The shipped ones follow those that Dowel's authors"
            " chose for their own library, with prompts that a model wrote."
        )
    else:
        yield f"The author of the grid {grid.name} chose the tasks, and the tasks' authors chose their checks."
    if kits:
        choosers = set()
        for source in grid.task_sources:
            # A report must not depend on the task's folder still being there.
            with suppress(AgentLabError):
                choosers.add(Kit(load_task(source)).form.chosen_by)
        chosen_by = listed(sorted(choosers) or ["the kit's author"])
        yield (
            f"The kit is {listed(kits)}. Its expected components were chosen by {chosen_by}. A page can be good"
            " without them."
        )


def _not_measured(kits: list[str]) -> str:
    beyond = "whatever the tasks' checks leave out"
    if kits:
        beyond = "how a page looks, whether it does what was asked once it is used, and any state but its first"
    return f"Not measured: {beyond}. Time and cost are recorded and not compared. Nothing here ranks agents."
