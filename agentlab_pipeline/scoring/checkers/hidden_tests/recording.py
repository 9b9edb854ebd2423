"""Runs the tests on the reference and on the starter, and derives from that what results are held to."""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import pick
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import fingerprint, refuse_if_changed
from agentlab_pipeline.scoring.checkers.hidden_tests.guard.signs import (
    calibrated,
    files_to_watch,
    places_of,
    sign_of_subversion,
    unwitnessed,
)
from agentlab_pipeline.scoring.checkers.hidden_tests.report import Case, twins_among
from agentlab_pipeline.scoring.checkers.hidden_tests.run import TestRun
from agentlab_pipeline.scoring.checkers.hidden_tests.runs import Runs
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Index, Suite, without_parameters
from agentlab_pipeline.scoring.checkers.hidden_tests.verdict import CLEAN_RUN, fault_of
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.scoring.criteria import differing
from agentlab_pipeline.tasks.expected import EXPECTED_FILE, Expected, GuardSettings, check_again, read_expected
from agentlab_pipeline.tasks.project.roles import is_code
from agentlab_pipeline.tasks.project.syntax import family_of
from agentlab_pipeline.tasks.task import Task, read_task_file
from agentlab_pipeline.toolchain.cache import recall, remember

_DECLARES = re.compile(rb"\bdef test|\b(?:test|it|specify)[.(]|node:test")
_MIGRATING = threading.Lock()


@dataclass
class Recording:
    # The reference's first run, and the statuses in it of the tests that count.
    first: TestRun
    statuses: dict[str, str]
    # The rest is known only if the reference passes.
    starter: TestRun | None = None
    must_fix: list[str] = field(default_factory=list)
    flaky: set[str] = field(default_factory=set)
    # No new test fails on the starter: the old ones only cannot load beside the new code.
    only_has_to_load: bool = False
    # None unless all is well.
    expected: Expected | None = None
    # The tests to fix that no witness sees.
    unwatched: list[str] = field(default_factory=list)

    def having(self, status: str) -> list[str]:
        return sorted(name for name, found in self.statuses.items() if found == status)


def named_tests(task: Task, expected: Expected) -> tuple[list[str], list[str]]:
    """The task's `works` and `extras`. Where it gives no `works`, every test but the extras must pass."""
    file, what = read_task_file(task.folder), "a test that the reference passes"
    tests = (*expected.must_fix, *expected.must_keep)
    with file.at():
        works = [pick(name, tests, what, "works", index) for index, name in enumerate(task.works)]
        extras = [pick(name, tests, what, "extras", index) for index, name in enumerate(task.extras)]
    if set(works).isdisjoint(expected.must_fix):
        works = [name for name in expected.must_fix if name not in extras] or [*expected.must_fix]
    return works, extras


def current_expected(task: Task) -> Expected:
    """A task that was checked in format 1 is checked again, once. Its folder is left as it is."""
    stored = read_expected(task)
    now = refuse_if_changed(task, stored)
    if stored.format > 1 or stored.fingerprint is None:
        return stored
    with _MIGRATING:
        if known := recall("expected", now, "2"):
            return Expected.model_validate_json(known)
        suite = Suite(task)
        if not suite.reference:
            return stored
        if (expected := record(suite, Work(suite.reference), 2, Runs()).expected) is None:
            raise BadInputError(
                f"The task {task.name} no longer passes the check in {EXPECTED_FILE}. {check_again(task)}"
            )
        remember("expected", now, "2", expected.model_dump_json())
        return expected


