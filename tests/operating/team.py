"""Acts on the Postgres and Redis that the `servers` fixture started."""

import subprocess
from uuid import uuid4

import psycopg2


def new_team_settings(postgres, redis):
    """The variables of a team's set-up, with a new database and an empty queue."""
    name = f"lab_{uuid4().hex}"
    _ask(postgres, f"CREATE DATABASE {name}")
    subprocess.run(["redis-cli", "-u", redis, "flushall"], capture_output=True, check=True)
    return {"AGENTLAB_POSTGRES_URL": f"{postgres}/{name}", "AGENTLAB_REDIS_URL": redis}


def drop_connections(postgres, redis):
    """As a restart of both would."""
    _ask(postgres, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname LIKE 'lab_%'")
    subprocess.run(["redis-cli", "-u", redis, "client", "kill", "type", "normal"], capture_output=True, check=True)


def _ask(postgres, statement):
    connection = psycopg2.connect(f"{postgres}/postgres")
    connection.autocommit = True
    connection.cursor().execute(statement)
    connection.close()
