"""Makes the cells that a search chooses, from the grid as it was registered."""

from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.grid.designs.search import TaskCells, covering, fingerprint
from agentlab_pipeline.grid.exclusions import space_of
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.pipeline.planning.history import History
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.search_rounds import Member
from agentlab_pipeline.tasks.material import load_material

# Each holds its task's starting files.
_TASKS_IN_MEMORY = 8


class ChangedError(AgentLabError):
    """The grid would no longer make the cells that it was launched with."""


class SearchCells:
    def __init__(self, lab: Lab, grid: RegisteredGrid) -> None:
        assert grid.search
        self._lab, self._grid, self._space = lab, grid, grid.search
        self._listed = {axis: value for axis, value in grid.shared_labels.items() if axis in self._defined_axes}
        self._configurations = grid.configurations
        self._stored: set[str | None] = set()
        self._cells_of = lru_cache(_TASKS_IN_MEMORY)(self._open)
        self._probes = lru_cache(None)(self._covering)

    def add(self, configuration: int, task: int) -> tuple[Cell, Member]:
        """Stores the cell and its starting files."""
        grid, cells = self._grid, self._cells_of(task)
        cell = cells.of(self._listed | self._configurations[configuration])
        if cell.model not in grid.models:
            raise ChangedError(f"The model {cell.axes['model']} has changed since the search was launched.")
        if cell.brief.files not in self._stored or (cell.brief.noise and cell.brief.noise not in self._stored):
            self._lab.blobs.put_all(cells.blobs)
            self._stored |= {cell.brief.files, cell.brief.noise}
        self._lab.trials.add_cell(cell)
        labels = {axis: value for axis, value in cell.axes.items() if axis not in grid.shared_labels}
        return cell, Member(labels=labels, model=grid.models.index(cell.model), task_source=task)

    @property
    def _defined_axes(self) -> list[str]:
        axes = self._grid.definition["axes"]
        assert isinstance(axes, dict)
        return list(axes)

    def _covering(self, exclusion: int) -> list[dict[str, str]]:
        lacking = set(self._space.exclusions[exclusion])
        rows = (self._listed | labels for at, labels in enumerate(self._configurations) if at not in lacking)
        return [dict(labels) for labels in covering(rows)]

    def _open(self, position: int) -> TaskCells:
        known = self._space.tasks[position]
        document = {"task": self._grid.task_sources[position], **self._grid.definition}
        try:
            with TemporaryDirectory() as folder:
                path = Path(folder, "search.yaml")
                path.write_text(yaml.safe_dump(document, sort_keys=False), encoding="utf-8")
                grid = Grid(path)
            (task,) = grid.tasks
            cells = TaskCells(grid, task, space_of(grid, load_material(task, with_starter=False)), History())
            found = fingerprint(map(cells.of, self._probes(known.excluded)))
        except (BadInputError, KeyError) as error:
            problem = str(error).split("search.yaml", 1)[-1].lstrip(":0123456789 ")
            raise ChangedError(f"The cells of the task {known.name} can no longer be made: {problem}") from None
        if found != known.fingerprint:
            raise ChangedError(
                f"The task {known.name}, or a file of the grid, has changed since the search was launched."
            )
        return cells
