"""A dynamic partition per cell, with a key that a person can read.

Dagster's list shows only the two ends of a key, so those hold the cell's values in short: `sonnet~NAME-ID~python`.
The keys that release 0.1 made have no such ends.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import cycle, islice

import dagster as dg

from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.lab import Lab

CELLS_NAME = "cells"
CELLS = dg.DynamicPartitionsDefinition(name=CELLS_NAME)
_MAX_KEY_LENGTH = 100
# How much of each end the list has room for.
_END_LENGTH = 12
_KEYS_AT_ONCE = 5000


def cell_id_of(key: str) -> str:
    return key.rpartition("-")[2].partition("~")[0]


def add_missing_partitions(instance: dg.DagsterInstance, lab: Lab) -> dict[str, str]:
    """Gives each cell of each registered grid a key, and returns every key by its cell. Keys are never deleted."""
    # Two processes must not give one cell two keys.
    with lab.lock("partitions"):
        keys = {cell_id_of(key): key for key in instance.get_dynamic_partitions(CELLS_NAME)}
        new: list[str] = []
        for grid in sorted(lab.grids.all(), key=lambda grid: grid.registered_at):
            if grid.members.keys() - keys.keys():
                lacking = {cell_id: key for cell_id, key in _keys(grid).items() if cell_id not in keys}
                keys |= lacking
                new += lacking.values()
        # SQLite takes only so many parameters in a statement.
        for start in range(0, len(new), _KEYS_AT_ONCE):
            instance.add_dynamic_partitions(CELLS_NAME, new[start : start + _KEYS_AT_ONCE])
    return keys


def _keys(grid: RegisteredGrid) -> dict[str, str]:
    labels = [grid.labels_of(cell_id) for cell_id in grid.members]
    columns = [tuple(_task(grid, cell_id) for cell_id in grid.members)]
    columns += [tuple(cell[axis] for cell in labels) for axis in grid.axes]
    if grid.search:
        # The values that it has yet to choose count too, so that a value has one short name in every key.
        values = [[source.rpartition("/")[2] for source in grid.task_sources], *grid.axes.values()]
        more = max(map(len, values))
        columns = [(*column, *islice(cycle(own), more)) for column, own in zip(columns, values, strict=True)]
    varied = [column for column in dict.fromkeys(columns) if len(set(column)) > 1]
    half = (len(varied) + 1) // 2
    heads, tails = _ends(varied[:half], len(labels)), _ends(varied[half:], len(labels))
    return {
        cell_id: _key(grid, cell_id, head, tail) for cell_id, head, tail in zip(grid.members, heads, tails, strict=True)
    }


def _task(grid: RegisteredGrid, cell_id: str) -> str:
    return grid.task_sources[grid.members[cell_id].task_source].rpartition("/")[2]


def _key(grid: RegisteredGrid, cell_id: str, head: str, tail: str) -> str:
    labels = grid.labels_of(cell_id)
    words = [grid.name[:30], *([_task(grid, cell_id)] if len(grid.task_sources) > 1 else [])]
    words += [labels[axis] if axis == "model" else f"{axis} {labels[axis]}" for axis in grid.axes]
    start = "~".join(filter(None, (head, "-".join(map(_slug, words)))))
    end = "~".join(filter(None, (cell_id, tail[-2 * _END_LENGTH :].lstrip("."))))
    return f"{start[: _MAX_KEY_LENGTH - len(end) - 1]}-{end}"


def _ends(columns: Sequence[Sequence[str]], cells: int) -> list[str]:
    """A column has each cell's value of one axis. Short names leave their spare characters to the longer ones."""
    names = [_without_shared_words(column) for column in columns]
    room = _END_LENGTH - (len(columns) - 1)
    for done, at in enumerate(sorted(range(len(names)), key=lambda at: _longest(names[at].values()))):
        names[at] = _shortened(names[at], max(1, room // (len(names) - done)))
        room -= _longest(names[at].values())
    return [".".join(name[column[cell]] for name, column in zip(names, columns, strict=True)) for cell in range(cells)]


def _without_shared_words(values: Iterable[str]) -> dict[str, str]:
    """By value. Of claude-haiku-4-5 and claude-sonnet-4-5, it leaves haiku and sonnet."""
    words = {value: _slug(value).split("_") for value in sorted(set(values))}
    for end in (0, -1):
        while all(len(own) > 1 for own in words.values()) and len({own[end] for own in words.values()}) == 1:
            for own in words.values():
                own.pop(end)
    return {value: "_".join(own) for value, own in words.items()}


def _shortened(names: dict[str, str], length: int) -> dict[str, str]:
    """Their starts, initials or ends, whichever first tells them apart. Failing that, their numbers."""
    starts = [name[:length] for name in names.values()]
    initials = [re.sub(r"(?<=[a-z])[a-z]+|_", "", name)[:length] for name in names.values()]
    ends = [name[-length:] for name in names.values()]
    for way in (starts, initials, ends):
        short = [name.strip("_") for name in way]
        if all(short) and len(set(short)) == len(short):
            return dict(zip(names, short, strict=True))
    return {value: str(number) for number, value in enumerate(names, 1)}


def _longest(names: Iterable[str]) -> int:
    return max(map(len, names))


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
