"""Checks a new task as `check-task` does, and leaves out the tests that cannot be relied on."""

import re
import threading
from collections import defaultdict
from collections.abc import Collection
from copy import copy
from dataclasses import dataclass, field, replace
from textwrap import shorten

from agentlab_pipeline.mining.narrowing import related_tests
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.mining.records import Lessons
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.mining.suspects import RUNS_OF_A_SUSPECT, suspects_of
from agentlab_pipeline.scoring.checkers.hidden_tests.recording import Recording, files_of, record
from agentlab_pipeline.scoring.checkers.hidden_tests.report import twins_among
from agentlab_pipeline.scoring.checkers.hidden_tests.run import TestRun
from agentlab_pipeline.scoring.checkers.hidden_tests.runs import Runs
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.tasks.expected import Expected
from agentlab_pipeline.tasks.project.declarations import Declaration, declared_in

REPEATS = 2
# With more failures than both of these, the environment is at fault, and not single tests.
_MOST_FAILURES, _MOST_FAILING_SHARE = 10, 0.25
# So few failures are the tests' own, and may come at other commits too.
_FEW_FAILURES = 5
# From here on it pays to try a commit's own tests first, although they then run once more.
_SLOW_S = 20
_NUMBER = re.compile(r"\b(?:0x)?[0-9a-f]*\d[0-9a-fTZ]*\b")
_ERROR = re.compile(r"(?!\{).*?(?:Error\b|error(?:\[\w+\])?:|not found$|\.go:\d+:)")
_MOST_OUTPUT = 4000


@dataclass
class Experience:
    """What the tasks so far have shown of the project's tests. Several threads add to it."""

    flaky: set[str] = field(default_factory=set)
    failing: set[str] = field(default_factory=set)
    whole_s: float = 0
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, lessons: Lessons) -> None:
        with self.lock:
            self.flaky = self.flaky.union(lessons.flaky)
            self.failing = self.failing.union(lessons.failing)
            self.whole_s = lessons.whole_s or self.whole_s

    def doubts(self, expected: Expected) -> set[str]:
        """A test that fails at another commit may be what this one mends, so only a flaky one leaves `must_fix`."""
        return self.flaky.intersection(expected.must_fix) | (self.flaky | self.failing).intersection(expected.must_keep)


@dataclass(frozen=True)
class Checked:
    expected: Expected
    arguments: tuple[str, ...]
    ignore: list[str]
    test_s: float
    # What the tests said of the starter.
    failures: str


