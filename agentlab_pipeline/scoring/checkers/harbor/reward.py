"""Reads what a Harbor task's tests leave in /logs/verifier."""

import json
from contextlib import suppress
from typing import NamedTuple

from agentlab_pipeline.core.score import Check
from agentlab_pipeline.scoring.criteria import failed, passed, skipped
from agentlab_pipeline.workspace.sandbox import Sandbox

VERIFIER = "/logs/verifier"
REWARD = "reward"
MOST_TESTS = 500
_LARGEST_BYTES = 20 * 2**20
_LONGEST_NAME, _LONGEST_MESSAGE = 200, 500


class Rewards(NamedTuple):
    # None if there is none that can be used, and then `problem` says why.
    reward: float | None
    named: dict[str, float] = {}
    problem: str = ""


def read_rewards(sandbox: Sandbox) -> Rewards:
    for name in ("reward.json", "reward.txt"):
        if (content := _read(sandbox, name)) is not None:
            return parse_rewards(name, content)
    return Rewards(None, problem=f"The tests wrote no reward to {VERIFIER}.")


def parse_rewards(name: str, content: bytes) -> Rewards:
    """Of several, the score is the one named `reward`, or else their mean."""
    try:
        found = json.loads(content) if name.endswith(".json") else float(content.decode("utf-8-sig"))
        values = found if isinstance(found, dict) else {REWARD: found}
        named = {key: float(value) for key, value in values.items() if isinstance(value, int | float)}
    except (ValueError, RecursionError, OverflowError):
        values = named = {}
    if not named or len(named) < len(values):
        return Rewards(None, problem=f"{name} holds no reward: {content[:80].decode(errors='replace')!r}.")
    reward = named.get(REWARD, sum(named.values()) / len(named))
    if not 0 <= reward <= 1:
        return Rewards(None, problem=f"The reward is {reward:g}, and a score is from 0 to 1.")
    return Rewards(reward, {key: value for key, value in named.items() if abs(value) < float("inf")})


def read_tests(sandbox: Sandbox) -> dict[str, Check]:
    """From `ctrf.json`, if the tests wrote one. No score rests on them."""
    tests: dict[str, Check] = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for test in json.loads(_read(sandbox, "ctrf.json") or b"")["results"]["tests"][:MOST_TESTS]:
            message = str(test.get("message") or "")[:_LONGEST_MESSAGE]
            outcome = {"passed": passed, "failed": failed}.get(test["status"], skipped)
            tests[str(test["name"])[:_LONGEST_NAME]] = outcome(message)
    return tests


def _read(sandbox: Sandbox, name: str) -> bytes | None:
    """With the shell alone, and from inside, where a link or a pipe in its place can do no harm."""
    script = '[ -f "$1" ] && printf %s "$(<"$1")"'
    found = sandbox.run(["/bin/bash", "-pc", script, "read", f"{VERIFIER}/{name}"], max_output_bytes=_LARGEST_BYTES)
    return found.stdout if found.ok else None
