"""Reads the results that a runner prints: TAP, Rust's test harness, Minitest's verbose lines and RSpec's JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from textwrap import shorten

from agentlab_pipeline.core.terminal_codes import without_terminal_codes
from agentlab_pipeline.scoring.checkers.hidden_tests.report import Case, Status, UnreadableReportError, case_of

KNOWN_OUTPUT = "TAP (as of `prove -v`), `cargo test` without `--quiet`, Minitest's `-v`, or RSpec's `--format json`"
RUST_UNIT_TESTS = "unittests "
_TAP_PLAN = re.compile(r"(?m)^(?:1\.\.\d+|TAP version \d+)\b")
_TAP_FILE = re.compile(r"(?:\[[\d:]+\] )?(\S+) \.{2,} *(?:ok.*|skipped.*)?")
_TAP_TEST = re.compile(r"(not )?ok\b *(\d*) *(?:- *)?(.*?)(?:(?<!\\)# *(skip|todo).*)?", re.IGNORECASE)
_RUST_PROGRAM = re.compile(r" *(?:Running (?:(\S.*) \()?(?:\S*/)?([\w-]+)-[0-9a-f]{16}\)?|(Doc-tests) \S+)")
_RUST_TEST = re.compile(r"test (\S+)(?: - should panic)? \.\.\. (.*)")
_RUST_OUTPUT = re.compile(r"(?ms)^---- (\S+) stdout ----\n(.*?)(?=^(?:---- |failures:|note: run with))")
_RUST_STATUS: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
# What a test prints comes between its name and its result.
_MINITEST_NAME, _MINITEST_RESULT = re.compile(r"(\S[^#]*)#(test_.*?) = "), re.compile(r"\d+\.\d\d s = ([.FES])$")
_MINITEST_FAILURE = re.compile(r"(?ms)^(?:\s*\d+\) )?(?:Failure|Error):\n([^\n]*?)(?: \[[^\n]*\])?:\n(.*?)\n\n")
_MINITEST_STATUS: dict[str, Status] = {".": "passed", "F": "failed", "E": "failed", "S": "skipped"}
_RSPEC = re.compile(r'\{"version":"[\w.]+",')
_RSPEC_STATUS: dict[str, Status] = {"passed": "passed", "failed": "failed", "pending": "skipped"}
# Ruby names an example without a title after its assertion, which may show an address.
_ADDRESS = re.compile(r"\b0x[0-9a-f]{6,}")


def read_output(output: bytes) -> list[Case]:
    text = without_terminal_codes(output.decode(errors="replace")).replace("\r\n", "\n")
    if cases := [*_tap(text), *_rust(text), *_minitest(text), *_rspec(text)]:
        return cases
    raise UnreadableReportError("The output has no results of tests.")


def _tap(text: str) -> Iterator[Case]:
    """A subtest counts through its parent. A test without a title goes by its number."""
    lines, file, count = text.split("\n") if _TAP_PLAN.search(text) else [], "", 0
    for number, line in enumerate(lines):
        if header := _TAP_FILE.fullmatch(line):
            file, count = header[1], 0
        # `prove` ends each file with a bare "ok".
        elif (test := _TAP_TEST.fullmatch(line)) and (test[2] or not file) and line.startswith(("ok", "not ok")):
            count += 1
            status: Status = "skipped" if test[4] else "failed" if test[1] else "passed"
            notes = re.match(r"(?:[#\s].*\n?)*", "\n".join(lines[number + 1 : number + 12]) * (status == "failed"))
            yield case_of(file, test[3].strip() or f"test {test[2] or count}", status, notes[0] if notes else "")


def _rust(text: str) -> Iterator[Case]:
    """Without doctests, which are named by their line, and which another solution need not have."""
    messages, program, started = dict(_RUST_OUTPUT.findall(text)), "", ""
    for line in text.split("\n") if "\nrunning " in f"\n{text}" else ():
        if header := _RUST_PROGRAM.fullmatch(line):
            program, started = "" if header[3] else f"{header[1] or ''} ({header[2]})", ""
            continue
        if test := _RUST_TEST.fullmatch(line):
            started, line = test.groups()
        if started and program and (status := _RUST_STATUS.get(line.partition(",")[0])):
            yield case_of(program, started, status, messages.get(started, ""))
            started = ""


def _minitest(text: str) -> Iterator[Case]:
    messages, started = dict(_MINITEST_FAILURE.findall(text)), None
    for line in text.split("\n") if "# Running" in text else ():
        started = _MINITEST_NAME.match(line) or started
        if started and (result := _MINITEST_RESULT.search(line)):
            # A spec's number changes when one is put before it.
            title = re.sub(r"^test_\d{4}_", "", started[2])
            yield case_of(started[1], title, _MINITEST_STATUS[result[1]], messages.get("#".join(started.groups()), ""))
            started = None


def _rspec(text: str) -> Iterator[Case]:
    for start in _RSPEC.finditer(text):
        with suppress(ValueError, TypeError, LookupError, AttributeError, RecursionError):
            report = json.JSONDecoder().raw_decode(text, start.start())[0]
            if not report["examples"]:
                raise UnreadableReportError(shorten(" ".join(["RSpec ran nothing.", *report["messages"]]), 400))
            for one in report["examples"]:
                title, message = _ADDRESS.sub("0x", one["full_description"]), one.get("exception", {}).get("message")
                yield case_of(one["file_path"].removeprefix("./"), title, _RSPEC_STATUS[one["status"]], message or "")
