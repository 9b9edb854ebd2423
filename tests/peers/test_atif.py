import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.support.cheap import cheap_grid, here, here_json
from tests.support.mock_provider import MockProvider, Say, call

SECRET = "q7Lm2Xv9Rt4Kp8Zw3Bn6"
VALIDATE = """
import sys
from harbor.models.trajectories import Trajectory
for name in sys.argv[1:]:
    Trajectory.model_validate_json(open(name).read())
"""


def script(request):
    if request.turn:
        return Say(f"Done. The token is {SECRET}.")
    return (
        call("subagent", prompt="Look around.")
        if "subagent" in request.tool_names
        else call("bash", command="echo hello")
    )


def test_a_trial_becomes_a_trajectory_with_its_sub_agent_and_without_secrets(monkeypatch):
    monkeypatch.setenv("DEPLOY_TOKEN", SECRET)
    with MockProvider(script) as mock:
        grid = cheap_grid(mock, axes={"model": ["m"], "strategy": ["delegate"]})
        here("run", grid, "--max-spend", 50)
    exported = here_json("export", grid, "--atif", "out")
    (file,) = exported["files"]
    assert exported["redacted"] == [file] and SECRET not in Path(file).read_text()

    whole = json.loads(Path(file).read_text())
    (inner,) = whole["subagent_trajectories"]
    for one in (whole, inner):
        steps = [(step["step_id"], step["source"]) for step in one["steps"]]
        assert steps[:4] == [(1, "system"), (2, "user"), (3, "agent"), (4, "agent")]
        assert (
            one["steps"][2]["observation"]["results"][0]["source_call_id"]
            == one["steps"][2]["tool_calls"][0]["tool_call_id"]
        )
    assert whole["steps"][2]["observation"]["results"][0]["subagent_trajectory_ref"] == [
        {"trajectory_id": inner["trajectory_id"]}
    ]
    assert "hello" in inner["steps"][2]["observation"]["results"][0]["content"]
    costs = [step["metrics"]["cost_usd"] for one in (whole, inner) for step in one["steps"] if "metrics" in step]
    assert whole["final_metrics"]["total_cost_usd"] == pytest.approx(sum(costs))
    assert sum(costs) == pytest.approx(sum(request.cost_usd for request in mock.requests))
    assert (whole["extra"]["axes"]["strategy"], whole["extra"]["works"]) == ("delegate", False)
    if peers := os.environ.get("PEERS_PYTHON"):
        subprocess.run([peers, "-I", "-c", VALIDATE, file], check=True, env={"HARBOR_TELEMETRY": "0"})
