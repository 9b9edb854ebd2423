"""The assets of one cell. A step fails only if it has nothing to pass on, so one repeat never blocks another."""

from collections.abc import Iterable

from dagster import (
    AssetExecutionContext,
    AssetsDefinition,
    DagsterExecutionInterruptedError,
    Failure,
    MaterializeResult,
    MetadataValue,
    asset,
)

from agentlab_pipeline.core.score import DIMENSIONS, Dimension
from agentlab_pipeline.defs import metadata
from agentlab_pipeline.defs.launches import is_cancelled, launched_order, note_launch
from agentlab_pipeline.defs.orders import order_of
from agentlab_pipeline.defs.partitions import CELLS
from agentlab_pipeline.defs.runs import lab_for
from agentlab_pipeline.defs.work import run_stoppably
from agentlab_pipeline.pipeline.agent_stage import run_agents
from agentlab_pipeline.pipeline.cell_summary import summarize_cell
from agentlab_pipeline.pipeline.order import cell_of
from agentlab_pipeline.pipeline.scoring_stage import combine_scores, score_dimension, trials_to_score
from agentlab_pipeline.pipeline.workspace_stage import starting_files

_MOST_FILES_LISTED = 50
_SCORE_DESCRIPTIONS: dict[Dimension, str] = {
    "functional": "Whether each result does what the task asked. For Tetris, a bot plays it.",
    "sonar": "Bugs, vulnerabilities, smells, debt, duplication and complexity, through a quality gate.",
    "structural": "Whether the project has its entry files, builds and compiles.",
    "code_quality": "Function length, nesting, naming, duplication and separation of concerns.",
    "transcript": "Turns, wasted turns and tool errors.",
}


def _report(context: AssetExecutionContext, problems: Iterable[str], *, anything_to_pass_on: bool) -> None:
    distinct = list(dict.fromkeys(problems))
    if not anything_to_pass_on:
        raise Failure("\n".join(distinct) or "No trial of this cell has come this far.", allow_retries=False)
    for problem in distinct:
        context.log.warning(problem)


@asset(partitions_def=CELLS, group_name="trial")
def workspace(context: AssetExecutionContext) -> MaterializeResult[None]:
    """The prompt, starting files and tools that each of the cell's trials gets, checked against the cell's id."""
    lab = lab_for(context)
    cell = cell_of(lab, order_of(context.run))
    files = sorted(starting_files(lab.blobs, cell))
    given: metadata.Metadata = {
        "files": MetadataValue.json(files[:_MOST_FILES_LISTED]),
        "tools": ", ".join(cell.brief.tools),
    }
    return MaterializeResult(metadata={**given, "prompt": cell.brief.prompt, **metadata.of_cell(cell)})


@asset(partitions_def=CELLS, group_name="trial", deps=[workspace])
def agent_run(context: AssetExecutionContext) -> MaterializeResult[None]:
    """The agent's transcript and final files for each repeat. A finished trial is never run again."""
    lab, order = lab_for(context), launched_order(context.instance, context.run)
    if is_cancelled(context.instance, context.run.run_id):
        raise DagsterExecutionInterruptedError
    note_launch(lab, context.run, order)
    problems = run_stoppably(context, lab, lambda own: run_agents(own, order)).values()
    if not problems and not trials_to_score(lab, order):
        raise Failure("No registered grid asks for these trials. Was the cell's grid edited?", allow_retries=False)
    _report(context, filter(None, problems), anything_to_pass_on=None in problems or not problems)
    finished = trials_to_score(lab, order)
    return MaterializeResult(metadata=metadata.of_trials(finished) | metadata.of_cell(cell_of(lab, order)))


def _score_asset(dimension: Dimension) -> AssetsDefinition:
    @asset(
        name=f"{dimension}_score",
        description=_SCORE_DESCRIPTIONS[dimension],
        partitions_def=CELLS,
        group_name="scores",
        deps=[agent_run],
    )
    def score(context: AssetExecutionContext) -> MaterializeResult[None]:
        lab, order = lab_for(context), order_of(context.run)
        results = run_stoppably(context, lab, lambda own: score_dimension(own, order, dimension))
        problems = [result for _, result in results if isinstance(result, str)]
        _report(context, problems, anything_to_pass_on=len(problems) < len(results))
        return MaterializeResult(metadata=metadata.of_scores(results) | metadata.of_cell(cell_of(lab, order)))

    return score


SCORE_ASSETS = [_score_asset(dimension) for dimension in DIMENSIONS]


@asset(partitions_def=CELLS, group_name="scores", deps=SCORE_ASSETS)
def composite_score(context: AssetExecutionContext) -> MaterializeResult[None]:
    """0.5 x functional + 0.5 x sonar for each trial. A trial counts once it has this."""
    lab, order = lab_for(context), order_of(context.run)
    _report(context, [], anything_to_pass_on=bool(combine_scores(lab, order)))
    summary = summarize_cell(lab, order.cell_id)
    shown: metadata.Metadata = {}
    for name, values in summary.scores.items():
        shown |= metadata.mean_of(name, values)
    shown |= metadata.of_trials(summary.trials) | {"failed_criteria": MetadataValue.json(summary.failed_criteria)}
    return MaterializeResult(metadata=shown | metadata.of_cell(cell_of(lab, order)))


CELL_ASSETS = [workspace, agent_run, *SCORE_ASSETS, composite_score]
