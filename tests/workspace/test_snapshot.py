"""What an agent leaves in its workspace can neither hang a snapshot nor make it read the host."""

import os
import subprocess
import tempfile
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.workspace.diff import diff_trees
from agentlab_pipeline.workspace.sandbox import Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder, scratch_root, sweep
from agentlab_pipeline.workspace.snapshot import read_snapshot, snapshot

LITTER = """
echo kept > game.js; mkdir -p src node_modules/x; echo kept > src/run.sh; chmod 4755 src/run.sh
mkfifo pipe.js; ln -s /dev/zero device.js; ln -s loop.js loop.js; ln -s .. src/up
ln -s {host}/secret.js file.js; ln -s {host} folder; ln -s ../.. src/out; ln -s /workspace/game.js src/whole.js
truncate -s 3G huge.js; touch $'bad\\xff.js' $'new\\nline.js'
python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("socket.js")'
python3 -c 'import os
for _ in range(1200): os.mkdir("d"); os.chdir("d")'
"""


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def folder_of(files):
    folder = Path(tempfile.mkdtemp(dir=Path.cwd()))
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def test_only_regular_files_are_copied_and_the_rest_is_named(tmp_path):
    host = folder_of({"secret.js": "of the host"})
    with scratch_folder() as workspace:
        with Sandbox(workspace) as sandbox:
            assert sandbox.run(LITTER.format(host=host)).output == ""
        result = snapshot(workspace, tmp_path / "copy")
    assert not workspace.exists() and contents(host) == {"secret.js": b"of the host"}
    assert contents(tmp_path / "copy") == {"game.js": b"kept\n", "src/run.sh": b"kept\n"}
    assert (tmp_path / "copy/src/run.sh").stat().st_mode & 0o7777 == 0o755
    assert result.links == {"loop.js": "loop.js", "src/up": "..", "src/whole.js": "../game.js"}
    assert result.left_out == {
        **dict.fromkeys(["device.js", "file.js", "folder", "src/out"], "a link that leads out of the workspace"),
        **dict.fromkeys(["pipe.js", "socket.js"], "not a regular file"),
        **dict.fromkeys([r"bad\udcff.js", r"new\nline.js"], "its name is too long or is not printable text"),
        "huge.js": f"larger than {20 * 2**20} bytes",
        "node_modules": "installed, cached or version-control files",
        "/".join("d" * 32): "nested more than 32 deep",
    }


def test_a_workspace_that_the_agent_locked_is_still_copied_and_removed(tmp_path):
    with scratch_folder() as workspace:
        with Sandbox(workspace) as sandbox:
            assert sandbox.run("echo kept > game.js; mkdir shut; touch shut/file; chmod 0 shut .").ok
        snapshot(workspace, tmp_path)
    assert (tmp_path / "game.js").read_text() == "kept\n" and not workspace.exists()


def limited(source, destination, tracked=None, **limits):
    with patch.multiple("agentlab_pipeline.workspace.snapshot", **limits):
        return snapshot(source, destination, tracked=tracked)


def test_a_limit_costs_the_deepest_files_and_a_flood_spares_its_siblings(tmp_path):
    source = folder_of({"top": "1234", "a/deep": "1234"})
    assert list(limited(source, tmp_path / "small", MOST_TOTAL_BYTES=6).left_out) == ["a/deep"]
    assert set(contents(tmp_path / "small")) == {"top"}
    source = folder_of({f"flood/{number}": "" for number in range(100)} | {"src/game.js": ""})
    limited(source, tmp_path / "few", MOST_ENTRIES=20)
    assert "src/game.js" in contents(tmp_path / "few") and len(contents(tmp_path / "few")) == 20


@pytest.mark.parametrize("flood", ["{}.log", "src/{}.o", "dist/{}.js", "src/new/out/{}.js", "{0}/{0}.tmp"])
@pytest.mark.parametrize("limits", [{"MOST_TOTAL_BYTES": 200}, {"MOST_ENTRIES": 30}], ids=["size", "count"])
def test_output_never_crowds_out_source(tmp_path, flood, limits):
    tracked = {"src/old.js": "x" * 500, "src/venv/kept.js": "x"}
    source = tracked | {"src/old.js": "y" * 520, "src/beside.js": "y" * 40, "src/new/very/deep/new.js": "y" * 40}
    folder = folder_of(source | {flood.format(number): "0" * 9 for number in range(100)})
    taken = limited(folder, tmp_path, {path: File(text.encode()) for path, text in tracked.items()}, **limits)
    assert taken.left_out and not taken.deleted
    assert {path: contents(tmp_path).get(path) for path in source} == {p: text.encode() for p, text in source.items()}


def test_a_file_that_is_left_out_is_not_deleted(tmp_path):
    folder = folder_of({"large": "x" * 100, "now/a/folder": ""})
    taken = limited(folder, tmp_path, dict.fromkeys(["large", "gone/file", "now/a"], File(b"x")), MOST_FILE_BYTES=9)
    assert (taken.deleted, list(taken.left_out)) == (("gone/file", "now/a"), ["large"])


def test_a_folder_that_is_not_there_is_bad_input(tmp_path):
    with pytest.raises(BadInputError, match="Cannot read the folder"):
        snapshot(tmp_path / "absent", tmp_path / "copy")


FILES = st.dictionaries(
    st.sampled_from(["a", "b", "src/a b.js", 'q"uote', "é.txt", ".gitignore", "-x"]),
    st.lists(st.sampled_from(["*\n", "one\n", "diff --git a/a b/a\n", "two\r\n", "end"]), max_size=4).map("".join),
)


@settings(max_examples=15)
@given(before=FILES, after=FILES)
def test_git_applies_the_diff(before, after):
    old, new = folder_of(before), folder_of(after)
    patch = diff_trees(read_snapshot(old), read_snapshot(new)).encode()
    subprocess.run(["git", "apply", "--allow-empty", "--whitespace=nowarn"], input=patch, cwd=old, check=True)
    assert contents(old) == contents(new)


def test_a_large_change_is_named_and_not_shown():
    patch = diff_trees({}, read_snapshot(folder_of({"large.js": "line\n" * 100_000, "small.js": "shown\n"})))
    assert "b/large.js\n# This change is too large" in patch and "+shown" in patch and len(patch) < 1000


def test_a_sweep_leaves_the_folders_that_are_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTLAB_SCRATCH", str(tmp_path))
    with scratch_folder() as folder:
        (scratch_root() / "abandoned").mkdir()
        sweep(scratch_root())
        assert list(scratch_root().iterdir()) == [folder.parent]
        assert folder.parent.stat().st_mode & 0o077 == 0 and folder.stat().st_uid == os.geteuid()


def test_scratch_folders_never_lie_in_a_project(monkeypatch):
    monkeypatch.setenv("AGENTLAB_SCRATCH", str(folder_of({"package.json": "{}"}) / "below"))
    with pytest.raises(SetupError, match="lies in a checkout or Node project"):
        scratch_root()
