"""One attempt's folder: what the agent did, which never changes, and the scores added since."""

import json
import shutil
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from agentlab_pipeline.core.blobs import Blobs, File, bytes_in, changed_from, get_tree
from agentlab_pipeline.core.score import Dimension, Score
from agentlab_pipeline.core.transcript import Event
from agentlab_pipeline.store.atomic import new_folder, write_file
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.records import (
    CHANGES_FORMAT,
    FORMAT,
    Attempt,
    NewerFormatError,
    ScorerCrash,
    Scoring,
    StoredScore,
)
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.snapshot import read_snapshot

_EVENT: TypeAdapter[Event] = TypeAdapter(Event)
# An attempt that would repeat more of its baseline than this stores only its changes.
MOST_REPEATED_BYTES = 1_000_000
_BLOCK_BYTES = 4096


def _room_for(files: Mapping[str, File]) -> int:
    return bytes_in(files) + len(files) * _BLOCK_BYTES


@dataclass(frozen=True)
class AttemptFolder:
    home: Home
    path: Path

    @property
    def record(self) -> Path:
        return self.path / "attempt.json"

    @property
    def files(self) -> Path:
        """The final files, unless the attempt has `changes`."""
        return self.path / "files"

    @property
    def changes(self) -> Path:
        """The final files that differ from the attempt's baseline."""
        return self.path / "changes"

    @property
    def layer(self) -> Path:
        """Of a Harbor task: all that the agent changed in the image."""
        return self.path / "layer.tar.gz"

    @property
    def diff(self) -> Path:
        return self.path / "diff.patch"

    @property
    def prompt(self) -> Path:
        return self.path / "prompt.md"

    @property
    def transcript(self) -> Path:
        return self.path / "transcript.jsonl"

    def score_record(self, dimension: Dimension, version: str) -> Path:
        return self.path / "scores" / dimension / version / "score.json"

    def evidence(self, dimension: Dimension, version: str) -> Path:
        return self.score_record(dimension, version).with_name("evidence")

    def scoring_records(self) -> list[Path]:
        return list(self.path.glob("scores/composite/*.json"))

    def crash_records(self) -> list[Path]:
        return list(self.path.glob("scores/crashes/*.json"))

    def write(
        self,
        attempt: Attempt,
        transcript: Sequence[Event],
        files: Mapping[str, File],
        diff: str,
        baseline: Mapping[str, File] | None = None,
        layer: Path | None = None,
    ) -> None:
        """`baseline` is the tree that the attempt names, which must be in the home's blobs."""
        changed = changed_from(baseline or {}, files)
        only_changes = _room_for(files) - _room_for(changed) > MOST_REPEATED_BYTES
        if baseline and only_changes:
            not_kept = sorted((baseline.keys() - files.keys()).difference(attempt.deleted or ()))
            attempt = attempt.model_copy(update={"format": CHANGES_FORMAT, "not_kept": tuple(not_kept)})
        with new_folder(self.home, self.path) as draft_path:
            draft = AttemptFolder(self.home, draft_path)
            draft.record.write_bytes(attempt.to_bytes())
            draft.prompt.write_text(attempt.cell.brief.prompt, encoding="utf-8")
            lines = [{"format": FORMAT}, *(event.model_dump() for event in transcript)]
            draft.transcript.write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="ascii")
            draft.diff.write_text(diff, encoding="utf-8", errors="replace")
            write_tree(changed if only_changes else files, draft.changes if only_changes else draft.files)
            if layer:
                shutil.copyfile(layer, draft.layer)

    def stored_files(self) -> dict[str, File]:
        """What the folder itself holds of the final files."""
        return read_snapshot(self.changes if self.changes.is_dir() else self.files)

    def result(self, attempt: Attempt, blobs: Blobs) -> dict[str, File]:
        """All the final files."""
        if attempt.format < CHANGES_FORMAT:
            return self.stored_files()
        return Patch(self.stored_files(), [*(attempt.deleted or ()), *attempt.not_kept]).over(
            get_tree(blobs, attempt.baseline)
        )

    def read_transcript(self) -> list[Event]:
        header, *events = map(json.loads, self.transcript.read_bytes().splitlines())
        if header["format"] > FORMAT:
            raise NewerFormatError(self.transcript, header["format"])
        return [_EVENT.validate_python(event) for event in events]

    def add_score(self, dimension: Dimension, version: str, score: Callable[[Path], Score]) -> Score:
        """`score` gets a folder for its evidence. If it raises, nothing is stored."""
        record = self.score_record(dimension, version)
        with new_folder(self.home, record.parent) as draft:
            (draft / "evidence").mkdir()
            result = score(draft / "evidence")
            (draft / record.name).write_bytes(
                StoredScore(dimension=dimension, version=version, result=result).to_bytes()
            )
        return result

    def add_scoring(self, scoring: Scoring) -> None:
        write_file(self.path / "scores" / "composite" / f"{scoring.number}.json", scoring.to_bytes())

    def add_crash(self, crash: ScorerCrash) -> None:
        write_file(self.path / "scores" / "crashes" / f"{crash.dimension}-{uuid.uuid4().hex}.json", crash.to_bytes())
