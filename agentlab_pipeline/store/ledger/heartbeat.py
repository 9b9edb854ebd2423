"""Shows other machines that this process lives."""

import logging
import threading
import time

from sqlalchemy import Connection, delete, insert, update
from sqlalchemy.exc import SQLAlchemyError

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.store.ledger.database import Database
from agentlab_pipeline.store.ledger.holder import LEASE_S, this_process
from agentlab_pipeline.store.ledger.schema import workers

log = logging.getLogger(__name__)

HEARTBEAT_S = 10.0


def sign_in(database: Database) -> str:
    """This process's name in the ledger. From now on, a thread keeps its lease alive."""
    holder = this_process()
    with database.exclusive() as connection:
        connection.execute(delete(workers).where(workers.c.seen_at < time.time() - 10 * LEASE_S))
        _renew(connection, holder)
    threading.Thread(target=_beat, args=(database, holder), name="ledger-heartbeat", daemon=True).start()
    return holder


def _beat(database: Database, holder: str) -> None:
    while True:
        time.sleep(HEARTBEAT_S)
        try:
            with database.writing() as connection:
                _renew(connection, holder)
        except SetupError:
            # The ledger is gone, which the process's own work will say.
            return
        except SQLAlchemyError as error:
            log.warning("The ledger missed a heartbeat: %s", error)


def _renew(connection: Connection, holder: str) -> None:
    if not connection.execute(update(workers).filter_by(holder=holder).values(seen_at=time.time())).rowcount:
        connection.execute(insert(workers).values(holder=holder, seen_at=time.time()))
