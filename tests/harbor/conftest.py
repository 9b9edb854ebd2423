import pytest

from agentlab_pipeline.scoring.checkers.harbor import proof
from tests.support.mock_provider import MockProvider


@pytest.fixture
def own_proofs(monkeypatch, image_folder):
    """A task that an earlier test run tried would not be tried again."""
    monkeypatch.setattr(proof, "cache_folder", lambda: image_folder / "cache")


@pytest.fixture
def mock():
    with MockProvider() as provider:
        yield provider
