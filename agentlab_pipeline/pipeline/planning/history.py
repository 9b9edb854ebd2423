"""What has been run before, for planning. It creates nothing where there is no home yet."""

from collections.abc import Iterator

from agentlab_pipeline.core.cell import Brief, Cell
from agentlab_pipeline.store.grids import Grids
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.named_environments import NamedEnvironments
from agentlab_pipeline.store.trials import Trials


class History:
    def __init__(self) -> None:
        self._home = Home.from_environment()
        self._grids = Grids(self._home)
        # Only a damaged file causes a change, so planning seldom opens the ledger.
        self._trials = Trials(self._home, on_change=lambda cell_id: open_lab().ledger.record_change(cell_id))
        self._environments = NamedEnvironments(self._home)

    def paid_cells(self) -> Iterator[Cell]:
        return (self._trials.cell(cell_id) for cell_id in self._trials.cell_ids() if self.finished_repeats(cell_id))

    def registered_cells(self, grid_name: str) -> Iterator[Cell]:
        if grid_name in self._grids.names():
            grid = self._grids.get(grid_name)
            yield from (grid.apply_to(self._trials.cell(cell_id)) for cell_id in grid.members)

    def searched_cells(self, grid_name: str) -> Iterator[Cell]:
        if grid_name in self._grids.names() and self._grids.get(grid_name).search:
            yield from self.registered_cells(grid_name)

    def as_stored(self, brief: Brief, environment_name: str | None) -> Brief:
        stored, content = brief.model_copy(update={"links": {}}), brief.environment_content
        if brief.links and self._trials.predates_links(stored.cell_id()):
            return stored
        if environment_name is None or content is None:
            return brief
        for name in dict.fromkeys([environment_name, *self._environments.names_of(content)]):
            named = stored.model_copy(update={"environment": name, "environment_content": None})
            cell = self._trials.find_cell(named.cell_id())
            if cell and self._environments.content_of(cell, seen=content) == content:
                return named
        return brief

    def finished_repeats(self, cell_id: str) -> set[int]:
        return self._trials.history(cell_id).finished_repeats

    def as_run(self, cell_id: str) -> list[Cell]:
        """The cell with the labels and the model that each of its finished trials had."""
        return [trial.attempt.cell for trial in self._trials.history(cell_id).all_trials() if trial.finished]
