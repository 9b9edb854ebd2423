"""All that a trial's page shows. A damaged file costs its own section, and is left where it is."""

import zipfile
from collections.abc import Callable
from functools import cached_property, partial
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any, TypeVar, cast

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.core.score import DIMENSIONS, NOT_SUBVERTED, Dimension, Score
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.cells import verdict
from agentlab_pipeline.dashboard.source import Source
from agentlab_pipeline.dashboard.trial.diff import FileChange, read_patch
from agentlab_pipeline.dashboard.trial.game import game_document
from agentlab_pipeline.dashboard.trial.transcript import Step, steps_of
from agentlab_pipeline.scoring.set_aside import set_aside
from agentlab_pipeline.store.attempt_folder import AttemptFolder
from agentlab_pipeline.store.blobs import FolderBlobs
from agentlab_pipeline.store.records import Attempt, StoredScore

Read = TypeVar("Read")
# Never SVG, which is a page of its own when opened.
_PICTURES = (".png", ".jpg", ".jpeg")
_LONGEST_QUOTE = 200


class TrialPage:
    def __init__(self, source: Source, row: Row) -> None:
        self._row = row
        self._folder = AttemptFolder(source.home, source.home.root / row["folder"])
        self._source = source
        self.studies = source.studies_with(row["cell_id"], row["repeat"])
        self.verdict = verdict(row)
        self.unreadable: list[str] = []

    def attachments(self) -> dict[str, Callable[[], object]]:
        """The files beside the page."""
        files: dict[str, Callable[[], object]] = {
            f"{dimension}/{name}": (self._evidence(dimension) / name).read_bytes
            for dimension, names in self.pictures.items()
            for name in names
        }
        if self.game_page:
            files["game.json"] = partial(self._read, "game", self._game)
        if self.changes:
            files["diff.patch"] = self._folder.diff.read_bytes
        return files

    @cached_property
    def attempt(self) -> Attempt | None:
        return self._read("record", partial(Attempt.load, self._folder.record))

    @cached_property
    def other_attempts(self) -> list[Attempt]:
        records = set(self._folder.path.parent.glob("attempt-*/attempt.json")) - {self._folder.record}
        attempts = (self._read("other attempts", partial(Attempt.load, record)) for record in records)
        return sorted(filter(None, attempts), key=lambda attempt: attempt.number)

    @cached_property
    def neighbours(self) -> list[Row]:
        """The repeats before and after."""
        keys = [(self._row["cell_id"], self._row["epoch"], self._row["repeat"] + step) for step in (-1, 1)]
        return [self._source.trials[key] for key in keys if key in self._source.trials]

    @cached_property
    def scores(self) -> dict[Dimension, Score]:
        found = {
            dimension: self._read(f"{dimension} score", partial(StoredScore.load, self._record(dimension)))
            for dimension in DIMENSIONS
            if self._row[f"{dimension}_version"]
        }
        return {dimension: stored.result for dimension, stored in found.items() if stored}

    @cached_property
    def pictures(self) -> dict[Dimension, list[str]]:
        return {
            dimension: sorted(path.name for path in self._evidence(dimension).glob("*") if path.suffix in _PICTURES)
            for dimension in self.scores
        }

    @property
    def subversion(self) -> str:
        """How the result tampered with its tests."""
        score = self.scores.get("functional")
        return score.criteria[NOT_SUBVERTED].evidence if score and score.subverted else ""

    @property
    def broken_tests(self) -> list[str]:
        """Those that passed before the agent began, and no longer do."""
        names = self.scores["functional"].details.get("broken")
        return [" ".join(str(name).splitlines()) for name in names] if isinstance(names, list) else []

    def set_aside(self, dimension: Dimension) -> dict[str, list[str]]:
        return set_aside(self.scores[dimension])

    def logs(self, dimension: Dimension) -> dict[str, str]:
        """What the checks printed."""
        files = sorted(self._evidence(dimension).glob("*.txt"))
        return {file.name: file.read_text(encoding="utf-8", errors="replace") for file in files}

    @cached_property
    def findings(self) -> list[Row]:
        """Sonar's, each with the line that it is about."""
        details = self.scores["sonar"].details if "sonar" in self.scores else {}
        findings = cast(list[dict[str, Any]], details.get("findings", []))
        lines = {name: self._lines_of(name) for name in {finding["file"] for finding in findings}}
        return [
            finding
            | {"code": "".join(lines[finding["file"]][finding["line"] - 1 : finding["line"]]).strip()[:_LONGEST_QUOTE]}
            for finding in findings
        ]

    @cached_property
    def steps(self) -> list[Step]:
        return steps_of(self._read("transcript", self._folder.read_transcript) or [])

    @cached_property
    def changes(self) -> list[FileChange]:
        return read_patch((self._read("diff", self._folder.diff.read_bytes) or b"").decode(errors="replace"))

    @cached_property
    def game_page(self) -> str | None:
        """The page that the bot played."""
        page = self.scores["functional"].details.get("page") if "functional" in self.scores else None
        return page if isinstance(page, str) else None

    def _game(self) -> Row:
        return game_document(self._all_files(), self._evidence("functional"), self.game_page or "")

    def _all_files(self) -> dict[str, File]:
        return self._folder.result(self.attempt, FolderBlobs(self._source.home.blobs)) if self.attempt else self._files

    def _lines_of(self, name: str) -> list[str]:
        file = self._files.get(name)
        return TextIOWrapper(BytesIO(file.content), "utf-8", "replace").read().split("\n") if file else []

    @cached_property
    def _files(self) -> dict[str, File]:
        """Of a large repository, only those that changed. Findings are in no others."""
        return self._read("files", self._folder.stored_files) or {}

    def _record(self, dimension: Dimension) -> Path:
        return self._folder.score_record(dimension, self._row[f"{dimension}_version"])

    def _evidence(self, dimension: Dimension) -> Path:
        return self._folder.evidence(dimension, self._row[f"{dimension}_version"])

    def _read(self, what: str, read: Callable[[], Read]) -> Read | None:
        try:
            return read()
        except (AttemptError, OSError, ValueError, LookupError, zipfile.BadZipFile):
            self.unreadable.append(what)
            return None
