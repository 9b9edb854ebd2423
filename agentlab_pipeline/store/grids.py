"""Grids as they were registered, with their earlier versions. Workers read these, never the grid files."""

import math
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

from pydantic import Field, JsonValue

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.model import ModelSpec
from agentlab_pipeline.core.search_space import SearchSpace
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.records import Stored, now
from agentlab_pipeline.store.search_rounds import Member, SearchRound, add_round, read_rounds

_APPROVED = "approved-at"
# Of a search. An earlier release would take it for a full grid, and pay for every repeat of its cells.
SEARCH_FORMAT = 2


class RegisteredGrid(Stored):
    newest_format: ClassVar[int] = SEARCH_FORMAT

    name: str
    source: str
    repeats: int
    first_repeat: int = 1
    seed: int
    max_age_s: float | None = None
    # The axes under study, with their values as the grid lists them.
    axes: dict[str, tuple[str, ...]]
    shared_labels: dict[str, str]
    models: tuple[ModelSpec, ...]
    task_sources: tuple[str, ...]
    # Its agent, axes and models, as a grid file in any folder would give them.
    definition: dict[str, JsonValue]
    # By cell id, in the order that they run. A search has those that it has chosen, or found paid for.
    members: dict[str, Member]
    registered_at: datetime = Field(default_factory=now)
    search: SearchSpace | None = None
    # The digest of all that a search's choices depend on.
    search_stamp: str | None = None
    # Read from their own files: all the rounds under this name, and by cell the repeats that they chose.
    rounds: tuple[SearchRound, ...] = Field(default=(), exclude=True)
    chosen: dict[str, frozenset[int]] = Field(default={}, exclude=True)

    @property
    def repeat_numbers(self) -> range:
        return range(self.first_repeat, self.first_repeat + self.repeats)

    def repeats_of(self, cell_id: str) -> set[int]:
        """Those that may be paid for. Of a search, only those that it has chosen."""
        if self.search:
            return {repeat for repeat in self.chosen.get(cell_id, ()) if repeat in self.repeat_numbers}
        return set(self.repeat_numbers)

    @property
    def configurations(self) -> list[dict[str, str]]:
        """Those of a search."""
        return [dict(zip(self.axes, row, strict=True)) for row in (self.search.configurations if self.search else ())]

    def with_rounds(self, rounds: tuple[SearchRound, ...]) -> "RegisteredGrid":
        members, chosen = dict(self.members), dict[str, frozenset[int]]()
        for decided in rounds:
            for trial in decided.trials:
                chosen[trial.cell_id] = chosen.get(trial.cell_id, frozenset()) | {trial.repeat}
                # The cells of another version are members only if planning has found that this one makes them too.
                if decided.stamp == self.search_stamp:
                    members.setdefault(trial.cell_id, trial.member)
        return self.model_copy(update={"members": members, "rounds": rounds, "chosen": chosen})

    def labels_of(self, cell_id: str) -> dict[str, str]:
        return self.shared_labels | self.members[cell_id].labels

    def model_of(self, cell_id: str) -> ModelSpec:
        return self.models[self.members[cell_id].model]

    def within(self, later: "RegisteredGrid") -> "RegisteredGrid":
        """Without the cells, repeats and reruns that the later version no longer asks for."""
        first = max(self.first_repeat, later.first_repeat)
        narrowed: dict[str, object] = {
            "members": {cell_id: member for cell_id, member in self.members.items() if cell_id in later.members},
            "first_repeat": first,
            "repeats": max(0, min(self.repeat_numbers.stop, later.repeat_numbers.stop) - first),
            "max_age_s": self.max_age_s and later.max_age_s and max(self.max_age_s, later.max_age_s),
        }
        if later.search:
            narrowed |= {"search": later.search, "chosen": later.chosen}
        return self.model_copy(update=narrowed)

    def apply_to(self, cell: Cell) -> Cell:
        """Grids share cells, but each has its own labels, prices and addresses for them."""
        return cell.model_copy(
            update={
                "axes": self.labels_of(cell.id),
                "model": self.model_of(cell.id),
                "task_source": self.task_sources[self.members[cell.id].task_source],
            }
        )


def describe_members(cells: Sequence[Cell]) -> dict[str, object]:
    """The fields of a `RegisteredGrid` that say what its cells are, with whatever they share written once."""
    shared = {axis: value for axis, value in cells[0].axes.items() if all(c.axes.get(axis) == value for c in cells)}
    models: list[ModelSpec] = []
    task_sources: dict[str, int] = {}
    members = {}
    for cell in cells:
        if cell.model not in models:
            models.append(cell.model)
        members[cell.id] = Member(
            labels={axis: value for axis, value in cell.axes.items() if axis not in shared},
            model=models.index(cell.model),
            task_source=task_sources.setdefault(cell.task_source, len(task_sources)),
        )
    return {"shared_labels": shared, "models": models, "task_sources": list(task_sources), "members": members}