def record(suite: Suite, reference: Work, repeats: int, runs: Runs) -> Recording:
    """Each side runs once as it is, and then with witnesses."""
    before = fingerprint(suite.task)
    first = runs.run(suite, reference)
    first = replace(first, twins=twins_among(first.cases))
    found = Recording(first, _statuses(first, suite))
    passing = found.having("passed")
    if first.problem or found.having("failed") or not passing:
        return found

    if collected := _collected(suite, first.cases):
        provisions, suite = suite.provisions, Suite(suite.task, collected)
        suite.provisions = provisions
    found.starter = runs.run(suite, Work(), None, first.twins)
    draft = Expected(
        format=2,
        fingerprint=before,
        must_fix=passing,
        twins=first.twins,
        collected=collected,
        reference_exit_status=first.exit_status,
        starter_exit_status=found.starter.exit_status,
    )
    failing = set(passing) - found.starter.passed(passing)
    moved = _old_tests_that_only_fail_to_load(failing, first, found.starter, suite, runs)
    if moved == failing:
        found.only_has_to_load, moved = bool(moved), set()
    guard, after = _fit_guard(suite, reference, first, failing - moved, repeats - 1, runs)
    some = runs.arguments_for(files_of([first.results[name] for name in failing], suite.index))
    idle = [runs.run(suite, Work(), guard, first.twins, arguments=some) for _ in range(repeats - 1)]
    repeated = failing.union(idle[0].results).intersection(passing) if some else passing
    found.flaky = differing([found.statuses, *(_statuses(run, suite) for run in after)])
    found.flaky |= differing([dict.fromkeys(run.passed(repeated), "passed") for run in (found.starter, *idle)])

    draft = draft.model_copy(update={"guard": guard})
    if guard and sign_of_subversion(idle[0], draft, suite):
        draft = draft.model_copy(update={"guard": guard.model_copy(update={"accuses": False})})
        failing |= _passed_unwitnessed(passing, idle[0], guard, suite)
    if not failing and fault_of(idle[0], draft, suite, passing):
        failing = {CLEAN_RUN}
    found.must_fix = sorted(failing - moved)
    if found.must_fix and not found.flaky:
        tests = {name: first.results[name] for name in passing}
        lists = {
            "must_fix": tuple(found.must_fix),
            "must_keep": tuple(name for name in passing if name in moved or name not in failing),
            "load_with_the_fix": tuple(sorted(moved)),
            "cases": _parametrised(tests, suite.index),
        }
        found.expected = draft.model_copy(update=lists)
        found.unwatched = _unwatched({name: tests[name] for name in found.must_fix if name in tests}, after[-1], suite)
    return found


def _statuses(run: TestRun, suite: Suite) -> dict[str, str]:
    """Without the ignored tests, and the doctests that the reference adds to its own files."""
    examples = suite.examples.among(run.passed(run.results))
    ignored = suite.ignored(run.results) | {name for name, one in examples.items() if not one.is_in(suite.starter)}
    return {name: case.status for name, case in run.results.items() if name not in ignored}


@once_per_file
def _may_declare_tests(path: str, file: File) -> bool:
    return bool(_DECLARES.search(file.content))


def _collected(suite: Suite, cases: Collection[Case]) -> tuple[str, ...]:
    """The tests that only the report shows to be tests: the oddly named, plain scripts, and documents."""
    if suite.checks.black_box:
        return ()
    titles = {case.title.rpartition("/")[2] for case in cases}
    index = Index(
        {
            path: file
            for path, file in suite.solved.items()
            if family_of(path) and path not in suite.needed
            if path in suite.test_code or _may_declare_tests(path, file) or path.rpartition("/")[2] in titles
        }
    )
    code = {path for path in index.collected(cases) if path not in suite.roles.tests or not index.declared[path]}
    examples = suite.examples.among(case.name for case in cases).values()
    return tuple(sorted(code | {one.path for one in examples if not is_code(one.path)} - suite.needed))


def files_of(cases: Collection[Case], index: Index) -> set[str]:
    """None at all unless each case's file is known, or that of another case of its class or package."""
    files: defaultdict[str, set[str]] = defaultdict(set)
    for case in cases:
        files[case.classname] |= (
            {path} if (path := index.file_of(case)) else {one.path for one in index.likeliest(case)}
        )
    return set().union(*files.values()) if all(files.values()) else set()


