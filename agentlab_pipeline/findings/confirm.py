"""A grid file that runs a recommended cell or configuration again, on trials that had no part in choosing it."""

import math
from collections.abc import Sequence
from typing import Any

import polars as pl
import yaml

from agentlab_pipeline.core.form import fold
from agentlab_pipeline.store.grids import RegisteredGrid

REPEATS = 10
_TRIALS_OF_A_SUITE = 30
_LONGEST_STEM = 40
_HEADING = "# The best of many noisy cells looks better than it is. These trials are fresh, so their mean does not.\n"
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def confirming_grid(
    grid: RegisteredGrid, trials: pl.DataFrame, cell_id: str, *on_other_tasks: str, tasks: Sequence[str] = ()
) -> str:
    """`tasks` are the sources of those to run, if not the cells' own."""
    cell_ids = [cell_id, *on_other_tasks]
    tasks = list(tasks) or [
        grid.task_sources[source] for source in sorted(grid.members[each].task_source for each in cell_ids)
    ]
    definition: dict[str, Any] = grid.definition
    labels = grid.labels_of(cell_id)
    axes = {
        axis: {labels[axis]: values[labels[axis]]} if isinstance(values, dict) else [labels[axis]]
        for axis, values in definition["axes"].items()
    }
    agent = labels.get("agent") or definition["agent"]
    chosen, seen = set(cell_ids), zip(trials["cell_id"].to_list(), trials["repeat"].to_list(), strict=True)
    last_seen = max(repeat for cell, repeat in seen if cell in chosen)
    document = {
        "name": f"{grid.name[:_LONGEST_STEM]}-confirm-{cell_id[-8:]}",
        "task": tasks if len(tasks) > 1 else tasks[0],
        "agent": definition.get("agent"),
        "agents": {name: own for name, own in definition.get("agents", {}).items() if name == agent},
        "first_repeat": max(last_seen, grid.repeat_numbers[-1]) + 1,
        "repeats": min(REPEATS, math.ceil(_TRIALS_OF_A_SUITE / len(tasks))),
        "axes": axes,
        "models": {name: model for name, model in definition["models"].items() if fold(name) == fold(labels["model"])},
        "planted": {
            axis: {value: effect for value, effect in effects.items() if value == labels.get(axis, value)}
            for axis, effects in definition.get("planted", {}).items()
        },
    }
    given = {key: value for key, value in document.items() if value}
    return _HEADING + yaml.dump(given, Dumper=_DUMPER, sort_keys=False, allow_unicode=True, default_flow_style=None)
