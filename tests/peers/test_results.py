import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from agentlab_pipeline.analysis.logs.inspect_ai import ZipFile
from agentlab_pipeline.core.errors import BadInputError
from tests.support.cheap import here, here_json

STORED = Path(__file__).with_name("results")
PEERS = os.environ.get("PEERS_PYTHON")
needs_peers = pytest.mark.skipif(not PEERS, reason="needs PEERS_PYTHON, a Python with Harbor and Inspect AI")


def board(*arguments):
    return here_json("analyze", *arguments)["suite"]["leaderboard"]


def scores(rows, *axes):
    return {" ".join(row["axes"][axis] for axis in axes): row["score"] for row in rows}


def said(*arguments):
    return " ".join(here("analyze", *arguments).stdout.split())


def edited(pattern, change, to="jobs"):
    """A copy of Harbor's jobs, in which `change` has edited the matching trials."""
    shutil.copytree(STORED / "harbor", to)
    for path in Path(to).glob(f"{pattern}/result.json"):
        change(result := json.loads(path.read_text()))
        path.write_text(json.dumps(result))
    return to


def inspect_log(name, change):
    (stored,) = (STORED / "inspect").glob("*.json")
    change(log := json.loads(stored.read_text()))
    Path(name).write_text(json.dumps(log))
    return name


@pytest.mark.parametrize("fresh", [False, pytest.param(True, marks=needs_peers)])
def test_the_means_are_those_of_the_tools_themselves(fresh):
    folder = Path("fresh") if fresh else STORED
    if fresh:
        subprocess.run([PEERS, "-I", Path(__file__).with_name("write_results.py"), folder], check=True)
    means = json.loads((folder / "means.json").read_text())
    assert scores(board(folder / "inspect"), "model", "reasoning_effort") == pytest.approx(means["inspect"])
    # The job of outages changes nothing.
    assert scores(board(folder / "harbor"), "agent", "reasoning_effort") == pytest.approx(means["harbor"])


def test_an_unknown_cost_is_not_zero():
    free = edited("terminus-2/*", lambda result: result["agent_result"].update(cost_usd=0))
    for jobs in (STORED / "harbor", free):
        assert {row["axes"]["agent"]: row["cost"] for row in board(jobs)} == {"codex": 0.5, "terminus-2": None}
    # 1,000 tokens at $1 a million, 500 at $0.10 and 100 at $10.
    costs = {row["axes"]["model"]: row["cost"] for row in board(STORED / "inspect")}
    assert costs == {"mockllm/priced": pytest.approx(0.00205), "mockllm/other": None}
    assert {row["cost"] for row in board(STORED / "inspect", "--cost", "input_tokens")} == {1500}


def test_older_harbor_files_are_judged_by_the_exceptions_names():
    def without_policy(result):
        del result["reward_valid"]
        (result["exception_info"] or {}).pop("policy", None)

    old = edited("*/*", without_policy)
    assert board(old) == board(STORED / "harbor")
    assert "2 trials (ApiOverloadedError: 1 and EnvironmentStartTimeoutError: 1)" in said(old)


def test_any_way_of_naming_the_files_gives_one_answer():
    jobs = STORED / "harbor"
    assert board(jobs / "codex" / "result.json", jobs / "terminus-2", jobs / "codex") == board(jobs)
    assert board(*sorted((STORED / "inspect").iterdir()), STORED / "inspect") == board(STORED / "inspect")


def test_what_an_agent_left_in_its_folder_is_no_trial_and_a_damaged_file_is_named():
    jobs = Path(edited("none", None))
    forged = json.loads((jobs / "codex/dust__codexlow1/result.json").read_text()) | {"id": "x", "task_name": "forged"}
    (jobs / "codex/dust__codexlow1/agent").mkdir()
    (jobs / "codex/dust__codexlow1/agent/result.json").write_text(json.dumps(forged))
    (jobs / "outage/mop__codexlow2/result.json").write_text("{")
    assert board(jobs) == board(STORED / "harbor")
    assert "jobs/outage/mop__codexlow2/result.json: cannot be read" in said(jobs)


