"""Makes one change into a checked task, as a draft in the suite's folder."""

import shutil
import time
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.mining.checking import Check, Checked, Experience
from agentlab_pipeline.mining.history import Change
from agentlab_pipeline.mining.narrowing import runs_for
from agentlab_pipeline.mining.prompt.demands import Interface
from agentlab_pipeline.mining.prompt.messages import words_of
from agentlab_pipeline.mining.prompt.prompt import Prompt, fair_demands, write_prompt
from agentlab_pipeline.mining.prompt.writer import Writer
from agentlab_pipeline.mining.reasons import Reason, RejectedError
from agentlab_pipeline.mining.records import Lessons, Mined
from agentlab_pipeline.mining.selection import changed_code
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.mining.suite_folder import SHARED_FILE, SuiteFolder, write_task_file
from agentlab_pipeline.pipeline.checking.check_task import reference_work
from agentlab_pipeline.scoring.checkers.hidden_tests.fingerprint import fingerprint
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.tasks.expected import Expected, write_expected
from agentlab_pipeline.tasks.fix import Fix
from agentlab_pipeline.tasks.task import Task, load_task, read_task_file
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.covers.mounts import covers_of
from agentlab_pipeline.workspace.install.build import InstallError, ensure_environment
from agentlab_pipeline.workspace.task_image import ensure_task_image
from agentlab_pipeline.workspace.task_sandbox import checks_need_copies, task_provisions

# A task's tests may take this many times as long as they did, where that is more than the default.
_TIMEOUT_FACTOR = 4


@dataclass
class Candidate:
    name: str
    change: Change
    fix: Fix
    # The time that it took to find and read.
    reading_s: float = 0
    lessons: Lessons = field(default_factory=Lessons)

    def make_task(self, suite: SuiteFolder, settings: MineSettings, known: Experience, writer: Writer | None) -> Mined:
        """Raises `RejectedError`, and then leaves nothing behind."""
        try:
            return self._make(suite.draft(self.name), settings, known, writer)
        except BaseException:
            shutil.rmtree(suite.draft(self.name), ignore_errors=True)
            raise

    def _make(self, folder: Path, settings: MineSettings, known: Experience, writer: Writer | None) -> Mined:
        began = time.monotonic() - self.reading_s
        code = changed_code(self.fix)
        interface, words = Interface(self.fix, code), words_of(self.change, self.fix)
        demands = fair_demands(interface, words)
        if not writer:
            # This rejects before anything has run. A model is paid only for a task that has passed its check.
            _unless_thin(write_prompt(words, interface, demands), settings)
        keys = self._keys(folder)
        write_tree(self.fix.files, folder)
        write_task_file(folder, keys)

        building = time.monotonic()
        try:
            ensure_task_image(task := load_task(str(folder)))
            ensure_environment(task)
        except InstallError as error:
            raise RejectedError(Reason.NO_ENVIRONMENT, error.reason, error.output) from None
        began += time.monotonic() - building
        task = load_task(str(folder))
        checked = self._check(task, settings, known)

        demands = fair_demands(interface, words, checked.failures)
        describe = partial(writer.prompt_for, self.change) if writer else write_prompt
        prompt = _unless_thin(describe(words, interface, demands), settings)
        write_task_file(folder, keys | {"prompt": prompt.text, "checks": _own_checks(task, checked)})
        seal(folder, checked.expected)
        return Mined(
            name=self.name,
            thin=prompt.is_thin,
            writer=prompt.writer,
            files=len(code),
            lines=sum(self.change.lines.get(path, 0) for path in code),
            test_s=round(checked.test_s, 2),
            mining_s=round(time.monotonic() - began, 2),
        )

    def _keys(self, folder: Path) -> dict[str, Any]:
        keys: dict[str, Any] = {
            "name": self.name,
            "extends": f"../{SHARED_FILE}",
            "prompt": "To be written.",
            "starter": {"commit": self.change.parent},
            "deletes": self.fix.deletes,
        }
        write_task_file(folder, keys)
        shared = read_task_file(folder).data
        # A suite may bring its own environment instead.
        if isinstance(shared, dict) and "install" in shared and "as_of" not in shared["install"]:
            keys["install"] = {"as_of": self.change.date.isoformat()}
        return keys

    def _check(self, task: Task, settings: MineSettings, known: Experience) -> Checked:
        """Scoring asks whether the tests need the copies of the answer. That takes a run, so only a failure asks."""
        try:
            suite = Suite(task)
            suite.provisions = task_provisions(task, for_agent=True)
            try:
                checked = self._run_check(suite, settings, known)
                if not checked.ignore or not checks_need_copies(task, covers_of(task)):
                    return checked
            except RejectedError as rejection:
                if rejection.reason != Reason.REFERENCE_FAILS or not checks_need_copies(task, covers_of(task)):
                    raise
            return self._run_check(Suite(task), settings, known)
        except BadInputError as error:
            raise RejectedError(Reason.UNREADABLE, str(error)) from None
        except SetupError as error:
            raise RejectedError(Reason.NO_ENVIRONMENT, str(error).partition("\n")[0], str(error)) from None

    def _run_check(self, suite: Suite, settings: MineSettings, known: Experience) -> Checked:
        check = Check(suite, reference_work(suite), runs_for(suite.task), settings, known)
        try:
            return check.run()
        finally:
            self.lessons = check.lessons


def seal(folder: Path, expected: Expected) -> None:
    """Records the tests for the task as its files now have it."""
    task = load_task(str(folder))
    write_expected(task, expected.model_copy(update={"fingerprint": fingerprint(task)}))


def _unless_thin(prompt: Prompt, settings: MineSettings) -> Prompt:
    if prompt.is_thin and not settings.keep_thin:
        raise RejectedError(Reason.THIN)
    return prompt


def _own_checks(task: Task, checked: Checked) -> dict[str, Any]:
    assert task.checks
    timeout_s = round(_TIMEOUT_FACTOR * checked.test_s)
    keys = {
        "arguments": list(checked.arguments) if checked.arguments != task.checks.arguments else None,
        "timeout_s": timeout_s if timeout_s > task.checks.timeout_s else None,
        "ignore": checked.ignore,
    }
    return {key: value for key, value in keys.items() if value}
