import subprocess
from pathlib import Path

import pytest

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.task import load_task
from tests.support.grids import own_task, planned, refusal, write


def starter_of(folder):
    return load_material(load_task(str(folder))).starter


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True).stdout.strip()


def test_a_shipped_name_wins_over_a_folder_unless_it_is_a_path():
    own_task("tetris")
    assert load_task("tetris").source == "tetris"
    assert load_task("./tetris").source == load_task("tetris/task.yaml").source == str(Path.cwd() / "tetris")
    assert "two different tasks are named 'tetris'" in refusal("task: [tetris, ./tetris]")


def test_setup_and_starter_reach_the_brief():
    own_task(extra="prompt: Fix it.\nsetup: make deps\nenvironment: web")
    write("fix/starter/run.sh", "true").chmod(0o755)
    write("fix/starter/node_modules/x.js", "")
    brief = planned("task: fix").cells[0].brief
    assert (brief.setup, brief.environment) == ("make deps", "web")
    assert starter_of("fix") == {"run.sh": File(b"true", True)}


def test_a_commit_gives_its_files_and_neither_later_work_nor_the_task():
    git("init", "-q")
    write("src/año.py", "bug\n\n")
    write("empty", "")
    write("fix/hidden/test_answer.py", "answer")
    git("add", ".")
    git("commit", "-qm", "before")
    own_task(extra=f"prompt: Fix it.\nstarter: {{git: .., commit: {git('rev-parse', 'HEAD')}}}")
    write("src/año.py", "fixed")
    git("commit", "-qam", "after")
    assert starter_of("fix") == {"empty": File(b"", False), "src/año.py": File(b"bug\n\n", False)}


def test_a_starter_cannot_link_to_the_answers():
    own_task()
    write("fix/reference/answer.js", "42")
    write("fix/starter/a.js", "1")
    Path("fix/starter/b.js").symlink_to("a.js")
    assert starter_of("fix")["b.js"].content == b"1"
    Path("fix/starter/c.js").symlink_to("../reference/answer.js")
    with pytest.raises(BadInputError, match=r"c\.js is a link"):
        starter_of("fix")


@pytest.mark.parametrize(
    ("extra", "line", "words"),
    [
        ("promt: Fix it.", 3, "Did you mean 'prompt'?"),
        ("prompt: x\nnot_applicable:\n  renderr: none", 5, "Did you mean 'renderer'?"),
        ("prompt: x\nstarter: gone", 4, "no such folder"),
        ("prompt: x\nstarter: .", 4, "holds the answers"),
        ("prompt: x\nstarter: {git: .}", 4, "with a `commit`"),
        ("prompt: x\nstarter: {git: .., commit: abcdef0}", 4, "git cannot read"),
        ("", 1, "has no prompt"),
    ],
)
def test_mistakes_in_a_task(extra, line, words):
    own_task(extra=extra)
    message = refusal("task: fix")
    assert f"task.yaml:{line}: " in message
    assert words in message