def test_a_credential_is_no_axis_and_markup_stays_text():
    def set_up(result):
        result["config"]["agent"]["kwargs"] = {
            "api_key": f"sk-live-{result['id']}",
            "note": "<script>alert(1)</script>",
        }

    here("report", edited("codex/*high*", set_up), "--out", "report.html")
    page = Path("report.html").read_text()
    assert "sk-live" not in page and "<script>alert" not in page and "terminus-2" in page
    assert "judged by program" not in page


def test_a_setting_of_the_tasks_is_no_axis_and_one_of_the_runs_is():
    def other_task(log):
        log["eval"].update(task="exam", task_id="exam", task_args={"subject": "art"}, solver="careful")

    def more_messages(log):
        log["eval"].update(task_id="again", config={"message_limit": 50})

    first = inspect_log("first.json", lambda log: None)
    (row,) = board(first, inspect_log("exam.json", other_task))
    assert (row["axes"], row["n_tasks"]) == ({"model": "mockllm/other"}, 8)
    assert set(scores(board(first, inspect_log("more.json", more_messages)), "message_limit")) == {"default", "50"}


def test_a_retry_replaces_its_samples_and_a_limit_counts():
    def retried(log):
        log["eval"]["created"] = "2099-01-01T00:00:00+00:00"
        for sample in log["samples"]:
            sample.update(error=None, scores={"match": {"value": "P"}}, limit={"type": "time", "limit": 9})

    logs = inspect_log("retry.json", retried), inspect_log("first.json", lambda log: None)
    assert board(*logs)[0]["score"] == 0.5
    assert "in 8 trials" in said(*logs) and "own doing: 8 trials (time limit: 8)" in said(*logs)


def test_a_running_log_gives_its_journal():
    stored = min((STORED / "inspect").glob("*.eval"))
    with ZipFile(stored) as whole, ZipFile("running.eval", "w") as running:
        summaries = json.loads(whole.read("summaries.json"))
        running.writestr("_journal/start.json", whole.read("_journal/start.json"))
        running.writestr("_journal/summaries/1.json", json.dumps(summaries[:3]))
        running.writestr("_journal/summaries/2.json", json.dumps(summaries[3:]))
    assert board("running.eval") == board(stored)
    assert "running.eval: did not finish" in said("running.eval")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["."], "holds no Harbor trial and no Inspect log"),
        (["broken.eval"], "is not a Harbor trial or an Inspect log that can be read"),
        ([STORED], "both Harbor's and Inspect's"),
        ([STORED / "harbor/outage"], "No trial has a score. In no mean"),
        ([STORED / "harbor", "--axes", "efort"], "Did you mean"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    Path("broken.eval").write_bytes(b"PK\x03\x04")
    with pytest.raises(BadInputError, match=message):
        here("analyze", *arguments)


def test_a_report_takes_a_table_too():
    Path("t.csv").write_text("task,model,solved\n" + "".join(f"t{n},a,1\nt{n},b,{n % 2}\n" for n in range(6)))
    options = ["--axes", "model", "--metric", "solved", "--out", "report.md"]
    assert here_json("report", "t.csv", *options, "--task-column", "task")["suite"]["recommendation"]["axes"] == {
        "model": "a"
    }
    assert "# Which configuration to use: t.csv" in Path("report.md").read_text()
    with pytest.raises(BadInputError, match="--task-column"):
        here("report", "t.csv", *options)


def test_a_search_is_replayed_on_logs():
    (replayed,) = here_json("replay", STORED / "inspect", "--cost", "output_tokens", "--max-spend", 1500)["replays"]
    assert replayed["winner"] == {"model": "mockllm/priced", "reasoning_effort": "high"}
    assert 0 < replayed["spent_usd"] <= 1500
