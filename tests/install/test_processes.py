"""Builds in other processes: at once, killed, and as a user other than root."""

import os
import subprocess
import sys

import pytest

from agentlab_pipeline.core.shipped import SHIPPED
from tests.support.ordinary_user import run_as_ordinary_user
from tests.support.processes import eventually, is_running, unique_sleep

BUILD = """
import os, sys
from pathlib import Path
from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.tasks.install import Install
from agentlab_pipeline.workspace.install.build import build_environment

os.environ.update(UV_DEFAULT_INDEX=sys.argv[2], PIP_CONFIG_FILE=os.devnull, AGENTLAB_CACHE=sys.argv[1] + "-cache")
files = {"requirements.txt": File(b"dep"), "test_a.py": File(b"")}
print(build_environment(files, ["test_a.py"], Install(), Path(sys.argv[1]).resolve()).folder.name)
"""

pytestmark = pytest.mark.thorough


def test_a_killed_build_leaves_nothing_and_two_processes_build_once(registry, tmp_path):
    def start():
        command = [sys.executable, "-c", BUILD, tmp_path / "store", f"{registry.url}/simple"]
        return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

    def environments():
        return [path.name for path in (tmp_path / "store").iterdir() if not path.name.startswith(".")]

    sleep = unique_sleep()
    registry.wheel("pytest", "8.0")
    registry.sdist("dep", "1.0", f"import os\n\ndef build_wheel(*_, **__):\n    os.system({sleep!r})\n")
    with start() as first:
        eventually(lambda: is_running(sleep))
        first.kill()
    eventually(lambda: not is_running(sleep))
    assert environments() == []
    registry.wheel("dep", "1.0")
    for folder in (tmp_path / "store-cache").glob("downloads/*"):
        subprocess.run(["rm", "-r", folder], check=True)
    registry.requests.clear()
    names = [process.communicate()[0].strip() for process in [start(), start()]]
    assert names == 2 * environments()
    assert [path for path, _ in registry.requests].count("/simple/dep/") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="Every other test is an ordinary user's.")
def test_an_ordinary_user_can_build(registry):
    registry.wheel("pytest", "8.0")
    registry.wheel("dep", "1.0")
    done = run_as_ordinary_user(
        [
            sys.executable,
            "-c",
            f"import sys; sys.path.insert(0, {str(SHIPPED)!r})\n{BUILD}",
            "store",
            f"{registry.url}/simple",
        ]
    )
    assert len(done.stdout.strip()) == 16, done.stderr
