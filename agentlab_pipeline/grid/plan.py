"""A grid file, resolved into its cells."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agentlab_pipeline.agents.pricing import is_paid
from agentlab_pipeline.agents.providers.synthetic.features import asks_for_tetris
from agentlab_pipeline.agents.providers.synthetic.planted import SOLUTION
from agentlab_pipeline.core.blobs import MemoryBlobs
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.grid.cells import NOT_BUILT, CellMaker, PlanBlobs, redundancy
from agentlab_pipeline.grid.definition import Definition, definition_of
from agentlab_pipeline.grid.designs.choose import choose_rows
from agentlab_pipeline.grid.designs.search import SearchPlan, plan_search
from agentlab_pipeline.grid.exclusions import space_of
from agentlab_pipeline.grid.grid import Grid
from agentlab_pipeline.grid.served_ids import refuse_two_servers
from agentlab_pipeline.grid.space import Space
from agentlab_pipeline.grid.stored_cells import KnownCells, StoredCells
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import TASK_FILE

MAX_CELLS = 100_000
_MOST_NAMED = 10


@dataclass(frozen=True)
class Exclusion:
    reason: str
    count: int


@dataclass(frozen=True)
class Plan:
    # Safe as a file name.
    name: str
    source: Path
    repeats: int
    seed: int
    max_age_s: float | None
    # Of a search, only those that planning made.
    cells: list[Cell]
    # Those that take more than one value.
    axes: list[str]
    exclusions: list[Exclusion]
    # Every tree and noise text that the briefs name.
    blobs: MemoryBlobs
    design: str = "full"
    description: str = ""
    # The full product of the tasks and the listed values, before any exclusion.
    combinations: int = 0
    # Of `axes`: the values that cells have, in the grid's order.
    values: dict[str, list[str]] = field(default_factory=dict)
    # What the grid's author may not have meant.
    notes: list[str] = field(default_factory=list)
    # The trials of a cell are numbered from here.
    first_repeat: int = 1
    # The agent, axes and models, as a grid file in any folder would give them.
    definition: Definition = field(default_factory=dict)
    search: SearchPlan | None = None


def plan_grid(path: Path, stored: StoredCells | None = None) -> Plan:
    """`path` may also be a shipped grid's name."""
    grid = Grid(path)
    with grid.file.at():
        # The starters of a large suite do not fit in memory together, so each is read when its cells are made.
        spaces = [space_of(grid, load_material(task, with_starter=False)) for task in grid.tasks]
    blobs = PlanBlobs()
    if search := plan_search(grid, spaces, stored) if grid.form.design.kind == "search" else None:
        # Where a task makes two configurations the same, the labels of both must stay.
        cells, excluded = [*search.samples, *search.examples, *search.known], search.excluded
    else:
        cells, excluded = _cells(grid, spaces, blobs, stored)
    _check_prices(grid, cells)
    present = {axis: {cell.axes[axis] for cell in cells} for axis in grid.listed}
    values = {axis: [value for value in listed if value in present[axis]] for axis, listed in grid.listed.items()}
    varied = {axis: used for axis, used in values.items() if len(used) > 1}
    return Plan(
        name=grid.name,
        source=grid.file.path.resolve(),
        repeats=grid.form.repeats_on(len(grid.tasks)),
        first_repeat=grid.form.first_repeat,
        seed=grid.form.seed,
        max_age_s=grid.form.max_age,
        cells=cells,
        axes=list(varied),
        exclusions=[Exclusion(reason, count) for reason, count in excluded.most_common()],
        blobs=blobs,
        design=grid.form.design.kind,
        description=grid.form.description,
        combinations=sum(space.size for space in spaces),
        values=varied,
        definition=definition_of(grid),
        notes=_notes(grid, values, cells),
        search=search,
    )


