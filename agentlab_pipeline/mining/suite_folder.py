"""The folder that `mine` writes: tasks, their shared settings, and a log of what it has judged."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock, Timeout
from jinja2 import StrictUndefined, Template
from pydantic import ValidationError

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import AgentLabError, BadInputError
from agentlab_pipeline.core.form import Form, fold
from agentlab_pipeline.core.yaml_file import read_yaml
from agentlab_pipeline.mining.records import Outcome
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.tasks.task import TASK_FILE

SHARED_FILE = "suite.yaml"
SUMMARY_FILE = "summary.md"
LOG_FILE = "mined.jsonl"
# A Dockerfile and its context. A grid passes over a name with a dot.
KEPT_IMAGE = ".image"
# Not for version control.
_WORK = ".mining"
_DRAFT = ".draft-"
_TEMPLATES = Path(__file__).parent / "template"


class _Shared(Form):
    """The part of the shared file that `mine` reads. Each task reads the rest."""

    mine: MineSettings = MineSettings()
    starter: dict[str, str] = {}

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return (
            {key: value for key, value in typed.items() if fold(key) in cls.model_fields}
            if isinstance(typed, dict)
            else typed
        )


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", data, "|" if "\n" in data else None)


_Dumper.add_representer(str, _Dumper.represent_str)


class SuiteFolder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.shared_file, self.summary_file, self.work = (
            self.root / name for name in (SHARED_FILE, SUMMARY_FILE, _WORK)
        )
        self._log = self.root / LOG_FILE

    @contextmanager
    def opened(self) -> Iterator[None]:
        is_ours = any(path.exists() for path in (self.work, self._log, self.shared_file))
        if not is_ours and (taken := [name for name in (SUMMARY_FILE, ".gitignore") if (self.root / name).exists()]):
            raise BadInputError(f"{self.root} has a {taken[0]} of its own. Give --out a new folder.")
        try:
            self.work.mkdir(parents=True, exist_ok=True)
            with FileLock(self.work / "lock", blocking=False):
                self._clear_drafts()
                yield
        except Timeout:
            raise AgentLabError(f"Another `agentlab mine` is writing to {self.root}.") from None
        except (NotADirectoryError, FileExistsError, PermissionError) as error:
            raise BadInputError(f"Cannot write {error.filename}: {error.strerror}.") from None

    def write_once(self, name: str, /, **values: object) -> bool:
        """From its template, unless the file is there: the user may have edited it."""
        if is_new := not os.path.lexists(self.root / name):
            source = (_TEMPLATES / f"{name.lstrip('.')}.jinja").read_text()
            text = Template(source, undefined=StrictUndefined, keep_trailing_newline=True).render(values)
            write_file(self.root / name, text.encode())
        return is_new

    def settings(self, repository: Path) -> tuple[MineSettings, str]:
        """Also a digest of all that the shared file and the kept Dockerfile say."""
        document = read_yaml(self.shared_file)
        shared = document.validate(_Shared)
        named = {fold(key): value for key, value in shared.starter.items()}.get("git", "")
        if (self.root / Path(named).expanduser()).resolve() != repository:
            raise document.error(
                f"this suite is of the repository {named or 'that `starter.git` should name'}, and not of {repository}."
                " Give --out a new folder, or if the repository has moved, correct its path here",
                "starter",
            )
        return shared.mine, digest_of(canonical_json(document.data) + self.kept_dockerfile())[:12]

    def kept_dockerfile(self) -> bytes:
        """Empty if there is none."""
        file = self.root / KEPT_IMAGE / "Dockerfile"
        return file.read_bytes() if file.is_file() else b""

    def outcomes(self) -> dict[str, Outcome]:
        """The last of each commit."""
        found = {}
        lines = self._log.read_bytes().splitlines() if self._log.exists() else []
        for number, line in enumerate(lines, 1):
            try:
                outcome = Outcome.model_validate_json(line)
            except ValidationError as invalid:
                # A line that a kill has cut short only means that its commit is judged again.
                if any(error["loc"] == ("format",) for error in invalid.errors()):
                    raise BadInputError(f"{self._log}:{number} was written by a newer Agent Lab.") from None
                continue
            found[outcome.commit] = outcome
        return found

    def add(self, outcome: Outcome) -> None:
        """A task's draft is moved into place after it is logged, and a later run finishes that if it must."""
        with self._log.open("ab+") as log:
            log.seek(max(0, log.tell() - 1))
            start = b"" if log.read(1) in (b"", b"\n") else b"\n"
            log.write(start + f'{outcome.model_dump_json(exclude_defaults=True)[:-1]},"format":1}}\n'.encode())
        if outcome.task and self.draft(outcome.task.name).exists():
            self.draft(outcome.task.name).rename(self.root / outcome.task.name)

    def has_task(self, name: str) -> bool:
        return (self.root / name / TASK_FILE).is_file()

    def draft(self, name: str) -> Path:
        """Beside the tasks, so that its relative paths hold. A grid passes over a name with a dot."""
        return self.root / f"{_DRAFT}{name}"

    def keep_output(self, commit: str, output: str) -> Path:
        write_file(path := self.work / f"{commit[:12]}.log", output.encode(errors="replace"), durable=False)
        return path

    def _clear_drafts(self) -> None:
        logged = {outcome.task.name for outcome in self.outcomes().values() if outcome.task}
        for draft in self.root.glob(f"{_DRAFT}*"):
            name = draft.name.removeprefix(_DRAFT)
            if name in logged and not os.path.lexists(self.root / name):
                draft.rename(self.root / name)
            else:
                shutil.rmtree(draft)


def task_file_text(keys: dict[str, Any]) -> str:
    return yaml.dump(keys, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=10_000)


def write_task_file(folder: Path, keys: dict[str, Any]) -> None:
    write_file(folder / TASK_FILE, task_file_text({key: value for key, value in keys.items() if value}).encode())


def unedited_keys(folder: Path) -> dict[str, Any] | None:
    """None if writing the task's file again would lose the user's comments or layout."""
    text = (folder / TASK_FILE).read_text(encoding="utf-8")
    keys = yaml.safe_load(text)
    return keys if task_file_text(keys) == text else None


def plain_name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:40].strip("-") or "task"
