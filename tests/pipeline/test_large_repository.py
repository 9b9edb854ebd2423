"""Trials on a repository that is too large to store with each of them."""

import json
import shutil
import time
from pathlib import Path

import pytest

from agentlab_pipeline.core.blobs import File, get_tree, put_tree
from agentlab_pipeline.core.errors import AttemptError, BadInputError
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.store.blobs import FolderBlobs
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.tasks import given_files
from agentlab_pipeline.tasks.given_files import given_from_folder
from agentlab_pipeline.tasks.trees import read_commit, tree_digest
from agentlab_pipeline.workspace.snapshot import read_snapshot
from tests.support.cheap import cheap_grid, here, here_json, rows
from tests.support.mock_provider import MockProvider, Say, by_turn, call
from tests.support.projects import commit, write_all
from tests.support.tiny_task import tiny_task

STARTER = {f"src/{n // 20}/{n}.txt": f"{n}\n" for n in range(400)} | {"question.txt": "?\n", ".gitignore": "*.log\n"}
# The checks fail unless they have a repository of their own, and nothing that the agent hid.
TASK = """
starter: {{git: ../repository, commit: "{}"}}
git_init: true
setup: date +%N > made.log
checks: test "$(git log --all --format=%s)" = "Initial commit" && test ! -e src/3/__pycache__ && sh checks.sh
"""
WORK = """
git status --porcelain; git log --all --format=%s; ls src/3/__pycache__ answer.txt 2>/dev/null; cat src/0/0.txt
echo 42 > answer.txt; echo edited > src/0/0.txt; rm src/0/1.txt src/0/2.txt; ln -s 0.txt src/0/2.txt
git add -A; git commit -qm Done; git checkout -q HEAD~ -- src/0/1.txt; rm src/0/1.txt; mkdir src/3/__pycache__
"""


def large_task():
    task = tiny_task(extra=TASK.format(commit("repository", STARTER)))
    shutil.rmtree(task / "starter")
    return task


def test_a_trial_stores_its_change_and_stays_whole_without_the_repository(monkeypatch):
    large_task()
    with MockProvider(by_turn(call("bash", command=WORK), Say("Done."))) as mock:
        here("run", cheap_grid(mock, repeats=2), "--max-spend", 9, "--jobs", 1)
    assert rows("SELECT works FROM trials") == [(True,), (True,)]
    lab = open_lab()
    trials = lab.trials.history(lab.trials.cell_ids()[0]).all_trials()
    for trial in trials:
        (seen,) = (event.output for event in trial.folder.read_transcript() if event.type == "tool_result")
        assert seen.strip() == "Initial commit\n0"
        assert set(read_snapshot(trial.folder.changes)) == {"answer.txt", "src/0/0.txt"}
        assert trial.attempt.format == 2 and not trial.folder.files.exists()
        assert list(trial.attempt.left_out) == ["src/3/__pycache__"]
        assert trial.folder.diff.read_text().count("diff --git") == 5

    shutil.rmtree("repository")
    here("backup", "backup.tar.gz")
    monkeypatch.setenv("AGENTLAB_HOME", str(Path("restored").resolve()))
    here("restore", "backup.tar.gz")
    ((folder,),) = rows("SELECT folder FROM trials WHERE repeat = 1")
    assert here_json("files", folder, "--out", "out")["files"] == len(STARTER) + 1
    found = {path: file.content.decode() for path, file in read_snapshot(Path("out")).items()}
    expected = STARTER | {"answer.txt": "42\n", "src/0/0.txt": "edited\n", "made.log": found["made.log"]}
    assert found == {path: text for path, text in expected.items() if path not in ("src/0/1.txt", "src/0/2.txt")}
    assert Path("out/src/0/2.txt").readlink() == Path("0.txt")
    for attempt, complaint in ((folder, "out is not empty"), ("out", "no attempt's folder")):
        with pytest.raises(BadInputError, match=complaint):
            here("files", attempt, "--out", "out")
    here("publish", "site")
    assert any("+edited" in patch.read_text() for patch in Path("site").rglob("diff.patch"))


def test_git_init_is_in_the_id_only_when_true():
    def id_with(extra):
        task = tiny_task(extra=extra)
        return plan_grid(write_all(".", {"grid.yaml": json.dumps({"task": str(task)})}) / "grid.yaml").cells[0].id

    assert id_with("") == id_with("git_init: false") != id_with("git_init: true")


def test_similar_trees_share_most_of_their_listing_and_damage_is_noticed(tmp_path):
    files = {f"src/{n}.txt": File(b"%d" % (n % 150 + 200), executable=n % 7 == 0) for n in range(3000)}
    digest = put_tree(FolderBlobs(tmp_path), files)
    before = set(tmp_path.glob("*/*"))
    edited = files | {"src/15.txt": File(b"edited")}
    assert put_tree(FolderBlobs(tmp_path), edited) == tree_digest(edited)
    added = set(tmp_path.glob("*/*")) - before
    assert sum(path.stat().st_size for path in added) < len(FolderBlobs(tmp_path).get(digest)) / 4
    assert get_tree(FolderBlobs(tmp_path), tree_digest(edited)) == edited
    for path in added:
        path.write_bytes(path.read_bytes()[:-1])
        with pytest.raises(AttemptError, match="missing or damaged"):
            get_tree(FolderBlobs(tmp_path), tree_digest(edited))
        put_tree(FolderBlobs(tmp_path), edited)
    assert get_tree(FolderBlobs(tmp_path), digest) == files


def test_neighbouring_commits_share_their_files_and_a_branch_is_read_anew(tmp_path):
    first = read_commit(tmp_path, commit(tmp_path, {"same": "same\n", "edited": "1\n"}))
    assert read_commit(tmp_path, "HEAD") == first
    commit(tmp_path, {"edited": "2\n"})
    second = read_commit(tmp_path, "HEAD")
    assert second["same"] is first["same"] and second["edited"] == File(b"2\n")


def test_a_starter_folder_is_read_again_once_a_file_or_a_links_target_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(given_files, "SETTLED_AFTER_S", 0.02)
    write_all(tmp_path, {"a": "1", ".venv/b": "1", "link": Path(".venv/b")})
    for name, text in (("a", "2"), (".venv/b", "3")):
        time.sleep(0.03)
        assert given_from_folder(tmp_path) is given_from_folder(tmp_path)
        (tmp_path / name).write_text(text)
    assert given_from_folder(tmp_path).files == {"a": File(b"2"), "link": File(b"3")}
