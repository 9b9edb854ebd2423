"""The stored formats. Users' paid results depend on them: add fields with defaults, and rename nothing."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import ClassVar, NamedTuple, Self

from pydantic import Field

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.core.score import Dimension, Score
from agentlab_pipeline.core.transcript import Ending
from agentlab_pipeline.core.usage import Usage

FORMAT = 1
# Of an attempt whose folder has `changes/` in place of `files/`.
CHANGES_FORMAT = 2


class NewerFormatError(AgentLabError):
    def __init__(self, where: object, found: int) -> None:
        super().__init__(f"{where} has format {found}, written by a newer Agent Lab. Upgrade to open it.")


def now() -> datetime:
    return datetime.now(UTC)


class Stored(Record):
    newest_format: ClassVar[int] = FORMAT

    format: int = FORMAT

    @classmethod
    def load(cls, path: Path) -> Self:
        """Raises ValueError for a damaged file. A newer format is not damage, and must not be set aside."""
        document = json.loads(path.read_bytes())
        found = document.get("format") if isinstance(document, dict) else None
        if isinstance(found, int) and found > cls.newest_format:
            raise NewerFormatError(path, found)
        return cls.model_validate(document)

    def to_bytes(self) -> bytes:
        # Agents can produce lone surrogates, which only an ASCII escape can carry.
        return json.dumps(self.model_dump(mode="json"), indent=1).encode()


class TrialKey(NamedTuple):
    cell_id: str
    epoch: int
    repeat: int


class StoredCell(Stored):
    cell: Cell
    # Whether its brief names the starter's links. Release 0.1 left them out.
    links_known: bool = False


class Epoch(Stored):
    """Opens the second or a later epoch of a cell. The first has no record."""

    number: int
    reason: str
    # The tables show the earlier epoch until all of these are scored.
    repeats: tuple[int, ...]
    opened_at: datetime = Field(default_factory=now)


class Attempt(Stored):
    """One try at a trial. It has an ending if the agent has a result, and an error if not."""

    newest_format: ClassVar[int] = CHANGES_FORMAT

    cell: Cell
    epoch: int
    repeat: int
    number: int
    account: str
    agentlab_version: str
    started_at: datetime
    wall_s: float
    ending: Ending | None = None
    error: str | None = None
    usage: Usage = Usage()
    cost_usd: float = 0.0
    cold_cost_usd: float = 0.0
    # The worst case of the calls whose reply never came. The ledger counts it, and `cost_usd` does not.
    unsettled_usd: float = 0.0
    served_models: tuple[str, ...] = ()
    upstreams: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # The digest of the tree that the agent started from, after the task's set-up command.
    baseline: str
    # What the snapshot of the final files left out, and why.
    left_out: dict[str, str] = Field(default_factory=dict)
    # The links among the final files, with their targets. `files/` holds only regular ones.
    links: dict[str, str] = Field(default_factory=dict)
    # The baseline's files that are gone. None in an attempt that did not record them.
    deleted: tuple[str, ...] | None = None
    # In format 2, the baseline's other files that the result lacks: those left out, or now links.
    not_kept: tuple[str, ...] = ()

    @property
    def trial(self) -> TrialKey:
        return TrialKey(self.cell.id, self.epoch, self.repeat)


class StoredScore(Stored):
    dimension: Dimension
    version: str
    result: Score
    scored_at: datetime = Field(default_factory=now)


class ScorerCrash(Stored):
    dimension: Dimension
    version: str
    error: str
    crashed_at: datetime = Field(default_factory=now)


class Scoring(Stored):
    """A full set of scores, and their composite. An attempt's last scoring is the one that counts."""

    number: int
    versions: dict[Dimension, str]
    composite: float | None
    scored_at: datetime = Field(default_factory=now)
