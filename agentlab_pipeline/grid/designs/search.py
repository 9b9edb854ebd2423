"""Sets out what a search may try, without making the cell of every pair of a configuration and a task."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.search_space import SearchedTask, SearchSpace
from agentlab_pipeline.grid.cells import CellMaker, PlanBlobs, redundancy
from agentlab_pipeline.grid.designs.choose import stored_rows
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.grid.served_ids import refuse_two_servers
from agentlab_pipeline.grid.space import Row, Space
from agentlab_pipeline.grid.stored_cells import KnownCells, StoredCells
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import Task

# No more than the analysis can pool.
MAX_CONFIGURATIONS = 5000
MAX_PAIRS = 10_000_000
# Configurations that give the agent the same on one task are compared on the others, this many times in all.
_MOST_TWIN_CHECKS = 10_000
# A value of an axis can mean something else with each value of these.
_DECIDING = ("human_language", "provider")

Labels = Mapping[str, str]


@dataclass(frozen=True)
class SearchPlan:
    space: SearchSpace
    # A cell of each configuration, in their order.
    examples: list[Cell]
    # Of each task in turn, the cells of its fingerprint.
    samples: list[Cell]
    # The cells that are paid for, or that the search has chosen before.
    known: list[Cell]
    excluded: Counter[str]


class TaskCells:
    """Makes one task's cells."""

    def __init__(self, grid: Grid, task: Task, space: Space, stored: StoredCells | None) -> None:
        self.blobs, self._space = PlanBlobs(), space
        maker = CellMaker(grid, load_material(task), self.blobs, stored)
        self.of_row: Callable[[Row], Cell] = cache(lambda row: maker.make(dict(zip(space.axes, row, strict=True))))

    def of(self, labels: Labels) -> Cell:
        """An axis that the labels lack has the task's default."""
        return self.of_row(tuple(labels.get(axis, values[0]) for axis, values in self._space.axes.items()))

    def among(self, grid: Grid, stored: Iterable[Cell]) -> list[Cell]:
        """Those that this grid makes too, with its labels."""
        return list(map(self.of_row, stored_rows(grid, self._space, stored, lambda row: self.of_row(row).id)))


def covering(configurations: Iterable[Labels]) -> list[Labels]:
    """A few that have every value between them."""
    seen: set[Hashable] = set()
    chosen = []
    for labels in configurations:
        context = tuple(map(labels.get, _DECIDING))
        if new := {(*label, context) for label in labels.items()} - seen:
            seen |= new
            chosen.append(labels)
    return chosen


def fingerprint(cells: Iterable[Cell]) -> str:
    return digest_of(" ".join(cell.id for cell in cells).encode())[:16]


def plan_search(grid: Grid, spaces: Sequence[Space], stored: StoredCells | None) -> SearchPlan:
    allowed = _allowed(grid, spaces)
    with grid.file.at("axes"):
        examples, excluded = _distinct(grid, spaces, allowed, stored)
    excluded += sum((space.excluded for space in spaces), Counter[str]())
    _refuse_nothing_to_compare(grid, list(examples.values()), excluded)
    labels = {row: dict(zip(grid.listed, row, strict=True)) for row in examples}
    probes = {shape: covering(labels[row] for row in examples if row in rows) for shape, rows in allowed.items()}
    lacking = {shape: tuple(at for at, row in enumerate(examples) if row not in allowed[shape]) for shape in allowed}
    exclusions = list(dict.fromkeys(lacking.values()))
    known = KnownCells(stored, grid.name) if stored else None
    tasks, samples, found = [], [], {}
    for task, space in zip(grid.tasks, spaces, strict=True):
        if not probes[shape := space.shape]:
            continue
        cells = TaskCells(grid, task, space, stored)
        with grid.file.at("axes"):
            samples += (own := list(map(cells.of, probes[shape])))
            for cell in cells.among(grid, known.of_a_search(task.name) if known else ()):
                if tuple(cell.axes[axis] for axis in grid.listed) in examples:
                    found[cell.id] = cell
        tasks.append(
            SearchedTask(name=task.name, excluded=exclusions.index(lacking[shape]), fingerprint=fingerprint(own))
        )
    varied = [axis for axis in grid.listed if len({each[axis] for each in labels.values()}) > 1]
    space_to_search = SearchSpace(
        cheapest_within=grid.form.goal.cheapest_within if grid.form.goal else None,
        configurations=tuple(tuple(each[axis] for axis in varied) for each in labels.values()),
        tasks=tuple(tasks),
        exclusions=tuple(exclusions),
        synthetic=samples[0].synthetic,
    )
    return SearchPlan(space_to_search, list(examples.values()), samples, list(found.values()), excluded)


