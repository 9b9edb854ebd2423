"""The `checks` of a task file: hidden tests that run by any command that writes JUnit XML, or prints its results."""

import shlex
from typing import Annotated, Self

from pathspec import GitIgnoreSpec
from pydantic import AfterValidator, Field, model_validator

from agentlab_pipeline.core.form import Form, MistakeError, Several, quoted

CHECKS_ENV = {"JUNIT_XML": "/tmp/junit.xml", "CI": "true"}
MOST_REPORT_BYTES = 50 * 2**20
# With no pipe, which a process in the background would hold open.
_KEEPS_OUTPUT = '(\n{}\n) >>"$JUNIT_XML" 2>&1\nstatus=$?; cat "$JUNIT_XML"; exit $status'


def _valid(pattern: str) -> str:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except ValueError:
        raise MistakeError(f"{quoted(pattern)} is not a pattern as in .gitignore") from None
    return pattern


PathPattern = Annotated[str, AfterValidator(_valid)]


class Checks(Form):
    """How the hidden tests run. Bare text is the command."""

    command: Annotated[str, Field(pattern=r"\S")]
    """A shell command that runs the tests and writes a report to `$JUNIT_XML`."""
    arguments: Several[str] = ()
    """What the command gets as `"$@"`, such as the test files to run."""
    report: str | None = None
    """A shell pattern for the reports, where the command cannot be told to write `$JUNIT_XML`."""
    from_output: bool = False
    """Read the results in what the command prints: TAP, `cargo test`, Minitest's `-v` or RSpec's JSON."""
    timeout_s: Annotated[float, Field(gt=0, le=7200)] = 300
    """On an idle machine. It stretches on a busy one."""
    black_box: bool = False
    """Run the tests in a sandbox of their own, from which `in-workspace COMMAND` runs the agent's code."""
    ports: Several[Annotated[int, Field(ge=1024, le=65535)]] = ()
    """The ports on which black-box tests reach the agent's code."""
    protected: Several[PathPattern] = ()
    """Further paths at which the agent's changes are undone, written as in .gitignore."""
    editable: Several[PathPattern] = ()
    """If given, the only paths at which the agent's changes count. An exact path lifts a file's protection."""
    ignore: Several[str] = ()
    """Tests that do not count, by name. `*` stands for any text."""

    @property
    def report_pattern(self) -> str:
        return self.report or "$JUNIT_XML"

    @property
    def script(self) -> str:
        """The command, with its arguments."""
        command = _KEEPS_OUTPUT.format(self.command) if self.from_output else self.command
        return f"set -- {shlex.join(self.arguments)}\n{command}" if self.arguments else command

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return {"command": typed} if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _ports_need_a_black_box(self) -> Self:
        if self.ports and not self.black_box:
            raise MistakeError("`ports` needs `black_box: true`; other tests share the sandbox and its ports", "ports")
        return self

    @model_validator(mode="after")
    def _one_report(self) -> Self:
        if self.from_output and self.report:
            raise MistakeError("the results are either in a `report` or in the output", "from_output")
        return self
