"""Adds witnesses to a task's tests for one run, and reads their log.

A witness is code in a test file that logs which tests ran to their end. A probe calls an assertion with a false claim.
"""

import secrets
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.checkers.hidden_tests.guard import go, javascript, python
from agentlab_pipeline.scoring.checkers.hidden_tests.guard.instrumentation import Instrumentation
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.tasks.expected import GuardSettings
from agentlab_pipeline.tasks.project.imports import Imports, reachable
from agentlab_pipeline.tasks.project.syntax import MOST_SOURCE_BYTES, family_of


@dataclass
class WitnessLog:
    # The files that had witnesses.
    watched: set[str] = field(default_factory=set)
    # By place: how often a probed test began, how often any test ran to its end, and how often it threw.
    began: Counter[str] = field(default_factory=Counter)
    ended: Counter[str] = field(default_factory=Counter)
    threw: Counter[str] = field(default_factory=Counter)
    # By assertion: how often it refused a false claim, and how often it accepted them all.
    refuses: Counter[str] = field(default_factory=Counter)
    accepts: Counter[str] = field(default_factory=Counter)


class Witnesses:
    def __init__(self, suite: Suite, guard: GuardSettings) -> None:
        self._name = f"_{secrets.token_hex(6)}"
        # Tests clear /tmp more often than this.
        self.log = f"/dev/shm/{secrets.token_hex(8)}"
        self._suite, self._guarding = suite, guard
        self._to_fix: defaultdict[str, set[int]] = defaultdict(set)
        for path, _, line in (place.rpartition(":") for place in guard.probed):
            self._to_fix[path].add(int(line))
        self.files = self._instrumented()

    def read(self, log: bytes) -> WitnessLog:
        witnessed = WitnessLog(set(self.files))
        for line, count in Counter(log.decode(errors="replace").splitlines()).items():
            kind, _, what = line.partition(" ")
            if kind in ("began", "ended", "threw", "refuses", "accepts"):
                getattr(witnessed, kind)[what] = count
        return witnessed

    def without_random_name(self, text: str) -> str:
        """So that the same result gets the same evidence."""
        return text.replace(self._name, "_witness")

    def _instrumented(self) -> dict[str, File]:
        code, instrumented = self._suite.test_code, dict[str, bytes]()
        imports = Imports(code)
        helpers = {one for path in self._to_fix if path in code for one in imports.of(path, code[path].content)}
        only = code.keys() & self._guarding.only
        watched = only | reachable(only, lambda path: imports.of_file(path, code[path])) if only else code.keys()
        for number, (path, file) in enumerate(code.items()):
            if path not in watched or path in self._guarding.unguarded or len(file.content) > MOST_SOURCE_BYTES:
                continue
            declared, family = self._suite.index.declared[path], family_of(path)
            to_fix = None if path in self._guarding.unprobed else self._to_fix.get(path, set())
            # TypeScript's scripts share one scope.
            name = f"{self._name}_{number}" if family == "javascript" else self._name
            instrumentation = Instrumentation(path, file.content, declared, to_fix, name, self.log)
            is_test = bool(declared) or path in self._suite.collected
            if family == "javascript" and (is_test or path in helpers):
                instrumented |= javascript.instrument(instrumentation, is_test)
            elif family in ("python", "go"):
                instrumented |= (python if family == "python" else go).instrument(instrumentation)
        return {path: File(content, path in code and code[path].executable) for path, content in instrumented.items()}
