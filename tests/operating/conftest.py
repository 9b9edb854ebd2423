import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.operating.processes import free_port
from tests.operating.team import new_team_settings
from tests.support.cheap import SOLVES, eventually
from tests.support.mock_provider import MockProvider


@pytest.fixture
def mock():
    with MockProvider(SOLVES) as mock:
        yield mock


@pytest.fixture(scope="session")
def servers():
    """Debian's PostgreSQL and Redis, on loopback ports of their own."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    # Postgres refuses to run as root.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "cwd": "/"}
    postgres_port, redis_port = free_port(), free_port()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        if user:
            shutil.chown(folder, "nobody")
        init = [programs / "initdb", "-D", folder, "-U", "lab", "-A", "trust", "-E", "UTF8", "--no-sync", "--no-locale"]
        subprocess.run(init, check=True, **user, **quiet)
        postgres = [programs / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", str(postgres_port), "-k", "", "-F"]
        redis = ["redis-server", "--bind", "127.0.0.1", "--port", str(redis_port), "--save", ""]
        for command in (postgres, redis):
            server = stack.enter_context(subprocess.Popen(command, **user, **quiet))
            stack.callback(server.send_signal, 2)
        ready = [programs / "pg_isready", "-h", "127.0.0.1", "-p", str(postgres_port), "-U", "lab", "-d", "postgres"]
        eventually(lambda: subprocess.run(ready, **quiet).returncode == 0)
        yield f"postgresql://lab@127.0.0.1:{postgres_port}", f"redis://127.0.0.1:{redis_port}"


@pytest.fixture
def team_settings(servers):
    return new_team_settings(*servers)
