"""Root's sandbox is built differently from anyone else's, so a suite that runs as root repeats these tests."""

import sys
from pathlib import Path

import pytest

from agentlab_pipeline.toolchain.offline_npm import offline_npm_cache
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import is_real_root
from tests.support.images import debian_files
from tests.support.ordinary_user import run_as_ordinary_user


@pytest.mark.skipif(not is_real_root(), reason="the whole suite is running as an ordinary user")
def test_the_sandbox_holds_for_an_ordinary_user_too():
    offline_npm_cache()
    debian_files()
    done = run_as_ordinary_user(
        [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", Path(__file__).parent]
    )
    assert done.returncode == 0, done.stdout[-8000:] + done.stderr
