"""Counts the trials whose code tampered with the run of its tests, or could have unseen."""

from collections.abc import Iterator, Mapping

import polars as pl

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.wording import counted, listed


def subverted_trials(experiment: Experiment) -> pl.DataFrame:
    trials = experiment.trials
    is_marked = trials.schema.get("subverted") == pl.Boolean
    return (trials.filter("subverted") if is_marked else trials.clear()).select("cell_id")


def subverted_caveat(experiment: Experiment) -> Iterator[str]:
    shared = experiment.column("less_protected")
    if shared is not None and shared.dtype == pl.Boolean and shared.any():
        yield (
            f"Less protected: in {shared.sum():,} of {counted(len(shared), 'trial')} the tests ran in the container"
            " that the agent changed, where a result could forge its reward."
        )
    marks = experiment.column("subverted")
    if marks is not None and marks.dtype == pl.Boolean and marks.any():
        trials = subverted_trials(experiment)
        by_value = experiment.settings.join(trials, on="cell_id").group_by("axis", "value").len()
        most_first = by_value.sort("len", "axis", "value", descending=[True, False, False])
        under = {f"{axis}={value}": count for axis, value, count in most_first.iter_rows()}
        yield subverted_sentence(trials.height, experiment.trials.height, under)


def subverted_sentence(count: int, total: int, under: Mapping[str, int]) -> str:
    """`under` counts them by whatever sets them apart, such as an axis's values."""
    where = f": {listed(f'{number:,} with {name}' for name, number in under.items())}" if under else ""
    return (
        f"The test run was subverted in {count:,} of {counted(total, 'trial')}{where}."
        " A result that tampers with its tests does not work."
    )
