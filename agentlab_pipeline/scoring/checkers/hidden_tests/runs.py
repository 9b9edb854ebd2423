"""The test runs of one task's check. They are kept, so that a check can be made again with fewer tests counted."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from agentlab_pipeline.scoring.checkers.hidden_tests.run import TestRun, run_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.expected import GuardSettings

# Gives the command's arguments that run only these test files, or none.
Narrow = Callable[[Collection[str]], Sequence[str]]
# Whether it has the reference, its guard, whether it has the hidden tests, and its arguments.
_Kind = tuple[bool, str | None, bool, tuple[str, ...]]


class Runs:
    def __init__(self, narrow: Narrow | None = None) -> None:
        self._narrow = narrow
        self._kept: defaultdict[_Kind, list[TestRun]] = defaultdict(list)
        self._used: Counter[_Kind] = Counter()

    def arguments_for(self, files: Collection[str]) -> Sequence[str] | None:
        """None stands for the task's own."""
        return (self._narrow(sorted(files)) or None) if self._narrow and files else None

    def run(
        self,
        suite: Suite,
        work: Work,
        guard: GuardSettings | None = None,
        twins: Collection[str] = (),
        *,
        hidden: bool = True,
        arguments: Sequence[str] | None = None,
    ) -> TestRun:
        given = tuple(suite.checks.arguments if arguments is None else arguments)
        kind = (bool(work.patch), guard.model_dump_json() if guard else None, hidden, given)
        if self._used[kind] == len(self._kept[kind]):
            self._kept[kind].append(run_tests(suite, work, guard, hidden=hidden, arguments=given))
        self._used[kind] += 1
        return replace(self._kept[kind][self._used[kind] - 1], twins=twins)

    def rewind(self) -> None:
        """The kept runs are given again, in their order, before any new one is made."""
        self._used.clear()

    def of_the_reference(self) -> list[TestRun]:
        return [run for kind, runs in self._kept.items() if kind[0] for run in runs]
