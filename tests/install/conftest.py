import os
import re
from datetime import UTC, datetime

import pytest

from agentlab_pipeline.tasks.install import Install
from agentlab_pipeline.workspace.install.build import build_environment
from agentlab_pipeline.workspace.install.store import Store
from tests.support.registry import Registry, installed_tools, tree


@pytest.fixture
def only_our_settings(monkeypatch, tmp_path, request):
    installed_tools(thorough=bool(request.node.get_closest_marker("thorough")))
    for name in [name for name in os.environ if re.match(r"(?i)(uv|pip|npm_config)_|no_proxy", name)]:
        monkeypatch.delenv(name)
    for name in ("PIP_CONFIG_FILE", "UV_CONFIG_FILE", "npm_config_userconfig"):
        monkeypatch.setenv(name, os.devnull)
    downloads = Store.downloads
    # Not among the developer's own.
    monkeypatch.setattr(Store, "downloads", lambda *given: _moved(downloads(*given), tmp_path / "downloads"))


def _moved(folder, parent):
    folder.rmdir()
    (parent / folder.name).mkdir(parents=True, exist_ok=True)
    return parent / folder.name


@pytest.fixture
def registry(monkeypatch, only_our_settings):
    with Registry() as registry:
        for name, value in registry.variables().items():
            monkeypatch.setenv(name, value)
        yield registry


@pytest.fixture
def build(tmp_path, registry):
    def build(files, on="2024-06-01", store="store", tests=None, **settings):
        tests = [path for path in files if "test" in path] if tests is None else tests
        as_of = datetime.fromisoformat(on).replace(tzinfo=UTC)
        return build_environment(tree(files), tests, Install(as_of=as_of, **settings), tmp_path / store)

    return build
