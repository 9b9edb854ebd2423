"""Walks a history, newest first, and checks its candidates side by side until the suite is large enough."""

import shutil
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path

from agentlab_pipeline.core.errors import AgentLabError, StoppedError
from agentlab_pipeline.core.stopping import Stop, stopped_by
from agentlab_pipeline.mining.amending import NothingLeftError, amend
from agentlab_pipeline.mining.candidate import Candidate
from agentlab_pipeline.mining.checking import Experience
from agentlab_pipeline.mining.history import Change, History
from agentlab_pipeline.mining.prompt.messages import title_of
from agentlab_pipeline.mining.prompt.writer import Writer
from agentlab_pipeline.mining.reasons import NO_CANDIDATE, Reason, RejectedError
from agentlab_pipeline.mining.records import Mined, Outcome
from agentlab_pipeline.mining.selection import changed_code, select
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.mining.suite_folder import SuiteFolder
from agentlab_pipeline.mining.suspects import RUNS_OF_A_SUSPECT, flaky_suspects
from agentlab_pipeline.scoring.checkers.hidden_tests.printed import KNOWN_OUTPUT

# After this many failures in a row, older commits are unlikely to do better, and each takes minutes.
MOST_FAILURES_IN_A_ROW = 25
_NOTHING_RUNS = (Reason.NO_ENVIRONMENT, Reason.REFERENCE_FAILS, Reason.NO_RESULTS)
_ABOUT_WORDS = (Reason.NO_DESCRIPTION, Reason.THIN)
_NO_RESULTS = (
    f"The test command succeeds, but gives no results that can be read. Change --command, so that it prints"
    f' {KNOWN_OUTPUT}. It may also write JUnit XML to "$JUNIT_XML", or to files that --report names.'
)
# A longer fix is not made twice by chance.
_SHORTEST_COPY = 3


@dataclass(frozen=True)
class Options:
    # The start of the tasks' names.
    prefix: str
    limit: int
    jobs: int
    # Whether rejected commits are judged again although no setting has changed.
    retry: bool
    writer: Writer | None


