"""What a page declares, and what it is given."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.source import FAILED, GRID_TRIALS, Source, Study

Scope = Literal["lab", "grid", "study"]


@dataclass(frozen=True)
class View:
    source: Source
    # A page of a whole grid, or of the lab, gets the first study there. None where there are no trials at all.
    focus: Study | None
    variant: str | None = None

    @property
    def study(self) -> Study:
        assert self.focus is not None
        return self.focus

    @property
    def grid(self) -> str:
        return self.study.grid

    @property
    def searched(self) -> bool:
        return self.grid in self.source.searched_grids

    @property
    def labels(self) -> dict[str, dict[str, str]]:
        return self.source.labels[self.grid]

    @property
    def score_metric(self) -> str:
        """What the study's cells are ranked by."""
        rows = self.task_rows("SELECT DISTINCT task, metric FROM cell_results WHERE grid = $grid")
        return rows[0]["metric"] if rows else "composite"

    def trials(self) -> list[Row]:
        """The study's trials of the serving epochs, errors too."""
        return self.task_rows(f"SELECT *, {FAILED} AS failed FROM {GRID_TRIALS} ORDER BY cell_id, repeat")

    def rows(self, query: str, **parameters: object) -> list[Row]:
        """In a query, `$grid` is the study's."""
        return self.source.rows(query, **({"grid": self.grid} if "$grid" in query else {}), **parameters)

    def task_rows(self, query: str) -> list[Row]:
        """The study's rows of a query of `$grid` that has a column `task`."""
        return self.source.rows_of(self.study, query)

    def findings(self, table: str, **equal: object) -> list[Row]:
        """The study's rows of a table of findings, in their stored order. Names come from our code alone."""
        rows = self.task_rows(f"FROM {table} WHERE grid = $grid AND task IS NOT NULL ORDER BY rowid")
        return [row for row in rows if equal.items() <= row.items()]


@dataclass(frozen=True)
class Page:
    """Drawn by templates/NAME.html, with static/css/NAME.css and static/js/NAME.js where they exist."""

    name: str
    title: str
    scope: Scope
    # The template's variables.
    context: Callable[[View], Mapping[str, object]] = lambda view: {}
    # This and `variants` are asked once for each grid, so that a link to another task keeps its page.
    shown: Callable[[View], bool] = lambda view: True
    # Each is one more page, NAME.VARIANT.html.
    variants: Callable[[View], Iterable[str]] = lambda view: ()
    # Files in the page's folder, by name. Text and bytes are written as they are, and anything else as JSON.
    files: Mapping[str, Callable[[View], object]] = field(default_factory=dict)
    # Served as JSON at api/NAME, and absent from a published site. Each takes the query, and may raise BadInputError.
    endpoints: Mapping[str, Callable[[Mapping[str, str]], object]] = field(default_factory=dict)
