"""Reads what test runners report: JUnit XML in its dialects, and the events of `go test -json`."""

import codecs
import json
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from lxml import etree

from agentlab_pipeline.workspace.sandbox import WORKSPACE

Status = Literal["passed", "failed", "skipped"]
MOST_MESSAGE_CHARACTERS = 500
# Runners copy a program's output into the report, raw or as references. XML allows none of these.
_NOT_XML = re.compile(
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|&#0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45]|55(?:29[6-9]|[3-9]\d\d)|56\d{3}"
    rb"|57(?:[0-2]\d\d|3[0-3]\d|34[0-3]));|&#x0*(?:[0-8bcef]|1[0-9a-f]|d[89a-f][0-9a-f]{2}|fff[ef]);",
    re.IGNORECASE,
)
# These spoil a character. Any other error may mean that tests are missing.
_HARMLESS_ERRORS = ("ERR_INVALID_CHAR", "ERR_INVALID_ENCODING", "ERR_MISPLACED_CDATA_END")
_COLOUR = re.compile(r"(?:\x1b|#x1B|\\x1b|\\u001b|\ufffd)?\[\d{1,3}(?:;\d{1,3})*m")
_NOT_RUN = ("notrun", "disabled", "skipped")
_WORST_FIRST = ("failed", "skipped", "passed")
_GO_EVENTS = re.compile(rb'[^<]*?\{"(?:Time|Action|ImportPath)":|[^<]*?FAIL\t')
_GO_STATUS: dict[str, Status] = {"run": "failed", "fail": "failed", "pass": "passed", "skip": "skipped"}


@dataclass(frozen=True)
class Case:
    name: str
    status: Status
    message: str = ""
    # The two parts of the name, and the file, as far as the report gives them.
    title: str = ""
    classname: str = ""
    file: str = ""


class UnreadableReportError(Exception):
    """The message says why, for the user."""


def read_reports(documents: Iterable[bytes]) -> list[Case]:
    return [case for one in documents for case in (_go_cases if _GO_EVENTS.match(one) else _xml_cases)(one)]


def case_of(group: str, title: str, status: Status, message: str) -> Case:
    return Case(_joined(group, title), status, _message(message) * (status == "failed"), _plain(title), _plain(group))


def twins_among(cases: Iterable[Case]) -> list[str]:
    return sorted(name for name, count in Counter(case.name for case in cases).items() if count > 1)


def by_name(cases: Iterable[Case], twins: Collection[str]) -> dict[str, Case]:
    """Tests that share a name (`twins`) are told apart by their file, and then counted, passes first.

    Of any other two with one name the worse stands, so that a pass cannot be added over a failure.
    """
    named: dict[str, Case] = {}
    seen: Counter[str] = Counter()
    twins = set(twins)
    for case in sorted(cases, key=lambda case: -_WORST_FIRST.index(case.status)):
        name = case.name
        if name in twins:
            name = name if name.startswith(case.file) else f"{case.file}::{name}"
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
        named[name] = case
    return named


def _xml_cases(document: bytes) -> Iterator[Case]:
    pending = [(_parsed(document), "")]
    while pending:
        element, suite = pending.pop()
        if element.tag == "testcase":
            yield _case(element, suite)
            continue
        if element.tag == "testsuite":
            suite = _joined(suite, element.get("name", ""))[-1000:]
        pending += [(child, suite) for child in reversed(element)]


def _parsed(document: bytes) -> etree._Element:
    if not document.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        document = _NOT_XML.sub(b"", document).strip()
    parser = etree.XMLParser(recover=True, huge_tree=True, resolve_entities=False, remove_comments=True)
    root = None
    with suppress(etree.XMLSyntaxError):
        root = etree.fromstring(document, parser)
    errors = [
        error.message for error in parser.error_log.filter_from_fatals() if error.type_name not in _HARMLESS_ERRORS
    ]
    if errors or root is None:
        raise UnreadableReportError(f"The report is not XML: {errors[0].strip() if errors else 'it is empty'}.")
    return root


def _case(element: etree._Element, suite: str) -> Case:
    """Node calls every class `test`, and Jest repeats the test's name there. Their suites say more."""
    title, classname = element.get("name", ""), element.get("classname", "")
    name = _joined(suite if classname in ("", "test", title) else classname, title)
    file = element.get("file", "").removeprefix("file://").removeprefix(f"{WORKSPACE}/")
    return Case(name, *_outcome(element), _plain(title), _plain(classname), file)


def _outcome(element: etree._Element) -> tuple[Status, str]:
    for child in element:
        if child.tag in ("failure", "error"):
            return "failed", _message(child.get("message", ""), child.text or "")
    return "skipped" if element.find("skipped") is not None or element.get("status") in _NOT_RUN else "passed", ""


def _go_cases(document: bytes) -> Iterator[Case]:
    """A test that began and never ended has failed."""
    statuses: dict[tuple[str, str], Status] = {}
    printed: defaultdict[tuple[str, str], str] = defaultdict(str)
    for line in document.splitlines():
        with suppress(ValueError, TypeError, KeyError, RecursionError):
            event = json.loads(line)
            test = (str(event["Package"]), str(event["Test"]))
            if event["Action"] != "output":
                statuses[test] = _GO_STATUS[event["Action"]]
            elif len(printed[test]) < MOST_MESSAGE_CHARACTERS:
                printed[test] += event["Output"]
    for (package, title), status in statuses.items():
        message = _message(printed[package, title]) if status == "failed" else ""
        yield Case(_joined(package, title), status, message, _plain(title), package)


def _message(short: str, long: str = "") -> str:
    """Go's converters call every failure `Failed`."""
    text = long if long and short in ("", "Failed") else short
    text = re.sub(r"(?m)^\s*(?:=== [A-Z]+|--- FAIL:) .*", "", text[: 10 * MOST_MESSAGE_CHARACTERS])
    return _plain(_COLOUR.sub("", text))[:MOST_MESSAGE_CHARACTERS]


def _joined(*parts: str) -> str:
    return "::".join(_plain(part) for part in parts if part.strip())


def _plain(text: str) -> str:
    """Some versions of Node escape a quote twice."""
    return " ".join(text.replace("&quot;", '"').split())
