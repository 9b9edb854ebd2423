"""Takes tests out of a finished task, once other commits have shown that they cannot be relied on."""

from collections.abc import Collection
from pathlib import Path

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.mining.candidate import seal
from agentlab_pipeline.mining.checking import Experience
from agentlab_pipeline.mining.suite_folder import unedited_keys, write_task_file
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import refuse_if_changed
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.tasks.expected import Expected, read_expected
from agentlab_pipeline.tasks.task import TASK_FILE, load_task


class NothingLeftError(Exception):
    """All of the task's tests to fix are flaky."""


def amend(folder: Path, known: Experience) -> str | None:
    """Runs nothing. Returns a warning where the user has to do it."""
    try:
        task = load_task(str(folder))
        expected = read_expected(task)
        if not (doubted := sorted(known.doubts(expected))):
            return None
        refuse_if_changed(task, expected)
    except AgentLabError as error:
        return str(error)
    if (keys := unedited_keys(folder)) is None:
        place = f"`checks.ignore` in {folder / TASK_FILE}"
        return f"Add these unreliable tests to {place}, and check it again: {first_few(doubted)}."
    if (smaller := _without(expected, doubted)) is None:
        raise NothingLeftError(first_few(doubted))
    checks = keys.get("checks", {})
    write_task_file(folder, keys | {"checks": checks | {"ignore": sorted({*checks.get("ignore", ()), *doubted})}})
    seal(folder, smaller)
    return None


def _without(expected: Expected, doubted: Collection[str]) -> Expected | None:
    """A Go test is ignored with any of its subtests."""
    gone = {
        name[:at] for name in doubted for at, letter in enumerate(f"{name}/") if letter == "/" and "::" in name[:at]
    }
    gone.update(doubted)
    lists = {
        key: tuple(name for name in getattr(expected, key) if name not in gone)
        for key in ("must_fix", "must_keep", "load_with_the_fix")
    }
    cases = (tuple(name for name in names if name not in gone) for names in expected.cases)
    return (
        expected.model_copy(update=lists | {"cases": tuple(names for names in cases if len(names) > 1)})
        if lists["must_fix"]
        else None
    )