class Miner:
    def __init__(
        self,
        suite: SuiteFolder,
        history: History,
        settings: tuple[MineSettings, str],
        options: Options,
        stop: Stop,
        report: Callable[[Outcome], None],
    ) -> None:
        self._suite, self._history, self._options, self._stop, self._report = suite, history, options, stop, report
        self._settings, self._digest = settings
        self.outcomes = suite.outcomes()
        self.new: set[str] = set()
        self.warnings: list[str] = []
        # What ended it before the limit or the history's end.
        self.failure: AgentLabError | None = None
        self._known = Experience()
        self._patches: dict[str, str] = {}
        for outcome in self.outcomes.values():
            if outcome.task or outcome.settings == self._digest:
                self._known.add(outcome.lessons)
            self._patches |= dict.fromkeys(outcome.patches if outcome.task else (), outcome.commit)
        self._running: dict[Future[Mined], tuple[Candidate, tuple[str, ...]]] = {}
        self._counted: set[str] = set()
        self._failures_in_a_row = 0

    @property
    def count(self) -> int:
        """The tasks among the commits that have been walked."""
        return len(self._counted)

    def run(self) -> None:
        changes = iter(self._history)
        with ThreadPoolExecutor(self._options.jobs, "mine") as pool:
            try:
                while self._has_room() and (change := next(changes, None)):
                    self._consider(change, pool)
                while self._running:
                    self._finish_some()
            except BaseException:
                self._stop.set()
                raise
        self._amend()

    def _has_room(self) -> bool:
        """Waits until one more candidate can start without passing the limit, and says whether one is wanted."""
        while self._running and len(self._running) >= min(self._options.jobs, self._options.limit - self.count):
            self._finish_some()
        is_stuck = self._failures_in_a_row >= MOST_FAILURES_IN_A_ROW
        if is_stuck and not self.failure:
            self.failure = AgentLabError(
                f"The tests did not run at {self._failures_in_a_row} commits in a row, so no older one was tried."
                f" Correct {self._suite.shared_file}, or run this again to go on past them."
            )
        if self.count >= self._options.limit:
            self._amend()
        return self.count < self._options.limit and not (self.failure or self._stop.is_set())

    def _consider(self, change: Change, pool: ThreadPoolExecutor) -> None:
        if (earlier := self.outcomes.get(change.hash)) and not self._is_worth_another_try(earlier):
            self._take_note(change, earlier)
            return
        began = time.monotonic()
        try:
            fix = select(change, self._history, self._settings)
            reading_s = time.monotonic() - began
            sides = (changed_code(fix), list(fix.hidden.written))
            patches = tuple(
                change.patch_digest(paths)
                for paths in sides
                if sum(change.lines.get(path, 0) for path in paths) >= _SHORTEST_COPY
            ) or (change.patch_digest([*sides[0], *sides[1]]),)
            while any(not set(patches).isdisjoint(theirs) for _, theirs in self._running.values()):
                self._finish_some()
            if original := next(filter(None, map(self._patches.get, patches)), None):
                raise RejectedError(Reason.DUPLICATE, f"It makes the change of {original[:12]}.")
        except RejectedError as rejection:
            self._record(change, self._rejected(change, rejection))
            return
        name = f"{self._options.prefix}-{change.hash[:10]}"
        if (self._suite.root / name).exists():
            raise AgentLabError(
                f"{self._suite.root / name} is in the way of a new task, and is not in the suite's log. Move it."
            )
        candidate = Candidate(name, change, fix, reading_s)
        self._running[pool.submit(self._make_task, candidate)] = candidate, patches

    def _is_worth_another_try(self, earlier: Outcome) -> bool:
        if earlier.task or earlier.reason in NO_CANDIDATE[1:]:
            return False
        has_new_words = self._options.writer and earlier.reason in _ABOUT_WORDS and not earlier.by_writer
        # A shallow clone may have been deepened.
        is_open = earlier.reason == Reason.FIRST_COMMIT and bool(self._history.parents_of(earlier.commit))
        return bool(self._options.retry or has_new_words or is_open or earlier.settings != self._digest)

    def _make_task(self, candidate: Candidate) -> Mined:
        with stopped_by(self._stop):
            return candidate.make_task(self._suite, self._settings, self._known, self._options.writer)

    def _finish_some(self) -> None:
        for future in wait(self._running, return_when=FIRST_COMPLETED).done:
            candidate, patches = self._running.pop(future)
            change = candidate.change
            try:
                outcome = self._outcome(change).model_copy(update={"task": future.result(), "patches": patches})
            except RejectedError as rejection:
                if self._stop.is_set():
                    # The signal may be what made it fail.
                    continue
                outcome = self._rejected(change, rejection)
            except StoppedError:
                continue
            except AgentLabError as error:
                self.failure = self.failure or error
                continue
            if outcome.reason == Reason.NO_RESULTS and not any(one.task for one in self.outcomes.values()):
                self.failure = self.failure or AgentLabError(_NO_RESULTS)
            if outcome.reason in _NOTHING_RUNS:
                self._failures_in_a_row += 1
            elif outcome.task or outcome.reason == Reason.PASSES_WITHOUT_FIX:
                self._failures_in_a_row = 0
            self._record(change, outcome.model_copy(update={"lessons": candidate.lessons}))

    def _outcome(self, change: Change) -> Outcome:
        title = title_of(change)[:200] or change.commit.subject[:200]
        by_writer = self._options.writer is not None
        return Outcome(commit=change.hash, date=change.date, title=title, settings=self._digest, by_writer=by_writer)

    def _rejected(self, change: Change, rejection: RejectedError) -> Outcome:
        if rejection.output:
            self._suite.keep_output(change.hash, rejection.output)
        return self._outcome(change).model_copy(update={"reason": rejection.reason, "detail": rejection.detail[:1000]})

    def _record(self, change: Change, outcome: Outcome) -> None:
        self._log(outcome)
        self._take_note(change, outcome)
        self._report(outcome)

    def _log(self, outcome: Outcome) -> None:
        self._suite.add(outcome)
        self.outcomes[outcome.commit] = outcome
        self.new.add(outcome.commit)
        self._patches |= dict.fromkeys(outcome.patches, outcome.commit)

    def _take_note(self, change: Change, outcome: Outcome) -> None:
        if outcome.task and self._suite.has_task(outcome.task.name):
            self._counted.add(outcome.commit)
        if outcome.reason == Reason.SWEEPING and len(change.merged) > 1:
            self._history.split(change)

    def _tasks(self) -> list[tuple[Outcome, Path]]:
        names = ((outcome, outcome.task.name) for outcome in self.outcomes.values() if outcome.task)
        return [(outcome, self._suite.root / name) for outcome, name in names if self._suite.has_task(name)]

    def _repeat_suspects(self) -> None:
        """Most have run often enough by now, in the checks of other tasks."""
        runs: Counter[str] = Counter()
        for outcome in self.outcomes.values():
            runs.update(outcome.lessons.suspects)
        for outcome, folder in self._tasks():
            own = outcome.lessons.suspects
            if not (lacking := {one: RUNS_OF_A_SUSPECT - runs[one] for one in own if runs[one] < RUNS_OF_A_SUSPECT}):
                continue
            try:
                with stopped_by(self._stop):
                    flaky = flaky_suspects(folder, lacking, max(lacking.values()))
            except StoppedError:
                return
            except AgentLabError as error:
                self.warnings.append(str(error))
                continue
            runs.update(lacking)
            learnt = {
                "suspects": dict(Counter(own) + Counter(lacking)),
                "flaky": (*outcome.lessons.flaky, *sorted(flaky)),
            }
            self._known.add(lessons := outcome.lessons.model_copy(update=learnt))
            self._suite.add(again := outcome.model_copy(update={"lessons": lessons}))
            self.outcomes[outcome.commit] = again

    def _amend(self) -> None:
        self._repeat_suspects()
        if not (self._known.flaky or self._known.failing):
            return
        for outcome, folder in self._tasks():
            try:
                self.warnings += filter(None, [amend(folder, self._known)])
            except NothingLeftError as flaky:
                detail = f"These differ from run to run: {flaky}."
                shutil.rmtree(folder)
                self._log(outcome.model_copy(update={"task": None, "reason": Reason.FLAKY, "detail": detail}))
                self._counted.discard(outcome.commit)
        self.warnings = list(dict.fromkeys(self.warnings))