class Check:
    def __init__(self, suite: Suite, reference: Work, runs: Runs, settings: MineSettings, known: Experience) -> None:
        self._suite, self._reference, self._runs = suite, reference, runs
        self._settings, self._known = settings, known
        self._task = suite.task
        self._left_out: set[str] = set()
        self.lessons = Lessons()

    def run(self) -> Checked:
        """Raises `RejectedError`. Either way, `lessons` has what it showed."""
        first = self._first_run()
        failing = _failed(first) - self._suite.ignored(first.results)
        self._learn(failing=failing if len(failing) <= _FEW_FAILURES else ())
        self._leave_out(failing)
        starter = self._runs.run(self._suite, Work(), None, first.twins)
        self._leave_out(_changing_names(first, starter))
        passing = first.passed(first.results) - self._suite.ignored(first.results)
        if starter.passed(passing) == passing and starter.exit_status == first.exit_status:
            raise self._no_difference(first, failing)
        while True:
            self._runs.rewind()
            found = record(self._suite, self._reference, REPEATS, self._runs)
            changing = {one for run in self._runs.of_the_reference() for one in _changing_names(first, run)}
            differing = found.flaky | self._differing(first)
            self._learn(flaky={name for name in differing if _pattern_of(name) not in changing | self._left_out})
            doubted = {*changing, *self.lessons.flaky, *(self._known.doubts(found.expected) if found.expected else ())}
            if not (more := doubted - self._left_out or self._passed_by_chance(found)):
                return self._checked(found, failing)
            self._leave_out(more)

    def _passed_by_chance(self, found: Recording) -> set[str]:
        """Where the starter's verdicts have varied, the fault may be one of chance, and two runs are too few."""
        if not (found.expected and found.first.passed(self.lessons.flaky) - self._differing(found.first)):
            return set()
        to_fix, first = found.expected.must_fix, found.first
        some = self._runs.arguments_for(files_of([first.results[n] for n in first.passed(to_fix)], self._suite.index))
        runs = (
            self._runs.run(self._suite, Work(), None, first.twins, arguments=some) for _ in range(RUNS_OF_A_SUSPECT)
        )
        self._learn(flaky=(passed := {name for run in runs for name in run.passed(to_fix)}))
        return passed - self._left_out

    def _first_run(self) -> TestRun:
        """Of the reference: the whole suite or, where that is slow or broken, the tests that go with the change."""
        own = self._runs.arguments_for(related_tests(self._suite)) if not self._suite.checks.arguments else None
        if own and self._known.whole_s >= _SLOW_S and self._suite.hidden.written.keys() <= self._suite.roles.tests:
            if self._runs.run(self._suite, Work(), arguments=own).exit_status == 0:
                raise RejectedError(Reason.PASSES_WITHOUT_FIX)
            self._runs.rewind()
        if not own or self._known.whole_s < self._settings.whole_suite_s:
            first = self._run_reference()
            self._learn(whole_s=first.seconds)
            if not own or (first.seconds <= self._settings.whole_suite_s and not _why_broken(first)):
                return self._unless_broken(first)
        self._change_checks(arguments=tuple(own))
        return self._unless_broken(self._run_reference())

    def _run_reference(self) -> TestRun:
        run = self._runs.run(self._suite, self._reference)
        return replace(run, twins=twins_among(run.cases))

    def _unless_broken(self, run: TestRun) -> TestRun:
        if why := _why_broken(run):
            is_unread = run.exit_status == 0 and run.problem and (self._suite.checks.from_output or self._task.image)
            raise RejectedError(
                Reason.NO_RESULTS if is_unread else Reason.REFERENCE_FAILS, why, run.output[-_MOST_OUTPUT:]
            )
        return run

    def _differing(self, first: TestRun) -> set[str]:
        statuses: defaultdict[str, set[str]] = defaultdict(set)
        for run in self._runs.of_the_reference():
            for name, case in replace(run, twins=first.twins).results.items():
                statuses[name].add(case.status)
        # Twins are numbered within a run, so a run of fewer files may give their names to others.
        return {
            name for name, case in first.results.items() if len(statuses[name]) > 1 and case.name not in first.twins
        }

    def _checked(self, found: Recording, failing: Collection[str]) -> Checked:
        if found.only_has_to_load:
            raise RejectedError(Reason.PASSES_WITHOUT_FIX, "They only need its new names to load.")
        if found.expected is None:
            if self.lessons.flaky or self._left_out & self._known.flaky:
                raise RejectedError(
                    Reason.FLAKY, f"These differ from run to run: {first_few(sorted(self._left_out - set(failing)))}."
                )
            raise self._no_difference(found.first, failing)
        self.lessons = self.lessons.model_copy(update={"suspects": dict.fromkeys(suspects_of(self._suite), REPEATS)})
        assert found.starter
        failures = "\n".join([found.starter.output, *(case.message for case in found.starter.cases)])
        arguments = self._suite.checks.arguments
        return Checked(found.expected, arguments, sorted(self._left_out), found.first.seconds, failures)

    def _no_difference(self, first: TestRun, failing: Collection[str]) -> RejectedError:
        index, hidden = self._suite.index, self._suite.hidden.written
        old = {one.source for path in hidden for one in _declared_before(self._suite, path)}
        new = (
            name
            for name in sorted(failing)
            for one in index.likeliest(first.results[name])
            if one.path in hidden and one.source not in old
        )
        if name := next(new, None):
            return RejectedError(Reason.REFERENCE_FAILS, _failure(first, name), first.output[-_MOST_OUTPUT:])
        return RejectedError(Reason.PASSES_WITHOUT_FIX)

    def _learn(self, whole_s: float = 0, **names: Collection[str]) -> None:
        added = {key: tuple(sorted({*getattr(self.lessons, key), *some})) for key, some in names.items()}
        self.lessons = self.lessons.model_copy(update=added | {"whole_s": round(whole_s, 1) or self.lessons.whole_s})
        self._known.add(self.lessons)

    def _leave_out(self, names: Collection[str]) -> None:
        if not self._left_out.issuperset(names):
            self._left_out.update(names)
            assert self._task.checks
            self._change_checks(ignore=(*sorted(self._left_out), *self._task.checks.ignore))

    def _change_checks(self, **keys: object) -> None:
        # A copy keeps all that has been read and searched, on which these keys have no bearing.
        suite = self._suite = copy(self._suite)
        suite.checks = suite.checks.model_copy(update=keys)
        suite.task = suite.task.model_copy(update={"checks": suite.checks})


def _pattern_of(name: str) -> str:
    return _NUMBER.sub("*", name)


def _changing_names(first: TestRun, other: TestRun) -> set[str]:
    """Patterns for the tests that are named after the time, an address or a random number."""
    ours, theirs = ({case.name for case in run.cases} for run in (first, other))
    return set(map(_pattern_of, ours - theirs)) & set(map(_pattern_of, theirs - ours))


def _declared_before(suite: Suite, path: str) -> list[Declaration]:
    return declared_in(path, suite.starter[path]) if path in suite.starter else []


def _failed(run: TestRun) -> set[str]:
    return {name for name, case in run.results.items() if case.status == "failed"}


def _failure(run: TestRun, name: str) -> str:
    return f"{name} fails: {shorten(run.results[name].message, 200)}"


def _why_broken(run: TestRun) -> str | None:
    failed, passed = _failed(run), run.passed(run.results)
    if run.problem or not run.cases:
        errors = list(filter(_ERROR.match, run.output.splitlines()))
        return f"{run.problem or 'No test ran.'} {shorten(errors[-1], 200) if errors else ''}".strip()
    if failed and (not passed or len(failed) > max(_MOST_FAILURES, _MOST_FAILING_SHARE * len(run.results))):
        return f"{len(failed)} of {len(run.results)} tests fail. {_failure(run, min(failed))}"
    return None if passed else "No test ran."