def _cells(
    grid: Grid, spaces: list[Space], blobs: PlanBlobs, stored: StoredCells | None
) -> tuple[list[Cell], Counter[str]]:
    with grid.file.at("design"):
        _check_size(grid, spaces)
    cells: dict[str, Cell] = {}
    excluded: Counter[str] = Counter()
    known = KnownCells(stored, grid.name) if stored else None
    for task, space in zip(grid.tasks, spaces, strict=True):
        maker = CellMaker(grid, load_material(task), blobs, stored)
        with grid.file.at("design"):
            selection = choose_rows(grid, maker, space, known)
        excluded += selection.excluded
        with grid.file.at("axes"):
            for row in selection.rows:
                cell = maker.make(dict(zip(space.axes, row, strict=True)))
                if (twin := cells.setdefault(cell.id, cell)) is not cell:
                    refuse_two_servers(cell, twin)
                    excluded[redundancy(cell, twin)] += 1
    if not cells:
        raise grid.file.error("every cell is excluded:" + "".join(f"\n  {reason}" for reason in excluded), "axes")
    return list(cells.values()), excluded


def _check_size(grid: Grid, spaces: list[Space]) -> None:
    design = grid.form.design
    if design.kind == "full":
        cells = sum(space.valid for space in spaces)
    else:
        cells = sum(design.optimal or sum(map(len, space.axes.values())) for space in spaces)
    if cells > MAX_CELLS:
        raise MistakeError(
            f"this design has {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            f"List fewer {'tasks or ' * (len(spaces) > 1)}values, "
            "or use `design: search`, `design: {optimal: N}` or `design: one_at_a_time`."
        )


def _check_prices(grid: Grid, cells: Iterable[Cell]) -> None:
    """A paid model with no price could not be held to an allowance."""
    calling = (cell for cell in cells if grid.agent_in(cell.axes).calls_model)
    used = {(cell.axes["model"], cell.axes["provider"]): cell.model for cell in calling}
    for (name, _), model in used.items():
        if name in grid.form.models:
            try:
                is_paid(model)
            except BadInputError as unpriced:
                raise grid.file.error(str(unpriced), "models", name) from None


def _notes(grid: Grid, values: dict[str, list[str]], cells: Collection[Cell]) -> list[str]:
    used = {cell.axes["model"] for cell in cells}
    notes = [
        f"The model {name} is defined, but no cell has it: list it under `axes:` as `model`."
        for name in grid.form.models
        if name not in used and "model" not in grid.listed
    ]
    notes += [
        f"The agent {name} is defined, but no cell has it: list it as `agent`."
        for name in grid.recipes
        if name not in grid.agents
    ]
    notes += _rehearsal_notes(grid, [cell for cell in cells if cell.synthetic])
    notes += _image_notes(grid, cells)
    if others := [folder.name for folder in grid.passed_over]:
        notes.append(f"These folders have no {TASK_FILE}, and are left out: {_some(others)}.")
    for axis, listed in grid.listed.items():
        if absent := [value for value in listed if value not in values[axis]]:
            notes.append(f"No cell has {axis}: {', '.join(absent)}.")
    for axis, additions in grid.own.items():
        if withheld := sorted({path for addition in additions.values() for path in addition.withheld}):
            notes.append(
                f"These secret files of the axis {axis} are withheld: {', '.join(withheld)}."
                " To give one to the agent, list it under `files` by itself."
            )
    return notes


def _image_notes(grid: Grid, cells: Collection[Cell]) -> Iterator[str]:
    images = {cell.brief.task: cell.brief.image for cell in cells}
    harbors = {task.name: task.harbor for task in grid.tasks if task.harbor and task.name in images}
    for name, harbor in harbors.items():
        if harbor.needs:
            yield f"`run` refuses the task {name}, which needs {', '.join(harbor.needs)}. Leave it out with `exclude`."
    if harbors:
        yield f"These tasks are less protected, as their tests share a container with the agent: {_some([*harbors])}."
    if unbuilt := [name for name, image in images.items() if image == NOT_BUILT]:
        yield f"`run` first builds the images of these tasks, which gives their cells their ids: {_some(unbuilt)}."


def _rehearsal_notes(grid: Grid, synthetic: list[Cell]) -> Iterator[str]:
    if played := sorted({cell.brief.agent for cell in synthetic if hasattr(grid.agent_in(cell.axes), "wires")}):
        yield (
            f"The built-in loop stands in for {', '.join(played)} on a synthetic model."
            " Agents differ only by what is `planted`."
        )
    idle = (cell.brief for cell in synthetic if SOLUTION not in cell.brief.request)
    if tasks := sorted({brief.task for brief in idle if not asks_for_tetris(brief.prompt)}):
        yield f"These tasks have no reference files, so the synthetic model never solves them: {_some(tasks)}."


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more
