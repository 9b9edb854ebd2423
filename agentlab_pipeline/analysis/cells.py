"""Each cell's own means and intervals."""

import polars as pl

from agentlab_pipeline.analysis.experiment import TIE_DECIMALS, Experiment
from agentlab_pipeline.analysis.frontier import works_column
from agentlab_pipeline.analysis.inference import t_margin

LOW_N_TRIALS = 2


def cell_results(experiment: Experiment, score: str, cost: str | None) -> pl.DataFrame:
    """A row per cell with a score. An interval needs two trials that differ, since none may have zero width."""
    measures = {"score": pl.col(score), "cost": pl.col(cost) if cost else pl.lit(None)}
    cells = (
        experiment.trials.select("cell_id", works=works_column(experiment), **measures)
        .cast(dict.fromkeys(["works", *measures], pl.Float64))
        .drop_nulls("score")
        .group_by("cell_id")
        .agg(
            pl.col(*measures).mean().round(TIE_DECIMALS),
            pl.col(*measures).std().round(TIE_DECIMALS).name.suffix("_sd"),
            pl.col(*measures).count().name.suffix("_n"),
            works_rate=pl.mean("works"),
            n_trials=pl.len(),
        )
        .sort("score", "cell_id", descending=[True, False])
    )
    for name in measures:
        sd, n = cells[f"{name}_sd"].replace(0, None).to_numpy(), cells[f"{name}_n"].to_numpy().clip(1)
        margin = pl.Series(t_margin(sd / n**0.5, n - 1), nan_to_null=True)
        ends = {f"{name}_ci_low": pl.col(name) - margin, f"{name}_ci_high": pl.col(name) + margin}
        cells = cells.with_columns(**ends).drop(f"{name}_sd", f"{name}_n")
    if experiment.trials.schema[score] == pl.Boolean:
        # A t interval over a few passes and failures reaches past what a rate can be.
        cells = cells.with_columns(pl.col("score_ci_low", "score_ci_high").clip(0, 1))
    return cells.with_columns(low_n=pl.col("n_trials") <= LOW_N_TRIALS)
