"""What an agent is given, and what it must offer."""

import threading
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.core.transcript import Ending, Event
from agentlab_pipeline.core.usage import Bill
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import image_of, workdir_of
from agentlab_pipeline.workspace.sandbox import WORKSPACE, Mount, Provisions, Sandbox
from agentlab_pipeline.workspace.task_sandbox import task_provisions


class Meter(Protocol):
    """Records an attempt's model calls in the spend ledger. Safe to use from several threads."""

    @property
    def spent_usd(self) -> float:
        """The settled cost so far. A reply that was lost is not the agent's doing, so it is not in here."""
        ...

    def open_call(self, worst_case_usd: float) -> int:
        """Record a call before it is sent. Raises `AttemptError` if the allowance cannot cover it."""
        ...

    def settle(self, call: int, bill: Bill) -> None:
        """Record the reply's bill. A call that is never settled counts at its worst case."""
        ...


class AgentClock:
    """The agent's own time: back-off does not count. Safe to use from several threads.

    A moment is left out once, however many calls were waiting in it.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._started = time.monotonic()
        # The spans that are left out, in order and apart.
        self._left_out: list[tuple[float, float]] = []
        self._pauses = 0
        self._paused_at = 0.0

    @property
    def elapsed_s(self) -> float:
        with self._lock:
            return (self._paused_at if self._pauses else time.monotonic()) - self._started

    def discount(self, seconds: float) -> None:
        """Leaves out the last `seconds`."""
        with self._lock:
            now = time.monotonic()
            self._catch_up(now)
            self._leave_out(now - seconds, now)

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._count_pause(1)
        try:
            yield
        finally:
            self._count_pause(-1)

    def _count_pause(self, change: int) -> None:
        with self._lock:
            self._catch_up(time.monotonic())
            self._pauses += change

    def _catch_up(self, now: float) -> None:
        if self._pauses:
            self._leave_out(self._paused_at, now)
        self._paused_at = now

    def _leave_out(self, start: float, now: float) -> None:
        while self._left_out and self._left_out[-1][1] >= start:
            earlier_start, earlier_end = self._left_out.pop()
            self._started -= earlier_end - earlier_start
            start = min(start, earlier_start)
        self._started += now - start
        if start < now:
            self._left_out.append((start, now))


@dataclass
class Assignment:
    """One attempt at a trial, as the agent sees it."""

    cell: Cell
    task: Task
    # Holds the starting files, outside any checkout.
    workspace: Path
    # The noise, if any, and then the prompt.
    first_message: str
    # The same for every attempt at one trial.
    seed: int
    meter: Meter
    # Set when the operator stops the run. Call `stop.raise_if_set()` in any wait.
    stop: Stop = field(default_factory=Stop)
    clock: AgentClock = field(default_factory=AgentClock)
    transcript: list[Event] = field(default_factory=list)
    # What the cell adds to the task's sandbox: a kit's shared dependencies and tools, and npm if an axis needs it.
    mounts: list[Mount] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    npm: bool = False
    # For a Harbor task: the folder that keeps what its sandboxes write. They do not mount `workspace`.
    layer: Path | None = None

    @property
    def folder(self) -> str:
        """Where the agent works, as its sandbox names it."""
        return workdir_of(self.task, image_of(self.task)) if self.task.whole_container else WORKSPACE

    def sandbox(self, *, mounts: Iterable[Mount] = (), env: Mapping[str, str] | None = None) -> Sandbox:
        """A sandbox on the workspace, with the task's environment, the covers over its answer and the kit's mounts.

        It always has `node`. It has npm only if the task or the cell uses that, or `self.npm` is set.
        """
        return Sandbox(self.workspace, mounts=mounts, env=env, provisions=self.provisions())

    def provisions(self) -> Provisions:
        given = task_provisions(self.task, for_agent=True)
        mounts, env = [*given.mounts, *self.mounts], {**given.env, **self.env}
        root = given.root and replace(given.root, layer=self.layer)
        return given._replace(mounts=mounts, env=env, npm=given.npm or self.npm, root=root)

    def record(self, event: Event) -> None:
        self.transcript.append(event.model_copy(update={"at_s": round(self.clock.elapsed_s, 3)}))


class Agent(Protocol):
    """Called from several threads at once."""

    name: str
    # Part of every cell's id: raise it when the agent would behave differently, and users pay again.
    version: int
    # False for an agent that calls no model, and so needs no key, price or allowance.
    calls_model: bool

    def cannot_honour(self, axis: str, value: str) -> str | None:
        """The reason why this agent cannot run with that value, if there is one."""
        ...

    def run(self, assignment: Assignment) -> Ending:
        """Work in the workspace, and leave no process behind. Raises `AttemptError` for a fault not the agent's."""
        ...
