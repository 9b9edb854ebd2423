"""`agentlab check-task` for hidden tests: what their recording shows, in sentences for the task's author."""

from collections.abc import Iterator
from textwrap import shorten

from agentlab_pipeline.scoring.checkers.checker import TaskCheck, repeatability
from agentlab_pipeline.scoring.checkers.hidden_tests.printed import KNOWN_OUTPUT
from agentlab_pipeline.scoring.checkers.hidden_tests.recording import Recording, named_tests, record
from agentlab_pipeline.scoring.checkers.hidden_tests.runs import Runs
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.scoring.criteria import blocked, failed, first_few, passed, passed_if
from agentlab_pipeline.tasks.expected import write_expected
from agentlab_pipeline.tasks.project.roles import is_code

LONGEST_REASON = 160
MOST_OUTPUT_LINES = 40


def check_tests(suite: Suite, reference: Work, repeats: int) -> TaskCheck:
    """If all is well, it writes the tests that results are held to into the task's folder."""
    found = record(suite, reference, repeats, Runs())
    warnings = list(_warnings(found, suite))
    if found.starter is None:
        unasked = blocked("The reference must pass first.")
        criteria = {
            "reference_passes": failed(_why_not_passing(found, suite.checks.from_output)),
            "doing_nothing_fails": unasked,
        }
        output = "\n".join(found.first.output.strip().splitlines()[-MOST_OUTPUT_LINES:])
        return TaskCheck(criteria | {"checks_repeat": unasked}, warnings, output)

    total = len(found.having("passed"))
    idle = f"The starter fails {len(found.must_fix)} of the {total} tests. {found.starter.problem or ''}"
    criteria = {
        "reference_passes": passed(f"Tests passed: {total}."),
        "doing_nothing_fails": passed_if(bool(found.must_fix), idle.strip()),
        "checks_repeat": repeatability(found.flaky, repeats, " Mend them, or name them in `checks.ignore`."),
    }
    check = TaskCheck(criteria, warnings, expected=found.expected)
    if check.expected:
        named_tests(suite.task, check.expected)
        check.recorded = write_expected(suite.task, check.expected)
    return check


def _warnings(found: Recording, suite: Suite) -> Iterator[str]:
    if undone := found.first.changes.undone:
        yield (
            f"The reference's changes to these protected files are undone, as an agent's are: {first_few(undone)}."
            " If the task needs one changed, give its exact path in `checks.editable`."
        )
    handed = [path for path in suite.hidden.written if not suite.checks.black_box and _is_product(path, suite)]
    if handed:
        yield (
            f"hidden/ holds what looks like product code, which every result gets for nothing: {first_few(handed)}."
            " If it is part of the fix, move it to reference/."
        )
    if found.starter and (skips := found.having("skipped")):
        yield f"These tests are skipped with the reference, so they do not count: {first_few(skips)}."
    if found.starter and found.starter.problem and found.starter.exit_status and not found.starter.wrote_no_report:
        yield (
            f"The runner's report is unreadable when a test fails, as on the starter. {found.starter.problem}"
            " `works` is still right, but a partial fix scores 0. Try a later release of the runner or its reporter."
        )
    if found.expected and found.unwatched:
        yield (
            f"Only the runner's word shows that these tests pass, so a result could forge it:"
            f" {first_few(found.unwatched)}."
            " Tests in Python, JavaScript, TypeScript and Go are watched, unless the command lints them or rejects"
            " changes to them. `black_box: true` protects any tests."
        )


def _is_product(path: str, suite: Suite) -> bool:
    return is_code(path) and suite.roles.is_imported_by_product(path) and not suite.roles.is_test_code(path)


def _why_not_passing(found: Recording, from_output: bool) -> str:
    run, needs = found.first, "Bring dependencies in with `environment`, and make generated files in `setup`."
    if run.problem and run.exit_status == 0 and from_output:
        return f"{run.problem} It must print {KNOWN_OUTPUT}."
    if run.problem:
        return run.problem if run.results else f"{run.problem} The sandbox has no network. {needs}"
    if not (failing := found.having("failed")):
        return "The report has no test that ran."
    reasons = first_few([f"{name} ({shorten(run.results[name].message, LONGEST_REASON)})" for name in failing])
    return f"It fails {reasons}.\n{needs} Name tests that should not count in `checks.ignore`."
