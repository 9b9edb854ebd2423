"""Runs a task's hidden tests on one result."""

import base64
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.core.terminal_codes import without_terminal_codes
from agentlab_pipeline.scoring.checkers.hidden_tests.black_box import black_box
from agentlab_pipeline.scoring.checkers.hidden_tests.changes import Changes, changes_of
from agentlab_pipeline.scoring.checkers.hidden_tests.guard.witnesses import Witnesses, WitnessLog
from agentlab_pipeline.scoring.checkers.hidden_tests.printed import read_output
from agentlab_pipeline.scoring.checkers.hidden_tests.report import Case, UnreadableReportError, by_name, read_reports
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.checks import CHECKS_ENV, MOST_REPORT_BYTES, Checks
from agentlab_pipeline.tasks.expected import GuardSettings
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.reuse import checked_out
from agentlab_pipeline.workspace.sandbox import Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.task_sandbox import set_up_task

KEPT_OUTPUT_BYTES = 100_000
# Read inside the sandbox, where a link or a pipe in a file's place can do no harm.
_PRINT_FILES = 'shopt -s globstar; for file in {}; do [ -f "$file" ] && base64 -w0 <"$file" && echo; done'


@dataclass(frozen=True)
class TestRun:
    cases: list[Case]
    twins: Collection[str]
    # Why there are no cases, or not all of them.
    problem: str | None
    wrote_no_report: bool
    # None if the time ran out.
    exit_status: int | None
    output: str
    changes: Changes
    witnessed: WitnessLog
    # How long the command alone took.
    seconds: float

    @cached_property
    def results(self) -> dict[str, Case]:
        return by_name(self.cases, self.twins)

    def passed(self, names: Iterable[str]) -> set[str]:
        return {name for name in names if name in self.results and self.results[name].status == "passed"}


def run_tests(
    suite: Suite,
    work: Work,
    guard: GuardSettings | None = None,
    twins: Collection[str] = (),
    *,
    hidden: bool = True,
    arguments: Sequence[str] | None = None,
) -> TestRun:
    """The set-up runs on the starter alone, so that the result has no say in what is installed.

    `arguments` take the place of `checks.arguments`.
    """
    task, checks = suite.task, suite.checks
    if arguments is not None:
        checks = checks.model_copy(update={"arguments": tuple(arguments)})
    witnesses = Witnesses(suite, guard) if guard else None
    with checked_out(suite.starter) as checkout, ExitStack() as scratch:
        code = checkout.folder
        set_up_task(task, checkout, suite.links, suite.provisions)
        changes = changes_of(work, suite, code)
        changes.patch.apply(code)
        opened: AbstractContextManager[Sandbox]
        if checks.black_box:
            write_tree(suite.hidden.written, tests := scratch.enter_context(scratch_folder()))
            opened = black_box(task, checks.ports, tests, code, CHECKS_ENV)
        else:
            (suite.hidden if hidden else Patch()).apply(code)
            Patch(witnesses.files if witnesses else {}).apply(code)
            opened = Sandbox(code, env=CHECKS_ENV, provisions=suite.provisions)
        with opened as sandbox:
            if checks.report:
                sandbox.run(f"shopt -s globstar; rm -f -- {checks.report}")
            began = time.monotonic()
            output, exit_status = run_command(sandbox, checks)
            seconds = time.monotonic() - began
            reports = _read_files(sandbox, checks.report_pattern)
            log = _read_files(sandbox, witnesses.log) if witnesses and witnesses.files else None
    cases, problem = _cases(reports, checks)
    if exit_status is None:
        problem = f"The tests did not end in {checks.timeout_s:g} s."
    elif problem and exit_status and reports == []:
        problem += f" It ended with status {exit_status}, as when the code does not compile."
    wrote_none = reports == [] or (checks.from_output and not cases)
    witnessed = WitnessLog()
    if witnesses:
        witnessed, output = witnesses.read(b"".join(log or [])), witnesses.without_random_name(output)
        cases = [replace(case, message=witnesses.without_random_name(case.message)) for case in cases]
    return TestRun(cases, twins, problem, wrote_none, exit_status, output, changes, witnessed, seconds)


def run_command(sandbox: Sandbox, checks: Checks) -> tuple[str, int | None]:
    """The end of its output, and its exit status unless it timed out. Nothing that it started outlives it."""
    ran = sandbox.run(
        f"exec </dev/null 2>&1\n{checks.script}",
        timeout_s=checks.timeout_s,
        stretches=True,
        # Half of that is the head, and half the tail.
        max_output_bytes=2 * KEPT_OUTPUT_BYTES,
        kill_background=True,
    )
    # A project's own settings, such as pytest's --color=yes, win over NO_COLOR.
    printed = without_terminal_codes(ran.stdout[-KEPT_OUTPUT_BYTES:].decode(errors="replace"))
    return "\n".join([printed, *ran.notes]), None if ran.timed_out else ran.exit_code


def _read_files(sandbox: Sandbox, pattern: str) -> list[bytes] | None:
    """Those that are not blank. None if they are too large."""
    printed = sandbox.run(_PRINT_FILES.format(pattern), max_output_bytes=MOST_REPORT_BYTES * 4 // 3)
    if printed.timed_out:
        raise AttemptError("The sandbox did not hand over the test report in time.")
    if printed.omitted_bytes:
        return None
    return [content for content in map(base64.b64decode, printed.stdout.split()) if content.strip()]


def _cases(reports: list[bytes] | None, checks: Checks) -> tuple[list[Case], str | None]:
    if reports is None:
        return [], f"The report is larger than {MOST_REPORT_BYTES // 2**20} MiB."
    if not (reports or checks.from_output):
        return [], f"The command wrote no report to {checks.report_pattern}."
    try:
        return read_output(b"".join(reports)) if checks.from_output else read_reports(reports), None
    except UnreadableReportError as error:
        return [], str(error)
