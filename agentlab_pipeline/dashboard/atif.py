"""A trial's transcript as a trajectory in ATIF, Harbor's format."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from agentlab_pipeline.core.transcript import Event, Notice, Prompt, Reply, ToolResult
from agentlab_pipeline.core.usage import Usage
from agentlab_pipeline.store.records import Attempt

VERSION = "ATIF-v1.8"
Json = dict[str, Any]


def trajectory(attempt: Attempt, events: Sequence[Event], name: str, extra: Mapping[str, object]) -> Json:
    """A sub-agent's events, and those of a conversation on the side, are trajectories inside this one."""
    brief = attempt.cell.brief
    agent = {"name": brief.agent, "version": str(brief.agent_version), "model_name": brief.model_id}
    conversations: defaultdict[str | None, list[Event]] = defaultdict(list)
    for event in events:
        conversations[event.parent_call_id].append(event)
    ids = {call: f"{name}/{call}" for call in conversations if call}

    def document(trajectory_id: str, own: Sequence[Event]) -> Json:
        # ATIF wants a step, and an attempt may have failed before its first.
        steps = _steps(own, ids) or [{"source": "system", "message": attempt.error or "Nothing was recorded."}]
        numbered = [{"step_id": number, **step} for number, step in enumerate(steps, 1)]
        return {
            "schema_version": VERSION,
            "session_id": name,
            "trajectory_id": trajectory_id,
            "agent": agent,
            "steps": numbered,
        }

    whole = document(name, conversations.get(None, []))
    if ids:
        whole["subagent_trajectories"] = [document(ids[call], conversations[call]) for call in ids]
    totals = {f"total_{key}": value for key, value in _metrics(attempt.usage, attempt.cost_usd).items()}
    return whole | {"final_metrics": totals | {"total_steps": len(whole["steps"])}, "extra": dict(extra)}


def _steps(events: Iterable[Event], subagents: Mapping[str, str]) -> list[Json]:
    steps: list[Json] = []
    callers: dict[str, Json] = {}
    for event in events:
        at = {"at_s": event.at_s}
        if isinstance(event, Prompt):
            steps.append({"source": event.role, "message": event.text, "extra": at})
        elif isinstance(event, Notice):
            steps.append({"source": "system", "message": event.text, "extra": at | {"notice": event.kind}})
        elif isinstance(event, Reply):
            steps.append(_reply(event))
            callers |= {call.id: steps[-1] for call in event.tool_calls}
        else:
            result = _result(event, subagents)
            if event.call_id in callers:
                result["source_call_id"] = event.call_id
            else:
                steps.append({"source": "system", "message": "", "extra": at})
            callers.get(event.call_id, steps[-1]).setdefault("observation", {"results": []})["results"].append(result)
    return steps


def _reply(reply: Reply) -> Json:
    usage = reply.bill.usage
    calls = [
        {"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments}
        | ({"extra": {"malformed": call.malformed}} if call.malformed is not None else {})
        for call in reply.tool_calls
    ]
    others = {"cache_write_tokens": usage.cache_write_tokens, "reasoning_tokens": usage.reasoning_tokens}
    optional = {"model_name": reply.bill.served_model, "reasoning_content": reply.thinking, "tool_calls": calls}
    return {
        "source": "agent",
        "message": reply.text,
        **{key: value for key, value in optional.items() if value},
        "metrics": _metrics(usage, reply.bill.cost_usd) | {"extra": others},
        "extra": {"at_s": reply.at_s, "stop_reason": reply.stop_reason},
    }


def _result(result: ToolResult, subagents: Mapping[str, str]) -> Json:
    found: Json = {"content": result.output, "extra": {"is_error": result.is_error, "duration_s": result.duration_s}}
    if result.call_id in subagents:
        found["subagent_trajectory_ref"] = [{"trajectory_id": subagents[result.call_id]}]
    return found


def _metrics(usage: Usage, cost_usd: float) -> Json:
    tokens = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
    return tokens | {"cached_tokens": usage.cache_read_tokens, "cost_usd": cost_usd}
