"""A trial's `result.json` in a Harbor job."""

import re
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from agentlab_pipeline.analysis.logs.logged import Logged, number, settings_of, total
from agentlab_pipeline.analysis.suite.leaderboard import TIME

RESULT_FILE = "result.json"
# These are results, even where nothing was graded after them.
_THE_AGENTS_OWN = {
    "AgentTimeoutError",
    "NonZeroAgentExitCodeError",
    "ContextWindowExceededError",
    "ContextLengthExceededError",
    "OutputTokenExceededError",
    "OutputLengthExceededError",
    "AgentSafetyRefusalError",
    "ContentPolicyViolationError",
}
# For files that do not yet say whether an exception spoils the reward.
_OUTAGE = re.compile(
    r"(?i)api|ratelimit|server|unavailable|connection|timeout$|authentication|notfound|permission|badrequest|cancelled"
    r"|environment|sandbox|setup|healthcheck|verifier|reward|unsupported|budget|memory"
)


def is_trial(document: object) -> bool:
    return isinstance(document, dict) and "task_name" in document and "trial_name" in document


def harbor_trial(result: dict[str, Any]) -> Logged:
    steps = result.get("step_results") or []
    exceptions = [one["exception_info"] for one in (result, *steps) if one.get("exception_info")]
    fault = next((one["exception_type"] for one in exceptions if _is_outage(one)), None)
    limit = next((one["exception_type"] for one in exceptions if one["exception_type"] in _THE_AGENTS_OWN), None)
    rewards = (result.get("verifier_result") or {}).get("rewards") or {}
    scores = {
        name: value for name in sorted(rewards, key="reward".__ne__) if (value := number(rewards[name])) is not None
    }
    if not scores and not limit:
        fault = fault or (exceptions[0]["exception_type"] if exceptions else "no reward")
    return Logged(
        key=str(result.get("id") or f"{result['trial_name']} {result.get('started_at')}"),
        written=str(result.get("finished_at") or ""),
        dataset=str(result.get("source") or ""),
        task=str(result["task_name"]),
        content=str(result.get("task_checksum") or ""),
        settings=_settings(result),
        scores={} if fault else scores,
        fault=fault,
        limit=None if fault else limit,
        amounts=_amounts([result] if result.get("agent_result") else steps),
    )


def _is_outage(exception: dict[str, Any]) -> bool:
    if (valid := (exception.get("policy") or {}).get("has_valid_reward")) is not None:
        return not valid
    return exception["exception_type"] not in _THE_AGENTS_OWN and bool(_OUTAGE.search(exception["exception_type"]))


def _settings(result: dict[str, Any]) -> dict[str, str]:
    config, info = result.get("config") or {}, result.get("agent_info") or {}
    agent, environment = config.get("agent") or {}, config.get("environment") or {}
    named = {
        "agent": info.get("name") or agent.get("name") or agent.get("import_path"),
        "model": agent.get("model_name") or (info.get("model_info") or {}).get("name") or "none",
    }
    others = {
        "skills": ", ".join(sorted(PurePosixPath(str(skill)).name for skill in agent.get("skills") or ())) or None,
        "mcp_servers": ", ".join(sorted(str(server.get("name")) for server in agent.get("mcp_servers") or ())) or None,
        "timeout_sec": agent.get("override_timeout_sec"),
        "max_timeout_sec": agent.get("max_timeout_sec"),
        "timeout_multiplier": config.get("agent_timeout_multiplier") or config.get("timeout_multiplier") or 1,
        "extra_instructions": [PurePosixPath(str(path)).name for path in config.get("extra_instruction_paths") or ()],
        "cpus": environment.get("override_cpus"),
        "memory_mb": environment.get("override_memory_mb"),
        "env": agent.get("env"),
        "agent_version": info.get("version"),
    }
    own = {name: value for name, value in (agent.get("kwargs") or {}).items() if name not in named}
    return {name: str(value) for name, value in named.items()} | dict(settings_of(own | others))


def _amounts(parts: list[dict[str, Any]]) -> dict[str, float | None]:
    used = [part.get("agent_result") or {} for part in parts]
    names = {"cost_usd": "cost_usd", "input_tokens": "n_input_tokens", "output_tokens": "n_output_tokens"}
    amounts = {ours: total([one.get(theirs) for one in used]) for ours, theirs in names.items()}
    # An agent that lacks a model's price reports 0.
    if amounts["cost_usd"] == 0 and (amounts["input_tokens"] or amounts["output_tokens"]):
        amounts["cost_usd"] = None
    return amounts | {TIME: total([_seconds(part.get("agent_execution") or {}) for part in parts])}


def _seconds(timing: dict[str, Any]) -> float | None:
    if not (timing.get("started_at") and timing.get("finished_at")):
        return None
    return (
        datetime.fromisoformat(timing["finished_at"]) - datetime.fromisoformat(timing["started_at"])
    ).total_seconds()
