"""Both agents, driven by the mock model, with Ant Design's real CLI and MCP server."""

import json

import pytest

from agentlab_pipeline.scoring.checkers.pages.scorer import code_checks
from agentlab_pipeline.scoring.transcript.scorer import TranscriptScorer
from agentlab_pipeline.workspace.kits.kit import Kit
from tests.support.kits import attempted, files_of, submitted
from tests.support.mock_provider import MockProvider, Say, by_turn, call

SKILL = "/workspace/.claude/skills/antd/SKILL.md"
LOOK_AROUND = """
    antd list --format json | head -c 300; echo
    find /workspace/node_modules/@ant-design /opt -maxdepth 4 -path '*/@ant-design/cli' -prune
    ls /AGENTS.md /CLAUDE.md /node_modules /opt/kit/scoring /opt/kit/references 2>/dev/null
    touch node_modules/antd/mine
    node -p "'version ' + require('antd/package.json').version"
"""


@pytest.mark.timeout(1800)
@pytest.mark.parametrize(
    ("agent", "shell", "read"),
    [("builtin", "bash", call("read", path=SKILL)), ("claude-code", "Bash", call("Read", file_path=SKILL))],
    ids=["builtin", "claude-code"],
)
@pytest.mark.thorough
def test_an_agent_calls_the_server_in_with_and_finds_none_in_without(agent, shell, read, monkeypatch):
    def script(request):
        ask = [call("mcp__antd__antd_info", component="Button")] if "mcp__antd__antd_info" in request.tool_names else []
        return by_turn(call(shell, command=LOOK_AROUND), read, *ask, Say("Done."))(request)

    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test-paired")
    with MockProvider(script) as mock:
        grid = {"task": "agentbench/login", "agent": agent, "repeats": 1}
        grid |= {"axes": {"condition": ["without", "with"], "model": ["m"], "linter": ["off"]}}
        grid |= {"models": {"m": mock.model("anthropic", "claude-sonnet-4-6", context_window=200_000)}}
        trials = attempted(json.dumps(grid))
    assert [problem for _, problem in trials.values()] == [None, None]

    openings = [request for request in mock.requests if request.turn == 0]
    offers = {
        sum("antd" in name for name in request.tool_names): "antd_info" in request.system + request.prompt
        for request in openings
    }
    assert offers == {0: False, 8: True}

    outputs, counts = {}, {}
    for condition, (trial, _) in trials.items():
        transcript = trial.folder.read_transcript()
        outputs[condition] = [event.output for event in transcript if event.type == "tool_result"]
        assert "Read-only file system" in outputs[condition][0] and "version 6.6.7" in outputs[condition][0]
        assert "/opt/kit/scoring" not in outputs[condition][0] and "\n/AGENTS.md" not in outputs[condition][0]
        assert sum(map(len, files_of(trial).values())) < 500_000
        with submitted("agentbench/login", {}) as plain:
            submission = type(plain)(**vars(plain) | {"transcript": transcript})
            checks = TranscriptScorer().score(submission).criteria | code_checks(Kit(plain.task), submission)
        counts[condition] = [checks[name].value for name in ("mcp_calls", "agent_file_reads", "cli_calls")]

    looked, skill, answer = outputs["with"]
    assert '"name"' in looked and "@ant-design/cli" in looked and "Ant Design CLI" in skill and "htmlType" in answer
    assert "antd: command not found" in outputs["without"][0] and "@ant-design/cli" not in outputs["without"][0]
    # A try at the CLI counts, though `without` has none.
    assert counts == {"with": [1, 1, 1], "without": [0, 0, 1]}
