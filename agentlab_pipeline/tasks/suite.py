"""The tasks that one entry of a grid's `task` stands for: one task, a folder of tasks, or a pattern."""

import glob
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.form import MistakeError, quoted
from agentlab_pipeline.core.shipped import TASK_FIXTURES
from agentlab_pipeline.tasks.expected import EXPECTED_FILE
from agentlab_pipeline.tasks.task import TASK_FILE, TASK_FILES, find_task, is_task, shipped_tasks, split_at_kit

MAX_TASKS = 5000
# Files and other folders may lie among the tasks.
_MOST_MATCHES = 4 * MAX_TASKS
_PARTS_OF_A_TASK = (EXPECTED_FILE, "task.yml", "hidden", "reference", "instruction.md")


class Found(NamedTuple):
    # What `read_task` takes, in the order of their paths.
    sources: list[str]
    # Folders among the tasks that are none.
    passed_over: list[Path]


def find_tasks(source: str, base: Path) -> Found:
    """It reads no task, so too many are refused quickly."""
    try:
        find_task(split_at_kit(source, base)[0], base)
    except MistakeError:
        if (matches := _matches(source, base)) is None:
            raise
        return _tasks_among(source, matches)
    return Found([source], [])


def refuse_too_many(count: int) -> None:
    if count > MAX_TASKS:
        raise MistakeError(f"a grid may have {MAX_TASKS:,} tasks, and this is more. Choose some with a pattern")


def _matches(source: str, base: Path) -> Iterable[Path] | None:
    """None unless it is a folder or a pattern. As with one task, a shipped name wins, and `./name` means yours."""
    if source.partition("/")[0] in {name.partition("/")[0] for name in shipped_tasks() if "/" in name}:
        base = TASK_FIXTURES
    typed = os.path.expanduser(source)  # noqa: PTH111 - unlike Path.expanduser, it accepts an unknown user
    if source and (base / typed).is_dir():
        base, typed = base / typed, "*"
    elif not glob.has_magic(typed):
        return None
    elif "**" in typed:
        raise MistakeError("`**` would search inside the tasks too. Write a `*` for each level, as in ./suite/*/*")
    # Unlike Path.glob, it takes an absolute pattern, and leaves out names that start with a dot.
    return (base / match for match in glob.iglob(typed, root_dir=base))  # noqa: PTH207


def _tasks_among(source: str, matches: Iterable[Path]) -> Found:
    paths = sorted(islice(matches, _MOST_MATCHES + 1))
    if len(paths) > _MOST_MATCHES:
        raise MistakeError(f"{quoted(source)} has over {_MOST_MATCHES:,} entries. A grid may have {MAX_TASKS:,} tasks")
    found = Found([], [])
    for path in paths:
        folder = path.parent if path.name in TASK_FILES else path
        if is_task(folder):
            found.sources.append(str(folder))
            refuse_too_many(len(found.sources))
        elif folder.is_symlink() and not folder.exists():
            raise MistakeError(f"{folder} is a link that leads nowhere")
        elif folder.is_dir():
            # To leave it out in silence would change what the suite measures.
            if any((folder / part).exists() for part in _PARTS_OF_A_TASK):
                raise MistakeError(f"{folder} looks like a task, but has no {TASK_FILE}")
            found.passed_over.append(folder)
    if not found.sources:
        deeper = any(is_task(inner) for folder in found.passed_over for inner in folder.glob("*/"))
        hint = ". There are tasks a level deeper: write a `*` for each level, as in ./suite/*/*" * deeper
        raise MistakeError(f"{quoted(source)} has no {TASK_FILE}, and gives no folder that has one{hint}")
    return found
