"""A folder of Harbor's tasks, through the commands."""

import signal
import subprocess
from pathlib import Path

import pytest
import yaml

from agentlab_pipeline.store.lab import open_lab
from tests.support.cheap import eventually, here, here_json, rows
from tests.support.command import AGENTLAB
from tests.support.harbor import CHECK, SOLVE, harbor_task, rewarding
from tests.support.images import BASE, SMALL_BASE
from tests.support.mock_provider import Say, by_turn, call
from tests.support.processes import is_running, unique_sleep

pytestmark = pytest.mark.usefixtures("can_build", "own_proofs")
DOCKERFILE = f"FROM {BASE}\nWORKDIR /root\nCOPY project .\n"
SKILL = "---\nname: answering\ndescription: Where answers go.\n---\nIn /etc/app.\n"


def test_run_builds_scores_and_rescores_a_folder_of_tasks(mock):
    files = {
        "environment/Dockerfile": DOCKERFILE,
        "environment/project/notes.txt": "to do\n",
        "environment/project/.claude/skills/answering/SKILL.md": SKILL,
    }
    task = harbor_task("suite/answer", files=files)
    as_given = {path: path.read_bytes() for path in Path("suite").rglob("*") if path.is_file()}
    mock.script = by_turn(call("bash", command=f"ls .claude/skills; cat AGENTS.md; {SOLVE}"), Say("Done."))
    guidance = {"skill": {}, "file": {"remove": [".claude/skills"], "files": {"AGENTS.md": "hint.md"}}}
    Path("hint.md").write_text("Be brief.\n")
    axes = {"agent": ["noop", "reference", "builtin"], "model": ["m"], "guidance": guidance}
    grid = {"task": "./suite", "repeats": 1, "axes": axes, "models": {"m": mock.model(id="m")}}
    grid["exclude"] = [{"when": {"agent": ["noop", "reference"], "guidance": "file"}, "reason": "it reads none"}]
    Path("grid.yaml").write_text(yaml.safe_dump(grid))

    assert "first builds the images" in here("plan", "grid.yaml").output
    printed = here("run", "grid.yaml", "--max-spend", 50).output
    assert "Less protected: in 4 of 4 trials" in " ".join(printed.split())
    scores = (
        "SELECT agent, min(functional), max(functional) FROM trials JOIN cells USING (cell_id) GROUP BY 1 ORDER BY 1"
    )
    assert rows(scores) == [("builtin", 1, 1), ("noop", 0, 0), ("reference", 1, 1)]
    assert rows("SELECT DISTINCT sonar, structural, code_quality, composite FROM trials") == [(None,) * 4]
    assert as_given == {path: path.read_bytes() for path in Path("suite").rglob("*") if path.is_file()}

    with_skill, with_file = sorted(
        (one for one in mock.requests if one.turn == 1), key=lambda one: "brief" in str(one.body)
    )
    assert "Where answers go." in str(with_skill.body) and "answering" in with_skill.tool_results[0]
    assert "answering" not in str(with_file.body) and "Be brief." in with_file.tool_results[0]
    [(folder,)] = rows(
        "SELECT folder FROM trials JOIN grid_cells USING (cell_id) WHERE value = 'file' AND cost_usd > 0"
    )
    folder = open_lab().home.root / folder
    diff = (folder / "diff.patch").read_text()
    assert [line.split()[2] for line in diff.splitlines() if line.startswith("diff")] == [
        "a/notes.txt",
        "a/(container)/etc/app/answer",
        "a/(container)/etc/issue",
    ]
    assert "-to do\n+done\n" in diff and (folder / "files/notes.txt").read_text() == "done\n"

    # Other tests, and another image: the stored trials are judged in their own, and nothing is paid for again.
    calls = len(mock.requests)
    assert here_json("run", "grid.yaml")["ran"] == 0
    (task / "environment/project/notes.txt").write_text("changed\n")
    halved = f"grep -qx changed notes.txt && r=1; {CHECK} && r=0.5; echo ${{r:-0}} > /logs/verifier/reward.txt"
    (task / "tests/test.sh").write_text(halved)
    here("rescore")
    assert [most for *_, most in rows(scores)] == [0.5, 0, 0.5] and len(mock.requests) == calls
    # No trial is solved now, and the rewards still tell the agents apart.
    assert rows("SELECT DISTINCT metric FROM cell_results") == [("functional",)]


def test_a_backup_can_be_rescored_on_a_machine_that_lacks_the_image(monkeypatch, tmp_path, caplog):
    files = {
        "environment/Dockerfile": f"FROM {SMALL_BASE}\nRUN mkdir -p /etc && head -c 16 /dev/urandom > /etc/issue\n"
    }
    task = harbor_task(files=files)
    Path("grid.yaml").write_text("name: answer\ntask: ./answer\nagent: reference\nrepeats: 1\n")
    here("run", "grid.yaml")
    assert len(here_json("backup", "small.tar.gz", "--no-images")["images_left_out"]) == 1
    assert "and 1 image" in here("backup", "lab.tar.gz").output
    monkeypatch.setenv("AGENTLAB_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("AGENTLAB_IMAGES", str(tmp_path / "images"))
    here("restore", "small.tar.gz")
    assert "an image that this machine lacks: 1" in caplog.text
    assert "lacks 1 image" in here("backup", "again.tar.gz").stderr
    here("restore", "lab.tar.gz")
    (task / "tests/test.sh").write_text(rewarding(CHECK).replace("echo 1", "echo 0.5"))
    assert "0 trials to do, and 1 stored result to score" in here("run", "grid.yaml").output
    assert rows("SELECT functional FROM trials") == [(0.5,)]
    assert here_json("analyze", "answer")["grid"] == "answer"


def test_ctrl_c_ends_a_build_that_run_began():
    sleep = unique_sleep()
    harbor_task(files={"environment/Dockerfile": f"FROM {SMALL_BASE}\nRUN {sleep}\n"})
    Path("grid.yaml").write_text("task: ./answer\nagent: noop\n")
    with subprocess.Popen([AGENTLAB, "run", "grid.yaml"], preexec_fn=hear_ctrl_c) as run:
        try:
            eventually(lambda: is_running(sleep))
            run.send_signal(signal.SIGINT)
            assert run.wait(120) == 130 and not is_running(sleep)
        finally:
            run.kill()


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@pytest.mark.parametrize(
    ("agents", "said"),
    [
        ("[noop, reference]", "The pick is agent=reference"),
        pytest.param("noop\naxes: {linter: [on, off]}", "No configuration is recommended", marks=pytest.mark.thorough),
    ],
)
def test_a_search_goes_by_partial_rewards(debian_image, agents, said):
    harbor_task(tests=rewarding(CHECK).replace("echo 1", "echo 0.75"))
    Path("grid.yaml").write_text(f"task: ./answer\ndesign: search\nrepeats: 2\nagent: {agents}\n")
    assert here_json("run", "grid.yaml", "--max-spend", 1)["search"]["findings"][0]["sentence"].startswith(said)
