import gc
import os
import re
from collections import defaultdict

import pytest
from hypothesis import settings

from agentlab_pipeline.core.startup import start_quickly

start_quickly()
pytest_plugins = ["tests.support.images"]

settings.register_profile("quick", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("quick")

OUTSIDE_WORLD = re.compile(
    r"(ANTHROPIC|OPENAI|OPENROUTER|ZAI|CLAUDE|SONAR|AGENTLAB|DAGSTER)_.*|.*_(API_KEY|BASE_URL)|(HTTPS?|ALL)_PROXY",
    re.IGNORECASE,
)
for name in [name for name in os.environ if OUTSIDE_WORLD.fullmatch(name)]:
    del os.environ[name]
os.environ.update(DAGSTER_DISABLE_TELEMETRY="1", DO_NOT_TRACK="1", NEXT_TELEMETRY_DISABLED="1")
# The workers fill the cores, and idle BLAS threads spin.
os.environ.update(OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    cases = defaultdict(list)
    for item in items:
        if (sample := item.get_closest_marker("sample")) and not item.get_closest_marker("thorough"):
            cases[item.function, *sample.args].append(item)
    for (_, count), all_cases in cases.items():
        kept = {all_cases[len(all_cases) * number // count] for number in range(count)}
        for item in set(all_cases) - kept:
            item.add_marker("thorough")
    # A long test that starts last leaves the other workers idle.
    items.sort(key=lambda item: item.get_closest_marker("long") is None)
    # The modules and the tests live to the end, so no collection needs to search them.
    gc.freeze()


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """Each test has its own state, and a working folder with no `.env` or grids of the developer's."""
    folder = tmp_path_factory.mktemp("cwd")
    monkeypatch.chdir(folder)
    monkeypatch.setenv("AGENTLAB_HOME", str(folder / ".agentlab"))
    return folder / ".agentlab"
