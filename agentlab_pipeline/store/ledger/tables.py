"""Creates the ledger's tables, brings those of an earlier release up to date, and copies them."""

import uuid

from sqlalchemy import Connection, func, insert, inspect, select

from agentlab_pipeline.store.ledger.schema import head, launches, metadata
from agentlab_pipeline.store.records import FORMAT, NewerFormatError

_ROWS_AT_ONCE = 5000


def create_tables(connection: Connection) -> None:
    metadata.create_all(connection)
    if (found := connection.scalar(select(head.c.format)) or FORMAT) > FORMAT:
        raise NewerFormatError("The ledger", found)
    # Release 0.1 lacks this column.
    if all(column["name"] != "backfill" for column in inspect(connection).get_columns(launches.name)):
        connection.exec_driver_sql(f"ALTER TABLE {launches.name} ADD COLUMN backfill TEXT")


def identity_of(connection: Connection) -> str | None:
    """None for a database that holds no ledger yet."""
    identity: str | None = connection.scalar(select(head.c.identity))
    return identity


def open_tables(connection: Connection) -> str:
    """Creates whatever is missing, and returns the ledger's identity."""
    create_tables(connection)
    if (identity := identity_of(connection)) is None:
        identity = uuid.uuid4().hex
        connection.execute(insert(head).values(format=FORMAT, identity=identity, revision=0))
    return identity


def copy_tables(source: Connection, empty: Connection) -> None:
    for table in metadata.sorted_tables:
        streamed = source.execute(select(table), execution_options={"yield_per": _ROWS_AT_ONCE})
        for rows in streamed.mappings().partitions():
            empty.execute(insert(table), [dict(row) for row in rows])
        if "id" in table.c and empty.dialect.name == "postgresql":
            empty.execute(select(func.setval(f"{table.name}_id_seq", func.max(table.c.id))))
