"""What an environment held, for stored cells whose ids have only its name.

Release 0.1 stored such cells, and no digest. Their trials are paid for, so they stand for the content that is first
seen under that name, and for no other.
"""

from contextlib import suppress
from functools import cached_property
from pathlib import Path

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.records import Stored


class NamedEnvironment(Stored):
    task_source: str
    name: str
    content: str


class NamedEnvironments:
    def __init__(self, home: Home) -> None:
        self._folder = home.environments

    def content_of(self, cell: Cell, seen: str) -> str:
        """Takes the cell as it was stored, so that all the cells of one task get one answer, wherever it is now."""
        first = NamedEnvironment(task_source=cell.task_source, name=cell.brief.environment or "", content=seen)
        path = self._folder / f"{digest_of(canonical_json([first.task_source, first.name]))[:32]}.json"
        if path.exists():
            return _read(path).content
        # A home that is only readable can be planned against, and can run nothing.
        with suppress(OSError):
            write_file(path, first.to_bytes())
        return seen

    def names_of(self, content: str) -> list[str]:
        return [known.name for known in self._all if known.content == content]

    @cached_property
    def _all(self) -> list[NamedEnvironment]:
        return [_read(path) for path in sorted(self._folder.glob("*.json"))]


def _read(path: Path) -> NamedEnvironment:
    try:
        return NamedEnvironment.load(path)
    except ValueError:
        raise AgentLabError(
            f"{path} is damaged. Delete it, and its cells will stand for their environment as it is now."
        ) from None
