import pytest

from tests.support.command import agentlab, agentlab_json
from tests.support.grids import write
from tests.support.images import SMALL_BASE
from tests.support.tiny_task import tiny_task


@pytest.fixture
def task(can_build, tmp_path, monkeypatch):
    """Each build of its image gives another."""
    monkeypatch.setenv("AGENTLAB_IMAGES", str(tmp_path / "store"))
    folder = tiny_task(extra="image: Dockerfile")
    write(folder / "Dockerfile", f"FROM {SMALL_BASE}\nRUN head -c 16 /dev/urandom > /random\n")
    return folder


def test_check_task_builds_and_images_lists_and_removes(task, tmp_path):
    assert "Building the image of" in agentlab("check-task", task, "--repeats", 2).stderr
    assert "has another image" in agentlab("check-task", task, "--repeats", 2, "--rebuild").stderr
    new, old, base = agentlab_json("images")["images"]
    assert old["source"] == str(task / "Dockerfile") and base["source"].endswith(SMALL_BASE)
    assert base["size_bytes"] > 10**5
    agentlab("images", "--remove", old["digest"][:8], "--remove", base["digest"])
    listed = agentlab("images").stdout
    assert new["digest"][:12] in listed and old["digest"][:12] not in listed
    assert not list(tmp_path.glob("store/pulled/*"))


@pytest.mark.thorough
def test_an_image_that_trials_ran_in_is_removed_only_by_force(task, tmp_path):
    write(tmp_path / "grid.yaml", f"name: tiny\ntask: {task}\nrepeats: 1\naxes: {{agent: [reference]}}\n")
    assert "Building the image of" in agentlab("run", tmp_path / "grid.yaml").stderr
    built, base = agentlab_json("images")["images"]
    assert (built["cells"], base["cells"]) == (1, 0)
    assert "need it to be rescored" in agentlab("images", "--remove", built["digest"], expect=2).stderr
    assert agentlab_json("images", "--remove", built["digest"], "--force")["removed"] == [built["digest"]]
