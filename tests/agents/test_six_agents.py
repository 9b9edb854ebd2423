"""One grid of all six agents, as real programs, on a bug fix from a git repository."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from agentlab_pipeline.store.lab import open_lab
from tests.support import mcp_server
from tests.support.cheap import here, published
from tests.support.dialects import DIALECTS, MODELS, agent_of
from tests.support.grids import write
from tests.support.mock_provider import MockProvider, Tokens

KEY = "sk-test-5f2c9e71d0"
FAULTY = "def mean(values):\n    return sum(values) // len(values)\n"
CHECKS = """from stats import mean

cases = {"whole": mean([1, 3]) == 2, "half": mean([1, 2]) == 1.5}
results = (f"<testcase name='{name}'>{'' if holds else '<failure/>'}</testcase>" for name, holds in cases.items())
print(f"<testsuite>{''.join(results)}</testsuite>")
"""
SKILL = ".claude/skills/round-half"
GUIDANCE = {
    "AGENTS.md": "Never round a mean.",
    f"{SKILL}/SKILL.md": '---\nname: round-half\ndescription: Dividing.\n---\nUse "true" division.\nIt\'s exact.\n',
    "server.py": Path(mcp_server.__file__).read_text(),
}
FIX = "sed -i 's,//,/,' stats.py"
COUNTS = {"turns": 7, "tool_calls": 6, "tool_errors": 1, "wasted_turns": 1, "mcp_calls": 1}


def bug_fix_task():
    write("repository/stats.py", FAULTY)
    git = ["git", "-C", "repository", "-c", "user.name=A", "-c", "user.email=a@example.com"]
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Add mean"]):
        subprocess.run([*git, *command], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    settings = {
        "name": "mean",
        "prompt": "- mean([1, 2]) gives 1. Fix it.",
        "starter": {"git": "../repository", "commit": commit},
        "checks": 'python3 checks.py > "$JUNIT_XML"',
    }
    write("mean/task.yaml", json.dumps(settings))
    write("mean/hidden/checks.py", CHECKS)
    write("mean/reference/stats.py", FAULTY.replace("//", "/"))
    write("mean/expected.json", json.dumps({"must_fix": ["half"], "must_keep": ["whole"]}))
    return Path("mean").resolve()


def script(request):
    """With guidance it does one of each kind of thing, and finishes. Without, it fixes the bug and never stops."""
    dialect = DIALECTS[agent_of(request)]
    if "Never round a mean." not in json.dumps(request.body):
        return replace(dialect.shell(f"{FIX}; echo {request.turn}"), tokens=Tokens(output=40_000))
    port = request.headers["host"].partition(":")[2]
    look = "env; grep -rsao 'sk-test-[0-9][0-9a-z]*' /proc/[0-9]*/environ ~ /tmp; ls /proc/sys/net/ipv4/conf | xargs"
    steps = [
        dialect.shell(f"{look}; bash -c 'echo > /dev/tcp/127.0.0.1/{port}' || echo \"closed $?\""),
        dialect.shell("python3 -B -c 'import stats; assert stats.mean([1, 2]) == 1.5'"),
        dialect.skill(SKILL),
        dialect.mcp("mcp__docs__echo", text="hi"),
        dialect.shell("echo Fixed. > SUMMARY.md"),
        dialect.shell(FIX),
        dialect.done,
    ]
    return replace(steps[request.turn], thinking="Next.", tokens=Tokens(input=900, cache_read=7000, cache_write=300))


def grid_for(mock, task, looping):
    server = {"command": "python3", "args": ["server.py"], "env": {"GREETING": "hola $HOME {env:USER}"}}
    guided = {"files": {path: {"text": text} for path, text in GUIDANCE.items()}, "mcp_servers": {"docs": server}}
    axes = {"agent": list(DIALECTS), "model": list(MODELS), "max_budget": [1]}
    grid = {
        "name": "six",
        "task": str(task),
        "repeats": 1,
        "models": {provider: mock.model(provider) | model for provider, model in MODELS.items()},
        "axes": axes | {"guidance": {"without": {}, "with": guided}},
        "exclude": [
            {"when": {"agent": name, "model": sorted({*MODELS} - {it.provider})}, "reason": "One each."}
            for name, it in DIALECTS.items()
        ],
    }
    if spared := sorted({*DIALECTS} - {*looping}):
        grid["exclude"].append({"when": {"agent": spared, "guidance": "without"}, "reason": "Slow to start."})
    return write("grid.yaml", json.dumps(grid))


@pytest.mark.parametrize(
    "looping",
    [["builtin", "claude-code", "codex", "pi"], pytest.param(list(DIALECTS), marks=pytest.mark.thorough)],
    ids=["quick", "whole"],
)
@pytest.mark.thorough
def test_each_solves_the_task_within_its_budget_with_its_guidance_and_nothing_else(monkeypatch, looping):
    for provider in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{provider}_API_KEY", KEY)
    with MockProvider(script) as mock:
        here("run", grid_for(mock, bug_fix_task(), looping), "--max-spend", 100, "--jobs", 1)

    endings = published("SELECT ending, status, functional, count(*) FROM trials GROUP BY ALL ORDER BY 1")
    assert endings == [("budget", "scored", 1, len(looping)), ("finished", "scored", 1, 6)]
    [(calls, spent)] = published("SELECT count(*), sum(cost_usd) FROM spend")
    assert (calls, spent) == (len(mock.requests), pytest.approx(mock.billed_usd))
    assert calls == 6 * 7 + len(looping) * 2

    lab = open_lab()
    for trial in (trial for cell in lab.grids.get("six").members for trial in lab.trials.history(cell).all_trials()):
        agent, is_guided = trial.attempt.cell.brief.agent, trial.attempt.cell.axes["guidance"] == "with"
        events = trial.folder.read_transcript()
        files = {str(path.relative_to(trial.folder.files)) for path in trial.folder.files.rglob("*") if path.is_file()}
        counts = dict(published("SELECT name, value FROM checks WHERE cell_id = ?", trial.attempt.cell.id))
        prompts = " ".join(event.text for event in events if event.type == "prompt")

        assert "- mean([1, 2]) gives 1." in prompts and KEY not in str(events), agent
        assert ("Never round" in prompts) == ("round-half" in prompts) == is_guided, agent
        if is_guided:
            looked, _, _, echoed, *_ = (event.output for event in events if event.type == "tool_result")
            assert "all default lo" in looked and "closed 1" in looked and "hola $HOME {env:USER}" in echoed, agent
            assert files - {"CLAUDE.md"} == {"stats.py", "SUMMARY.md", *GUIDANCE}, agent
            expected = COUNTS | {"instructions_loaded": 1, "skill_loads": 1}
            assert {name: counts[name] for name in expected} == expected, agent
        else:
            assert files == {"stats.py"} and not {"instructions_loaded", "skill_loads"} & {*counts}, agent

    for first in (json.dumps(request.body) for request in mock.requests if not request.turn):
        assert ("mcp__docs" in first or "MCP server docs" in first) == ("Never round" in first)
        assert "It's exact." not in first
