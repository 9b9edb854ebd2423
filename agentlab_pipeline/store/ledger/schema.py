"""The ledger's tables. Money is in whole nanodollars, so that sums are exact."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

from agentlab_pipeline.core.usage import Usage

metadata = MetaData()

# One row. Raising its revision is the ledger's lock, so revisions are in the order of their commits.
head = Table(
    "agentlab_head",
    metadata,
    Column("format", Integer, primary_key=True, autoincrement=False),
    Column("identity", Text, nullable=False),
    Column("revision", BigInteger, nullable=False),
)

allowances = Table(
    "agentlab_allowances",
    metadata,
    Column("account", Text, primary_key=True),
    Column("nanos", BigInteger, nullable=False),
)

attempts = Table(
    "agentlab_attempts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("cell_id", Text, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("repeat", Integer, nullable=False),
    Column("attempt", Integer, nullable=False),
    Column("account", Text, nullable=False),
    Column("provider", Text, nullable=False),
    Column("synthetic", Boolean, nullable=False),
    # running, finished, error or lapsed
    Column("state", Text, nullable=False, index=True),
    Column("reserved_nanos", BigInteger, nullable=False),
    # Its settled calls at their cost, and the others at their worst case.
    Column("charged_nanos", BigInteger, nullable=False),
    # The id of the worker that runs it.
    Column("holder", Text, nullable=False),
    Column("started_at", Double, nullable=False),
    Column("ended_at", Double),
    UniqueConstraint("cell_id", "epoch", "repeat", "attempt"),
    Index("agentlab_attempts_by_account", "account", "synthetic", "charged_nanos"),
)
KEY_COLUMNS = attempts.c["cell_id", "epoch", "repeat", "attempt"]

calls = Table(
    "agentlab_calls",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("attempt_id", ForeignKey(attempts.c.id), nullable=False, index=True),
    Column("sent_at", Double, nullable=False),
    Column("cost_nanos", BigInteger, nullable=False),
    Column("settled", Boolean, nullable=False),
    *(Column(name, BigInteger) for name in Usage.model_fields),
    Column("served_model", Text),
    Column("upstream", Text),
)

# Tells the warehouse which cells to load again. A null cell means that a grid or an allowance changed.
changes = Table(
    "agentlab_changes",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("revision", BigInteger, nullable=False, index=True),
    Column("cell_id", Text),
)

halts = Table(
    "agentlab_halts",
    metadata,
    Column("endpoint", Text, primary_key=True),
    Column("reason", Text, nullable=False),
    Column("halted_at", Double, nullable=False),
)

# The processes that hold attempts, launches or Dagster runs, each with its last heartbeat.
workers = Table(
    "agentlab_workers",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("seen_at", Double, nullable=False),
)

# The cells that the sensors retry until they have all their repeats.
launches = Table(
    "agentlab_launches",
    metadata,
    Column("cell_id", Text, primary_key=True),
    # Empty for any grid that has the cell.
    Column("grid", Text, primary_key=True),
    # top_up, rerun or search
    Column("reason", Text, primary_key=True),
    # A worker's id. While that process lives, the sensors leave the cell to it.
    Column("holder", Text),
    Column("launched_at", Double, nullable=False),
    # How many runs the sensors have started for it.
    Column("rounds", Integer, nullable=False),
    # When to look at it next. Null once it is complete or given up.
    Column("due_at", Double, index=True),
    # Dagster's backfill, whose cancelling ends it.
    Column("backfill", Text),
)

# What each provider's model list last said.
models = Table(
    "agentlab_models",
    metadata,
    Column("model", Text, primary_key=True),
    Column("status", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("checked_at", Double, nullable=False),
    Column("identity", JSON, nullable=False),
    # When the identity was first seen to differ from the one before, and how.
    Column("changed_at", Double),
    Column("change", Text),
)
