"""The evidence that a gate lacks. Without it a change may fail, but never pass."""

from collections.abc import Iterator

import polars as pl

from agentlab_pipeline.analysis.wording import counted, listed
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.findings.gate.change import Change

_LONGEST_ERROR = 300


def refuse_unfit_trials(change: Change) -> None:
    """Raises where not even a failure could be put down to the change."""
    scored = change.trials.filter(status="scored")
    for value in (change.baseline, change.treatment):
        if value not in change.cells["value"]:
            raise AgentLabError(f"{change.axis}={value} is synthetic, and is not compared with real trials.")
        if value not in scored["value"]:
            raise AgentLabError(" ".join([f"No trial with {change.axis}={value} is scored.", *unfinished(change)]))
    if stale := scored.filter("stale")["cell_id"].n_unique():
        raise AgentLabError(
            f"The results of {counted(stale, 'cell')} are stale: the model has changed since, or they are past"
            " `max_age`. `agentlab run` reruns them."
        )


def unfinished(change: Change) -> Iterator[str]:
    trials = change.trials.filter(pl.col("repeat") < change.grid.repeat_numbers.stop)
    planned = change.cells.height * change.grid.repeats
    if change.grid.search:
        # Its survey is all that it plans for a comparison.
        surveyed = {(t.cell_id, t.repeat) for each in change.grid.rounds for t in each.trials if t.purpose == "survey"}
        compared, repeats = set(change.cells["cell_id"]), change.grid.repeat_numbers
        asked = {(cell_id, repeat) for cell_id, repeat in surveyed if cell_id in compared and repeat in repeats}
        planned = len(asked.union(trials.select("cell_id", "repeat").rows()))
    if errors := (failed := trials.filter(status="error")).height:
        commonest = " ".join(str(failed["error"].mode().sort()[0]).split())[:_LONGEST_ERROR]
        tasks = listed(failed["task"].unique(maintain_order=True))
        yield f"{errors:,} of {counted(planned, 'trial')} ended in an error, on {tasks}. The commonest: {commonest}"
    if left := planned - trials.height:
        yield f"The grid is unfinished: {left:,} of {counted(planned, 'trial')} to compare are not run or not scored."


def without_metric(change: Change, trials: pl.DataFrame, metric: str) -> Iterator[str]:
    """`trials` are those of the analysis. A task on which no trial can have the metric lacks nothing."""
    ours = trials.filter(pl.col("task_cell_id").is_in(change.cells["cell_id"].implode()))
    lacking = ours.filter(pl.col(metric).is_null() & pl.col(metric).is_not_null().any().over("task"))
    if lacking.height:
        yield (
            f"{metric} is unknown for {counted(lacking.height, 'scored trial')}, on"
            f" {listed(lacking['task'].unique().sort())}. If scorer versions differ, `agentlab rescore` mends that."
        )
