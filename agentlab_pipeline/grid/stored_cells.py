"""What planning asks of the cells that are stored already."""

from collections.abc import Iterable
from functools import cached_property
from typing import Protocol

from agentlab_pipeline.core.cell import Brief, Cell


class StoredCells(Protocol):
    def paid_cells(self) -> Iterable[Cell]:
        """The cells of any grid that have a finished trial."""

    def registered_cells(self, grid_name: str) -> Iterable[Cell]:
        """That grid's cells as it last registered them, with its own labels."""

    def searched_cells(self, grid_name: str) -> Iterable[Cell]:
        """Those, if that grid is a search."""

    def as_stored(self, brief: Brief, environment_name: str | None) -> Brief:
        """The brief of a stored cell that differs only by links or by naming its environment, or else this one."""


class KnownCells:
    """The stored cells by task, read once for all of a grid's tasks."""

    def __init__(self, stored: StoredCells, grid_name: str) -> None:
        self._stored, self._grid_name = stored, grid_name

    @cached_property
    def paid(self) -> dict[str, list[Cell]]:
        return _by_task(self._stored.paid_cells())

    @cached_property
    def registered(self) -> dict[str, list[Cell]]:
        return _by_task(self._stored.registered_cells(self._grid_name))

    def of_a_search(self, task: str) -> list[Cell]:
        return [*self.paid.get(task, ()), *self._searched.get(task, ())]

    @cached_property
    def _searched(self) -> dict[str, list[Cell]]:
        return _by_task(self._stored.searched_cells(self._grid_name))


def _by_task(cells: Iterable[Cell]) -> dict[str, list[Cell]]:
    by_task: dict[str, list[Cell]] = {}
    for cell in cells:
        by_task.setdefault(cell.brief.task, []).append(cell)
    return by_task
