from contextlib import ExitStack

import pytest

from agentlab_pipeline.workspace.sandbox import Provisions, Root, Sandbox, SandboxLimits
from agentlab_pipeline.workspace.scratch import scratch_folder


def pytest_generate_tests(metafunc):
    if getattr(metafunc.module, "ALSO_IN_AN_IMAGE", False):
        host_only = metafunc.definition.get_closest_marker("host_only")
        metafunc.parametrize("place", ["host"] if host_only else ["host", "image"])


@pytest.fixture
def place():
    return "host"


@pytest.fixture
def open_sandbox(place, request):
    """Opens a sandbox on a new workspace that holds `files`."""
    given = {"provisions": Provisions(root=Root(request.getfixturevalue("debian_image")))} if place == "image" else {}
    with ExitStack() as stack:

        def start(files=None, limits=None, **options):
            workspace = stack.enter_context(scratch_folder())
            for name, text in (files or {}).items():
                (workspace / name).parent.mkdir(parents=True, exist_ok=True)
                (workspace / name).write_text(text)
            return stack.enter_context(Sandbox(workspace, limits=SandboxLimits(**limits or {}), **given | options))

        yield start


@pytest.fixture
def sandbox(open_sandbox):
    return open_sandbox()
