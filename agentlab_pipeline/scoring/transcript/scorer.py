"""Counts turns, waste and tool use."""

from collections import Counter
from collections.abc import Sequence

from agentlab_pipeline.core.score import Better, Score
from agentlab_pipeline.core.transcript import SIDE_PREFIX, Event, Prompt, Reply, ToolResult
from agentlab_pipeline.scoring.criteria import measured
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.transcript.agent_files import reads_agent_file
from agentlab_pipeline.scoring.transcript.calls import USUAL_TOOLS, is_mcp, usual_calls
from agentlab_pipeline.scoring.transcript.guidance import guidance_checks
from agentlab_pipeline.scoring.transcript.waste import KINDS, wasted_turns
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.kits.kit import Kit

# What mini-swe-agent says in place of any result, when it runs none of a reply's calls.
_REJECTED = "Tool call error:"
_LOWER = {"turns", "wasted_turns", *(f"wasted_{kind}" for kind in KINDS), "tool_errors", "tool_error_rate"}


def direction_of(metric: str) -> Better:
    """Use of a tool or of guidance is neither good nor bad in itself."""
    return "lower" if metric in _LOWER else "neither"


class TranscriptScorer:
    def version(self, task: Task) -> str:
        return "2"

    def score(self, submission: Submission) -> Score:
        if submission.transcript is None:
            return Score(score=None, skipped="There is no transcript.")
        events = _without_side_jobs(submission.transcript)
        replies, failed = _replies_and_failures(events)
        calls = [call for reply in replies for call in reply.tool_calls]
        wasted = wasted_turns(replies, submission.prompt, submission.start or {})
        error_rate = len(failed) / len(calls) if calls else 0.0
        usage = dict.fromkeys(USUAL_TOOLS, 0) | Counter(call.name for call in calls)
        more = Kit(submission.task).form.guidance.agent_files if submission.task.kit else ()
        values = {
            "turns": len(replies),
            "subagent_turns": sum(reply.parent_call_id is not None for reply in replies),
            "wasted_turns": len(wasted),
            **{f"wasted_{kind}": list(wasted.values()).count(kind) for kind in KINDS},
            "tool_calls": len(calls),
            "tool_errors": len(failed),
            "tool_error_rate": error_rate,
            "mcp_calls": sum(map(is_mcp, calls)),
            "agent_file_reads": sum(reads_agent_file(call, more) for at, call in enumerate(calls) if at not in failed),
            **guidance_checks(events, submission.start or {}),
            **{f"calls_{tool}": count for tool, count in usage.items()},
        }
        return Score(
            score=(1 - len(wasted) / len(replies)) * (1 - error_rate) if calls else None,
            skipped=None if calls else "The agent called no tool.",
            criteria={name: measured(value, direction_of(name)) for name, value in values.items()},
            details={"wasted": [{"turn": turn, "kind": kind} for turn, kind in wasted.items()]},
        )


def _without_side_jobs(events: Sequence[Event]) -> list[Event]:
    """Such as a title or a compaction. A side conversation that calls tools is doing the work."""
    working = {event.parent_call_id for event in events if isinstance(event, Reply) and event.tool_calls}
    return [e for e in events if e.parent_call_id in working or not (e.parent_call_id or "").startswith(SIDE_PREFIX)]


def _replies_and_failures(events: list[Event]) -> tuple[list[Reply], set[int]]:
    """The replies with their usual calls, and the positions among all those calls of the ones that failed."""
    replies: list[Reply] = []
    failed, count = set(), 0
    # By conversation and call id, for its last reply. Of a script's calls, the last bears its failure.
    waiting: dict[str | None, dict[str, list[int]]] = {}
    for event in events:
        unanswered = waiting.setdefault(event.parent_call_id, {})
        if isinstance(event, Reply):
            unanswered.clear()
            calls = []
            for call in event.tool_calls:
                if usual := usual_calls(call):
                    calls += usual
                    count += len(usual)
                    # Some servers give several calls one id.
                    unanswered.setdefault(call.id, []).append(count - 1)
                    if call.malformed is not None:
                        failed.add(count - 1)
            replies.append(event.model_copy(update={"tool_calls": tuple(calls)}))
        elif isinstance(event, ToolResult) and (positions := unanswered.get(event.call_id)):
            position = positions.pop(0)
            if event.is_error:
                failed.add(position)
        elif isinstance(event, Prompt) and event.text.startswith(_REJECTED):
            failed.update(position for positions in unanswered.values() for position in positions)
    return replies, failed
