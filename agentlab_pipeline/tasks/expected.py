"""The fixed set of tests that a result is held to, which `agentlab check-task` records in the task's folder."""

from typing import Literal

from pydantic import Field, ValidationError

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.tasks.task import Task

EXPECTED_FILE = "expected.json"


class GuardSettings(Record):
    """How the tests are watched, and what that shows for the reference. A place is `path:line` of a test."""

    # The places of the tests to fix. Their assertions are tried with false claims.
    probed: tuple[str, ...] = ()
    # Files whose tests fail when they are probed, and when they are watched at all.
    unprobed: tuple[str, ...] = ()
    unguarded: tuple[str, ...] = ()
    # The test files that the command runs, where those are few of many. If empty, all are watched.
    only: tuple[str, ...] = ()
    # The assertions that refuse a false claim.
    assertions: tuple[str, ...] = ()
    # By place: how many cases pass without running to their end.
    unwitnessed: dict[str, int] = {}
    failed_parents: tuple[str, ...] = ()
    # False where the starter itself looks subverted, as when its bug is an early exit.
    accuses: bool = True


class Expected(Record):
    # Format 1 has only the next three fields.
    format: Literal[1, 2] = 1
    # Of the task that the lists were made for. Without one, a change to the task is not noticed.
    fingerprint: str | None = None
    # The reference passes these, and the starter does not.
    must_fix: tuple[str, ...] = Field(min_length=1)
    # Both pass these.
    must_keep: tuple[str, ...] = ()
    # Those of `must_keep` whose file loads only with the fix.
    load_with_the_fix: tuple[str, ...] = ()
    # The cases of each parametrised test.
    cases: tuple[tuple[str, ...], ...] = ()
    # Names that more than one test has.
    twins: tuple[str, ...] = ()
    # Files that the runner takes for tests, though their names do not say so.
    collected: tuple[str, ...] = ()
    # Of the command.
    reference_exit_status: int | None = None
    starter_exit_status: int | None = None
    guard: GuardSettings | None = None


def check_again(task: Task) -> str:
    return f"Run: {task.check_command}"


def read_expected(task: Task) -> Expected:
    path = task.folder / EXPECTED_FILE
    try:
        return Expected.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise BadInputError(
            f"The task {task.name} has not been checked: it has no {EXPECTED_FILE}. {check_again(task)}"
        ) from None
    except (OSError, ValidationError):
        raise BadInputError(f"{path} cannot be read as a list of tests. {check_again(task)}") from None


def write_expected(task: Task, expected: Expected) -> bool:
    """Returns whether the file changed."""
    path = task.folder / EXPECTED_FILE
    content = f"{expected.model_dump_json(indent=2, exclude_defaults=True)}\n".encode()
    try:
        if path.is_file() and path.read_bytes() == content:
            return False
        path.write_bytes(content)
    except OSError as error:
        raise BadInputError(f"Cannot write {path}: {error.strerror}.") from None
    return True
