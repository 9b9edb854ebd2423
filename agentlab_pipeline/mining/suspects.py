"""Test files that draw on chance or the clock. Two runs would miss a quarter of the tests that fail half the time."""

import re
from collections.abc import Collection
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.mining.narrowing import related_tests, runs_for
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import refuse_if_changed
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.expected import read_expected
from agentlab_pipeline.tasks.task import load_task

# Over all of a suite's tasks.
RUNS_OF_A_SUSPECT = 10
_MOST_SECONDS = 120
_SUSPECT = re.compile(
    rb"\brandom[.(A-Z]|\brand\.|\bsecrets\.|urandom|uuid[14]|\btime\.(?:time|Now)\b|_ns\(|Date\.now|perf_counter"
    rb"|monotonic\(|hrtime|performance\.now|getpid"
)


def suspects_of(suite: Suite) -> dict[str, str]:
    """The paths, by a digest of each such line, which stays while the rest of its file changes."""
    files = related_tests(suite) if suite.checks.arguments else suite.test_code
    return {
        digest_of(path.encode() + line.strip())[:12]: path
        for path in files
        if _SUSPECT.search(content := suite.solved[path].content)
        for line in filter(_SUSPECT.search, content.splitlines())
    }


def flaky_suspects(folder: Path, suspects: Collection[str], repeats: int) -> set[str]:
    """Runs their files on the task's reference, and returns the counted tests that fail."""
    task = load_task(str(folder))
    expected, runs = read_expected(task), runs_for(task)
    refuse_if_changed(task, expected)
    suite = Suite(task, expected.collected)
    files = {path for suspect, path in suspects_of(suite).items() if suspect in suspects}
    arguments = runs.arguments_for(files) if files <= suite.roles.tests else None
    counted, flaky, seconds = {*expected.must_fix, *expected.must_keep}, set(), 0.0
    for _ in range(repeats):
        if files and seconds < _MOST_SECONDS:
            run = runs.run(suite, Work(suite.reference), None, expected.twins, arguments=arguments)
            flaky |= counted.intersection(run.results) - run.passed(counted)
            seconds += run.seconds
    return flaky
