"""A trial as another tool has logged it."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.credentials import is_credential, passwords_in_addresses

MAX_BYTES = 500_000_000
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Logged:
    # A copy of the trial in another file has the same.
    key: str
    # Of two copies, the later stands.
    written: str
    # Tasks of one name in two datasets may be one task or two.
    dataset: str
    task: str
    # Of the task's content, as far as the log shows it.
    content: str
    settings: dict[str, str]
    # The first is the default. Empty where the trial has a `fault`.
    scores: dict[str, float]
    # What kept it from a result, through no fault of the agent's.
    fault: str | None
    # The agent's own limit, such as its time, that ended it.
    limit: str | None
    amounts: dict[str, float | None]


def read_json(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 10**6} MB")
    return json.loads(path.read_bytes())


def number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and math.isfinite(value) else None


def total(values: list[object]) -> float | None:
    """Unknown if any part is."""
    known = [one for one in map(number, values) if one is not None]
    return sum(known) if values and len(known) == len(values) else None


def settings_of(given: Mapping[str, object] | None, prefix: str = "") -> Iterator[tuple[str, str]]:
    """As short texts, and without credentials, since they go into a report."""
    for name, value in (given or {}).items():
        if isinstance(value, dict):
            yield from settings_of(value, f"{prefix}{name}.")
        elif value not in (None, []):
            plain = int(value) if isinstance(value, float) and value.is_integer() else value
            text = plain if isinstance(plain, str) else json.dumps(plain, sort_keys=True)
            if isinstance(value, str) and (is_credential(name, text) or passwords_in_addresses(text)):
                continue
            short = " ".join(text.split())
            if short != text or len(text) > _LONGEST_VALUE:
                short = f"{short[: _LONGEST_VALUE - 10]}… {digest_of(text.encode(errors='replace'))[:6]}"
            yield f"{prefix}{name}", short or '""'
