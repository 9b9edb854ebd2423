import os
import shutil

import pytest
from filelock import FileLock

from tests.support.runners import PROJECTS


@pytest.fixture(scope="session")
def task_of(tmp_path_factory):
    """Each runner's task is checked once, for all workers. Tests only read it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def task(runner):
        folder = shared / f"task-of-{runner}"
        with FileLock(f"{folder}.lock"):
            if not (folder / "fix/expected.json").exists():
                shutil.rmtree(folder, ignore_errors=True)
                PROJECTS[runner].task(folder)
        return folder / "fix"

    return task