def _allowed(grid: Grid, spaces: Sequence[Space]) -> dict[Hashable, dict[Row, None]]:
    """By the shape of a task's space: its configurations, as their values of the axes that the grid lists."""

    def refuse_past_limits(size: int) -> None:
        if size > MAX_CONFIGURATIONS or size * len(spaces) > MAX_PAIRS:
            raise MistakeError(
                f"this search has {size:,} configurations on {len(spaces):,} task{'s' * (len(spaces) > 1)}. The limits"
                f" are {MAX_CONFIGURATIONS:,} configurations, and {MAX_PAIRS:,} pairs of a configuration and a task."
                " List fewer values, or `exclude` some."
            )

    allowed: dict[Hashable, dict[Row, None]] = {}
    with grid.file.at("design"):
        refuse_past_limits(max(space.valid for space in spaces))
        for shape, space in {space.shape: space for space in spaces}.items():
            places = [list(space.axes).index(axis) for axis in grid.listed]
            allowed[shape] = dict.fromkeys(tuple(row[at] for at in places) for row in space.rows())
        refuse_past_limits(len(set[Row]().union(*allowed.values())))
    return allowed


def _distinct(
    grid: Grid, spaces: Sequence[Space], allowed: dict[Hashable, dict[Row, None]], stored: StoredCells | None
) -> tuple[dict[Row, Cell], Counter[str]]:
    """A cell of each configuration, but for those that are the same as another on every task."""
    examples: dict[Row, Cell] = {}
    twins: dict[Row, Row] = {}
    shapes, checks = [space.shape for space in spaces], 0
    for task, space, shape in zip(grid.tasks, spaces, shapes, strict=True):
        rows = allowed[shape]
        twins = {twin: kept for twin, kept in twins.items() if kept in rows or twin not in rows}
        doubted = [twin for twin in twins if twin in rows and checks < _MOST_TWIN_CHECKS]
        if not (new := [row for row in rows if row not in examples]) and not doubted:
            continue
        cells = TaskCells(grid, task, space, stored)
        needed = dict.fromkeys([*new, *doubted, *(twins[twin] for twin in doubted)])
        made = {row: cells.of(dict(zip(grid.listed, row, strict=True))) for row in needed}
        checks += len(doubted)
        twins = {twin: kept for twin, kept in twins.items() if twin not in made or made[twin].id == made[kept].id}
        first_with: dict[str, Row] = {}
        for row in new:
            examples[row] = made[row]
            if (kept := first_with.setdefault(made[row].id, row)) != row:
                refuse_two_servers(made[row], made[kept])
                twins[row] = kept
    excluded: Counter[str] = Counter()
    for shape, tasks in Counter(shapes).items():
        for twin in [twin for twin in twins if twin in allowed[shape]]:
            excluded[redundancy(examples[twin], examples[twins[twin]])] += tasks
    return {row: cell for row, cell in examples.items() if row not in twins}, excluded


def _refuse_nothing_to_compare(grid: Grid, examples: list[Cell], excluded: Counter[str]) -> None:
    if len(examples) < 2:
        reasons = "".join(f"\n  excluded: {reason}" for reason in excluded)
        raise grid.file.error(f"a search needs two configurations or more: list values under `axes`{reasons}", "design")
    if len({cell.synthetic for cell in examples}) > 1:
        raise grid.file.error("a search cannot set synthetic models against real ones: list one kind", "design")