class Grids:
    def __init__(self, home: Home) -> None:
        self._folder = home.grids
        self._narrowed: dict[str, tuple[object, RegisteredGrid]] = {}
        self._searches: dict[Path, tuple[RegisteredGrid, RegisteredGrid]] = {}

    def readable(self, name: str) -> RegisteredGrid | None:
        try:
            return self._read(self._folder / f"{name}.json")
        except (FileNotFoundError, DamagedGridError):
            return None

    def is_current(self, grid: RegisteredGrid) -> bool:
        if (known := self.readable(grid.name)) is None:
            return False
        if grid.search:
            same = (known.search_stamp, known.source, known.max_age_s) == (
                grid.search_stamp,
                grid.source,
                grid.max_age_s,
            )
            return same and grid.members.keys() <= known.members.keys()
        return known.model_dump(exclude={"registered_at"}) == grid.model_dump(exclude={"registered_at"})

    def save(self, grid: RegisteredGrid) -> None:
        path, earlier = self._folder / f"{grid.name}.json", self._earlier(grid.name)
        last_at = 0.0
        with suppress(FileNotFoundError, DamagedGridError):
            last_at = _read(path).registered_at.timestamp()
            write_file(earlier / f"{last_at!r}.json", path.read_bytes())
        if not (earlier / _APPROVED).exists():
            self.approve(grid.name, last_at)
        write_file(path, grid.to_bytes())

    def as_of(self, grid: RegisteredGrid, moment: float) -> RegisteredGrid | None:
        """The version of that time, within today's `grid`. None if it was not registered yet."""
        if grid.registered_at.timestamp() <= moment:
            return grid
        versions = [path for path in self._earlier(grid.name).glob("*.json") if float(path.stem) <= moment]
        if not versions:
            return None
        # Each cell of a launch asks, and the answer takes a pass over all of them.
        key = (max(versions, key=lambda path: float(path.stem)), grid.registered_at, len(grid.rounds))
        if grid.search and _read(key[0]).search_stamp == grid.search_stamp:
            return grid
        if (known := self._narrowed.get(grid.name)) is None or known[0] != key:
            known = self._narrowed[grid.name] = key, self._read(key[0]).within(grid)
        return known[1]

    def approve(self, name: str, moment: float) -> None:
        """Records that an operator added or launched the version of that time."""
        if moment > self._approved_at(name, -math.inf):
            write_file(self._earlier(name) / _APPROVED, repr(moment).encode())

    def as_approved(self, grid: RegisteredGrid) -> RegisteredGrid | None:
        """A grid that release 0.1 registered counts as approved."""
        return self.as_of(grid, self._approved_at(grid.name, math.inf))

    def _approved_at(self, name: str, default: float) -> float:
        path = self._earlier(name) / _APPROVED
        return float(path.read_text()) if path.exists() else default

    def add_round(self, name: str, decided: SearchRound) -> None:
        add_round(self._rounds(name), decided)

    def _rounds(self, name: str) -> Path:
        return self._folder / "searches" / name

    def _read(self, path: Path) -> RegisteredGrid:
        if not (stored := _read(path)).search:
            return stored
        rounds = read_rounds(self._rounds(stored.name))
        known = self._searches.get(path)
        if known is None or known[0] is not stored or known[1].rounds is not rounds:
            known = self._searches[path] = stored, stored.with_rounds(rounds)
        return known[1]

    def _earlier(self, name: str) -> Path:
        return self._folder / "earlier" / name

    def names(self) -> list[str]:
        return sorted(path.name.removesuffix(".json") for path in self._folder.glob("*.json"))

    def get(self, name: str) -> RegisteredGrid:
        if name not in self.names():
            raise BadInputError(f"No grid is named {name!r}. Registered: {', '.join(self.names()) or 'none'}.")
        return self._read(self._folder / f"{name}.json")

    def find(self, name_or_file: str) -> RegisteredGrid:
        source = str(Path(name_or_file).resolve())
        from_file = sorted((grid for grid in self.all() if grid.source == source), key=lambda grid: grid.registered_at)
        return from_file[-1] if from_file and name_or_file not in self.names() else self.get(name_or_file.strip())

    def all(self) -> list[RegisteredGrid]:
        return [self._read(self._folder / f"{name}.json") for name in self.names()]

    def with_cell(self, cell_id: str) -> list[RegisteredGrid]:
        """The most recently registered first."""
        grids = [grid for grid in self.all() if cell_id in grid.members]
        return sorted(grids, key=lambda grid: grid.registered_at, reverse=True)


class DamagedGridError(AgentLabError):
    pass


def _read(path: Path) -> RegisteredGrid:
    status = path.stat()
    return _parse(path, status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=256)
def _parse(path: Path, _inode: int, _modified_ns: int) -> RegisteredGrid:
    try:
        return RegisteredGrid.load(path)
    except ValueError as error:
        raise DamagedGridError(f"{path} is damaged. Add that grid again, or delete the file.") from error
