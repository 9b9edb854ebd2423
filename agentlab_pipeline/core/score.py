"""What a scorer returns."""

from enum import StrEnum
from typing import Literal

from pydantic import Field, JsonValue

from agentlab_pipeline.core.record import Record

Dimension = Literal["functional", "sonar", "structural", "code_quality", "transcript"]
DIMENSIONS: tuple[Dimension, ...] = ("functional", "sonar", "structural", "code_quality", "transcript")
Better = Literal["higher", "lower", "neither"]
# The functional criterion that fails where a result's code tampered with the run of its tests.
NOT_SUBVERTED = "not_subverted"
# The functional score's detail that is true where the tests shared a container with the agent.
LESS_PROTECTED = "less_protected"
# The suffix of the Sonar version on a task that changes an existing project: the only stored sign of such a task.
NEW_CODE = "-new-code"


def default_metric(sonar_version: str) -> Literal["works", "composite"]:
    """What a trial is ranked by. On a change to an existing project, a tidy non-fix earns half of the composite."""
    return "works" if sonar_version.endswith(NEW_CODE) else "composite"


class Outcome(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    # Something that the check needs failed. It costs what a failure does.
    BLOCKED = "blocked"
    # The check could not run or tell: out of n, never a pass, never a zero.
    SKIPPED = "skipped"
    # A number with no verdict, such as a count of lines.
    MEASURED = "measured"


class Check(Record):
    """One criterion or metric: a row of the `checks` table. Names are unique across dimensions."""

    outcome: Outcome
    evidence: str = ""
    value: float | None = None
    # Which way `value` is better. A check with no value counts 1 for a pass and 0 for a failure.
    better: Better = "higher"
    # A file name in the score's evidence folder.
    screenshot: str | None = None


class Score(Record):
    """One dimension's result. A scorer that crashes raises, and returns none of this."""

    score: float | None = Field(ge=0, le=1)
    # Why `score` is None.
    skipped: str | None = None
    engine: str | None = None
    criteria: dict[str, Check] = {}
    # Of the functional dimension alone: the score without the task's extras, and whether the result works.
    core: float | None = None
    works: bool | None = None
    # What only this dimension has, such as Sonar's findings.
    details: dict[str, JsonValue] = {}

    @property
    def subverted(self) -> bool:
        return NOT_SUBVERTED in self.criteria and self.criteria[NOT_SUBVERTED].outcome is Outcome.FAIL
