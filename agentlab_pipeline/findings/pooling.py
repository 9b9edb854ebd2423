"""Sets a grid's trials out by configuration, and says what its suite still lacks."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.suite.results import Results
from agentlab_pipeline.analysis.wording import cell_name, counted, listed
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.warehouse.connection import frame

ERRORS = "Trials that ended in an error, which are in no mean"


def configuration_of(grid: RegisteredGrid, cell_id: str) -> dict[str, str]:
    labels = grid.labels_of(cell_id)
    return {axis: labels[axis] for axis in grid.axes}


def by_configuration(
    grid: RegisteredGrid, trials: pl.DataFrame, guidance: dict[str, dict[str, list[str]]]
) -> Experiment:
    """Its `cell_id` is a configuration's. The trials keep their own in `task_cell_id`."""
    of_cell = {cell_id: tuple(configuration_of(grid, cell_id).items()) for cell_id in trials["cell_id"].unique()}
    ids = {labels: f"{number:07}" for number, labels in enumerate(sorted(set(of_cell.values())))}
    settings = [(id_, *label) for labels, id_ in ids.items() for label in labels]
    return Experiment(
        pl.DataFrame(settings, dict.fromkeys(("cell_id", "axis", "value"), pl.String), orient="row"),
        trials.with_columns(
            task_cell_id="cell_id",
            cell_id=pl.col("cell_id").replace_strict({cell_id: ids[labels] for cell_id, labels in of_cell.items()}),
        ),
        guidance,
    )


def suite_notes(
    connection: DuckDBPyConnection, grid: RegisteredGrid, results: Results, of_tasks: Mapping[str, Sequence[str]]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What was left out, and what has yet to run."""
    progress, notes = [], []
    cells = frame(
        connection,
        """SELECT cell_id, cells.task, count(*) FILTER (status = 'error') AS errors,
                  count(*) FILTER (status = 'scored' AND repeat < $stop) AS scored
           FROM grid_cells JOIN cells USING (cell_id)
                LEFT JOIN (FROM trials WHERE repeat >= $first) USING (cell_id)
           WHERE grid = $grid AND axis = 'model' GROUP BY ALL""",
        {"grid": grid.name, "first": grid.first_repeat, "stop": grid.repeat_numbers.stop},
    )
    tasks = cells.group_by("task").agg(pl.sum("errors", "scored")).sort("task")
    absent = tasks.filter(~pl.col("task").is_in(list(of_tasks)))
    if absent.height:
        names = listed(
            f"{task} ({'no comparable trials' if scored else 'only errors' if errors else 'not run'})"
            for task, errors, scored in absent.iter_rows()
        )
        share = f"{len(of_tasks):,} of {counted(tasks.height, 'task')}"
        progress.append(f"These findings rest on {share} so far, without {names}.")
    if (scored := cells["scored"].sum()) < (planned := cells.height * grid.repeats):
        progress.append(f"The grid is unfinished: {scored:,} of its {counted(planned, 'trial')} are scored.")
    ran = {cell_name(results.experiment.labels_of(id_)) for id_ in results.experiment.cell_ids}
    if without := sorted({cell_name(configuration_of(grid, cell_id)) for cell_id in grid.members} - ran):
        progress.append(f"No trial counts yet for {listed(f'[{name}]' for name in without)}.")
    if (errored := tasks.filter(pl.col("errors") > 0)).height:
        notes.append(f"{ERRORS}: {errored['errors'].sum():,}, on {listed(errored['task'])}.")
    return (*notes, *merged_notes(of_tasks)), tuple(progress)


def merged_notes(of_tasks: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """One sentence for the tasks' notes that differ only in their counts. One that ends in a count is of its task."""
    alike: dict[str, dict[str, str]] = defaultdict(dict)
    for task, notes in of_tasks.items():
        for note in (note for note in notes if not note.startswith(ERRORS)):
            alike[re.sub(r"[\d,]+", "", note)][task] = note
    for notes_by_task in alike.values():
        (first, note), *others = notes_by_task.items()
        also = f" Likewise on {listed(task for task, _ in others)}." if others else ""
        everywhere = len(notes_by_task) == len(of_tasks) and len(set(notes_by_task.values())) == 1
        yield note if everywhere and not note.rstrip(".")[-1].isdigit() else f"On {first}: {note}{also}"