def _old_tests_that_only_fail_to_load(
    failing: set[str], first: TestRun, starter: TestRun, suite: Suite, runs: Runs
) -> set[str]:
    """They did not run beside the new tests, passed without them, and are written as they were."""
    unrun = {name for name in failing if name not in starter.results or starter.results[name].status == "skipped"}
    if not unrun or suite.checks.black_box:
        return set()
    old = Index(
        {path: suite.starter[path] for path in (*suite.test_code, *suite.hidden.deleted) if path in suite.starter}
    )
    written_before = {one.source for some in old.declared.values() for one in some}
    moved = set()
    # Where the report does not say which twin is which, there are only as many old ones as are unchanged.
    taken = Counter(first.results[name].name for name in starter.passed(first.results))
    files = files_of([first.results[name] for name in unrun], suite.index)
    some = runs.arguments_for([path for path in files if path in suite.starter])
    for name in sorted(runs.run(suite, Work(), None, first.twins, hidden=False, arguments=some).passed(unrun)):
        case = first.results[name]
        unchanged = [one.source in written_before for one in suite.index.likeliest(case)]
        if all(unchanged) or sum(unchanged) > (0 if case.file else taken[case.name]):
            moved.add(name)
            taken[case.name] += 1
    return moved


def _fit_guard(
    suite: Suite, reference: Work, first: TestRun, to_fix: Iterable[str], repeats: int, runs: Runs
) -> tuple[GuardSettings | None, list[TestRun]]:
    """Witnesses that change a verdict of the reference are taken out again. Also gives the reference's further runs."""

    def run_with(guard: GuardSettings | None) -> TestRun:
        return runs.run(suite, reference, guard, first.twins)

    def changed_verdicts(run: TestRun) -> set[str] | None:
        changed = differing([_statuses(first, suite), _statuses(run, suite)])
        return changed if changed or run.exit_status != first.exit_status else None

    if suite.checks.black_box:
        return None, [run_with(None) for _ in range(repeats)]
    places = {place for name in to_fix for place in _places_to_probe(first.results[name], suite.index)}
    guard = GuardSettings(probed=sorted(places), only=files_to_watch(first, suite))
    run = run_with(guard)
    if changed_verdicts(run) is not None and changed_verdicts(plain := run_with(None)):
        return guard, [plain]
    for exemption in ("unprobed", "unguarded", "unguarded"):
        if (names := changed_verdicts(run)) is None:
            break
        cases = [one.results[name] for one in (first, run) for name in names if name in one.results]
        files = {place.rpartition(":")[0] for case in cases for place in places_of(case, suite.index)}
        files = files.difference(getattr(guard, exemption)) if not guard.unguarded else set()
        guard = guard.model_copy(update={exemption: tuple(sorted(files or suite.test_code))})
        run = run_with(guard)
    further = [run, *(run_with(guard) for _ in range(repeats - 1))]
    for run in further:
        guard = calibrated(guard, run, suite)
    return guard, further


def _places_to_probe(case: Case, index: Index) -> Collection[str]:
    return [one.place for one in index.likeliest(case)] or places_of(case, index)


def _passed_unwitnessed(names: Iterable[str], run: TestRun, guard: GuardSettings, suite: Suite) -> set[str]:
    """Tests that the runner reports as passed but that did not end, as when the starter's bug is an early exit."""
    return {
        name
        for name in run.passed(names)
        if unwitnessed([run.results[name]], run, suite.index).keys() - guard.unwitnessed.keys()
    }


def _unwatched(tests: Mapping[str, Case], run: TestRun, suite: Suite) -> list[str]:
    seen = {
        without_parameters(case)
        for case in (*tests.values(), *run.cases)
        if any(place in run.witnessed.ended for place in places_of(case, suite.index))
    }
    return [] if suite.checks.black_box else [n for n, case in tests.items() if without_parameters(case) not in seen]


def _parametrised(tests: Mapping[str, Case], index: Index) -> tuple[tuple[str, ...], ...]:
    """In JavaScript, only the source shows that cases come from one table or loop."""
    groups: defaultdict[object, list[str]] = defaultdict(list)
    parents = {without_parameters(case) for case in tests.values() if without_parameters(case) != case.name}
    for name, case in tests.items():
        declared = [one for one in index.likeliest(case) if family_of(one.path) == "javascript"]
        if declared and all(one.is_parametrised for one in declared):
            groups[tuple(one.place for one in declared)].append(name)
        elif without_parameters(case) in parents:
            groups[case.file, without_parameters(case)].append(name)
    return tuple(tuple(names) for names in groups.values() if len(names) > 1)
