"""What `mine` keeps of each commit that it has judged."""

from datetime import datetime
from typing import Literal

from agentlab_pipeline.core.record import Record
from agentlab_pipeline.mining.reasons import Reason


class Lessons(Record):
    """What one commit's check showed of the project's tests."""

    flaky: tuple[str, ...] = ()
    # With the reference.
    failing: tuple[str, ...] = ()
    # By the digest of a line that draws on chance or the clock: how often its file ran.
    suspects: dict[str, int] = {}
    whole_s: float = 0


class Mined(Record):
    """A task."""

    name: str
    thin: bool
    # The model that wrote the prompt.
    writer: str | None = None
    # Of the fix's source code.
    files: int
    lines: int
    # One run of its tests, and all of its mining and checking but the building of its environment.
    test_s: float
    mining_s: float


class Outcome(Record):
    format: Literal[1] = 1
    commit: str
    date: datetime
    title: str
    # Either a task, or why there is none.
    task: Mined | None = None
    reason: Reason | None = None
    detail: str = ""
    # A digest of the settings that it was judged under.
    settings: str = ""
    by_writer: bool = False
    # Digests of its changes to the code and to the tests, by which a copy of it is known.
    patches: tuple[str, ...] = ()
    lessons: Lessons = Lessons()
