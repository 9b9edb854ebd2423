"""Makes a project's usual test command into `checks`, whose results can be read."""

import re
from typing import NamedTuple


class _Runner(NamedTuple):
    call: str
    # Put after the call, unless the command has what `present` matches.
    options: str = ""
    present: str = ""
    report: str | None = None


_RUNNERS = (
    _Runner(r"cargo(?: \+\S+)? test", "--no-fail-fast", "--no-fail-fast"),
    _Runner("prove", "-v", r" -[a-z]*v| --verbose"),
    _Runner("rspec", "--format json", r"(?:-f|--format)[ =]?j"),
    _Runner("rake", "TESTOPTS=-v", "TESTOPTS"),
    _Runner("busted", "--output=TAP", "TAP"),
    _Runner("bats", "--tap", "--tap"),
    _Runner("phpunit", '--log-junit "$JUNIT_XML"'),
    _Runner("ctest", '--output-junit "$JUNIT_XML"'),
    _Runner("pytest", '--continue-on-collection-errors --junitxml="$JUNIT_XML"'),
    _Runner("mvnw?", "-Dmaven.test.failure.ignore", "failure.ignore", "**/target/surefire-reports/TEST-*.xml"),
    _Runner("gradlew?", "--continue", "--continue", "**/build/test-results/**/TEST-*.xml"),
)
_GO = re.compile(r"\bgo test\b(?P<rest>(?: +[^\s;&|]+)*)")


def checks_for(command: str, report: str | None) -> dict[str, object]:
    if report or "JUNIT_XML" in command:
        return {"command": command} | ({"report": report} if report else {})
    if _GO.search(command):
        return {"command": _GO.sub(r'go test -json\g<rest> >> "$JUNIT_XML"', command)}
    for runner in _RUNNERS:
        # The last call, since an earlier one may only build.
        calls = list(re.finditer(rf"(?<![^\s;&|(/]){runner.call}(?![^\s;)])", command))
        if calls:
            if not (runner.present and re.search(runner.present, command)):
                command = f"{command[: calls[-1].end()]} {runner.options}{command[calls[-1].end() :]}"
            if runner.report or "JUNIT_XML" in command:
                return checks_for(command, runner.report)
    return {"command": command, "from_output": True}
