"""Where state lives."""

import os
from dataclasses import dataclass
from pathlib import Path

from agentlab_pipeline.core.errors import BadInputError


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def from_environment(cls) -> "Home":
        root = Path(os.environ.get("AGENTLAB_HOME") or ".agentlab").expanduser().resolve()
        # `Path.is_file` would raise for a name that is too long, which has its own message.
        if os.path.isfile(root):  # noqa: PTH113
            raise BadInputError(f"AGENTLAB_HOME must be a folder, and {root} is a file.")
        return cls(root)

    @property
    def blobs(self) -> Path:
        return self.root / "blobs"

    @property
    def grids(self) -> Path:
        return self.root / "grids"

    @property
    def trials(self) -> Path:
        return self.root / "trials"

    @property
    def environments(self) -> Path:
        return self.root / "environments"

    @property
    def damaged(self) -> Path:
        return self.root / "damaged"

    @property
    def staging(self) -> Path:
        """On the same file system as the rest, so that a rename moves things into place."""
        return self.root / "staging"

    @property
    def warehouse(self) -> Path:
        return self.root / "agentlab.duckdb"

    @property
    def dagster(self) -> Path:
        return self.root / "dagster"

    @property
    def team_dagster(self) -> Path:
        return self.root / "dagster-team"

    @property
    def ledger(self) -> Path:
        return self.root / "ledger.sqlite"

    @property
    def ledger_mark(self) -> Path:
        """Holds the ledger's identity, once the ledger is in Postgres."""
        return self.root / "ledger.postgres"
