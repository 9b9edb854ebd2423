"""Runs the design that a grid asks for."""

import itertools
from collections.abc import Callable, Iterable
from functools import cache

from agentlab_pipeline.core.axes import AGENT
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.grid.cells import CellMaker
from agentlab_pipeline.grid.designs.one_at_a_time import one_at_a_time
from agentlab_pipeline.grid.designs.selection import Selection
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.grid.space import Row, Space
from agentlab_pipeline.grid.stored_cells import KnownCells

# For a cell that another grid labelled otherwise.
MOST_GUESSES = 16


def choose_rows(grid: Grid, maker: CellMaker, space: Space, known: KnownCells | None) -> Selection:
    design = grid.form.design
    if design.kind == "full" or not space.valid:
        return Selection(space.rows(), space.excluded)
    if design.kind == "one_at_a_time":
        return one_at_a_time(space)
    # The rest need numpy, which is slow to import.
    from agentlab_pipeline.grid.designs.optimal import optimal
    from agentlab_pipeline.grid.designs.plackett_burman import plackett_burman

    if design.optimal is None:
        return plackett_burman(space, grid.form.seed)

    @cache
    def identity(row: Row) -> str:
        return maker.make(dict(zip(space.axes, row, strict=True))).id

    def rows_of(by_task: dict[str, list[Cell]]) -> list[Row]:
        return stored_rows(grid, space, by_task.get(maker.task.name, ()), identity)

    if known is None:
        return optimal(space, design.optimal, grid.form.seed, identity)
    return optimal(space, design.optimal, grid.form.seed, identity, rows_of(known.paid), rows_of(known.registered))


def stored_rows(grid: Grid, space: Space, stored: Iterable[Cell], identity: Callable[[Row], str]) -> list[Row]:
    """The rows that make these cells, for those that the space has."""
    agents = {agent.name for agent in grid.agents.values()}
    ours = (cell for cell in stored if cell.brief.agent in agents)
    found = (next((row for row in _guesses(space, cell) if identity(row) == cell.id), None) for cell in ours)
    return [row for row in found if row]


def _guesses(space: Space, cell: Cell) -> Iterable[Row]:
    """The valid rows that might be this cell. Where its label is not one of the grid's, any value might be."""
    labels = {AGENT: cell.brief.agent} | cell.axes
    choices = [[labels[axis]] if labels.get(axis) in values else values for axis, values in space.axes.items()]
    rows = itertools.islice(itertools.product(*choices), MOST_GUESSES)
    return (row for row in rows if space.reason_against(row) is None)
