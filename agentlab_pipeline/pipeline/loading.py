"""Fills the next warehouse file: rows from the trial folders and the ledger, and the findings computed from them."""

from agentlab_pipeline.findings.registry import FINDINGS
from agentlab_pipeline.findings.study import load_study
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.warehouse.draft import Draft
from agentlab_pipeline.store.warehouse.rows import Rows, cell_rows, grid_rows
from agentlab_pipeline.store.warehouse.schema import BY_CELL, BY_GRID
from agentlab_pipeline.store.warehouse.spend_rows import spend_rows
from agentlab_pipeline.store.warehouse.views import VIEWS

FINDING_TABLES = tuple(finding.table for finding in FINDINGS)
TABLES = (*BY_CELL, *BY_GRID, *FINDING_TABLES)


def create_tables(draft: Draft) -> None:
    draft.create(TABLES)
    draft.create_views(VIEWS)


def cells_not_loaded(draft: Draft, grids: list[RegisteredGrid]) -> set[str]:
    loaded = draft.connection.execute("SELECT cell_id FROM cells").fetchall() if grids else []
    return {cell_id for grid in grids for cell_id in grid.members} - {cell_id for (cell_id,) in loaded}


def load_cells(lab: Lab, draft: Draft, cell_ids: list[str]) -> tuple[str, ...]:
    """Returns the cells to look at again: a worker may die between writing their scores and saying so."""
    unsettled = []

    def rows() -> Rows:
        for cell_id in cell_ids:
            if cell := lab.trials.find_cell(cell_id):
                history = lab.trials.history(cell_id)
                if any(trial.finished and not trial.scoring for trial in history.all_trials()):
                    unsettled.append(cell_id)
                yield from cell_rows(lab.trials, cell, history)
        yield from spend_rows(lab.ledger, cell_ids)

    draft.delete(BY_CELL, "cell_id", cell_ids)
    draft.insert_rows(rows())
    return tuple(unsettled)


def load_grids(draft: Draft, grids: list[RegisteredGrid], changed_grids: set[str], changed_cells: set[str]) -> None:
    """Also computes the findings of each grid that changed, or has a cell that did."""
    draft.delete(BY_GRID, "grid", sorted(changed_grids))
    draft.insert_rows(row for grid in grids if grid.name in changed_grids for row in grid_rows(grid))
    affected = [grid for grid in grids if grid.name in changed_grids or not changed_cells.isdisjoint(grid.members)]
    draft.delete(FINDING_TABLES, "grid", sorted(changed_grids | {grid.name for grid in affected}))
    for grid in affected:
        study = load_study(draft.connection, grid)
        for finding in FINDINGS:
            if study.tasks or finding.of_search:
                draft.insert_frame(finding.table, finding.rows(study))
