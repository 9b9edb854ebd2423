"""An Inspect log, as `.eval` or as JSON."""

import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlab_pipeline.analysis.logs.logged import MAX_BYTES, Logged, number, settings_of, total
from agentlab_pipeline.analysis.suite.leaderboard import TIME
from agentlab_pipeline.core.blobs import digest_of

if sys.version_info >= (3, 14):
    from zipfile import BadZipFile, ZipFile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError
    from backports.zstd.zipfile import BadZipFile, ZipFile

UNREADABLE = (BadZipFile, ZstdError, EOFError, NotImplementedError, zlib.error)
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_LIMITS = ("message_limit", "token_limit", "turn_limit", "time_limit", "working_limit", "cost_limit")
# They change how calls are sent, and not what is asked.
_TRANSPORT = {"max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "max_connections"}
_TRANSPORT |= {"adaptive_connections", "seed", "cache", "batch", "extra_headers"}
_GRADER = "grader"


def is_log(document: object) -> bool:
    return isinstance(document, dict) and isinstance(document.get("eval"), dict) and "task" in document["eval"]


def read_eval(path: Path) -> dict[str, Any]:
    """In the shape of a JSON log, with summaries for its samples. One that is still running has only a journal."""
    with ZipFile(path) as archive:
        names = archive.namelist()
        header = "header.json" if "header.json" in names else "_journal/start.json"
        journal = sorted(
            (name for name in names if re.fullmatch(r"_journal/summaries/\d+\.json", name)),
            key=lambda name: (len(name), name),
        )
        parts = ["summaries.json"] if "summaries.json" in names else journal
        if sum(archive.getinfo(name).file_size for name in (header, *parts)) > MAX_BYTES:
            raise ValueError(f"its summaries are larger than {MAX_BYTES // 10**6} MB")
        samples = [sample for name in parts for sample in json.loads(archive.read(name))]
        return dict(json.loads(archive.read(header)), samples=samples)


def inspect_trials(log: dict[str, Any]) -> Iterator[Logged]:
    spec, settings = log["eval"], _settings(log)
    default = _headline(log)
    for sample in log.get("samples") or ():
        scores = dict(sorted(_scores(sample), key=lambda score: score[0] != default))
        limit = sample.get("limit")
        limit = limit.get("type") if isinstance(limit, dict) else limit
        fault = "error" if sample.get("error") else "stopped by the operator" if limit == "operator" else None
        fault = fault or (None if scores else "not scored")
        yield Logged(
            # A retry's log repeats the samples that were finished.
            key=json.dumps([spec.get("task_id") or spec.get("run_id"), spec["model"], sample["id"], sample["epoch"]]),
            written=str(spec.get("created") or ""),
            dataset=str(spec["task"]),
            task=f"{spec['task']}/{sample['id']}",
            content=digest_of(json.dumps(sample.get("target")).encode())[:12],
            settings=settings,
            scores={} if fault else scores,
            fault=fault,
            limit=f"{limit} limit" if limit and not fault else None,
            amounts=_amounts(sample),
        )


def caveats_of(log: dict[str, Any]) -> Iterator[str]:
    if not log.get("samples"):
        yield "has no samples"
    elif log.get("status") != "success":
        yield "did not finish"
    if reducers := set((log["eval"].get("config") or {}).get("epochs_reducer") or ()) - {"mean"}:
        yield f"reduces its epochs by {', '.join(sorted(reducers))}, where this takes their mean"
    if log.get("invalidated"):
        yield "has samples that were marked invalid, which still count here"


def _settings(log: dict[str, Any]) -> dict[str, str]:
    spec, plan = log["eval"], log.get("plan") or {}
    steps = plan.get("steps") or []
    agent = spec.get("solver") or " + ".join(step["solver"] for step in steps) or "none"
    generating = (spec.get("model_generate_config") or {}) | (plan.get("config") or {})
    settings = {
        **{name: value for name, value in generating.items() if name not in _TRANSPORT},
        **{name: (spec.get("config") or {}).get(name) for name in _LIMITS},
    }
    groups = {"task": spec.get("task_args"), "model": spec.get("model_args"), "solver": spec.get("solver_args")}
    for kind, arguments in (*groups.items(), *((step["solver"], step.get("params")) for step in steps)):
        settings |= {
            f"{kind}.{name}" if name in {*settings, "agent", "model"} else name: value
            for name, value in (arguments or {}).items()
        }
    roles = {role: one.get("model") for role, one in (spec.get("model_roles") or {}).items() if isinstance(one, dict)}
    settings |= {"role": roles, "task_version": spec.get("task_version")}
    return {"agent": str(agent), "model": str(spec["model"])} | dict(settings_of(settings))


def _headline(log: dict[str, Any]) -> str | None:
    results = log.get("results") or {}
    named: dict[str, str] = results.get("headline") or next(iter(results.get("scores") or ()), {})
    return named.get("score") or named.get("name") or named.get("scorer")


def _scores(sample: dict[str, Any]) -> Iterator[tuple[str, float]]:
    for scorer, score in (sample.get("scores") or {}).items():
        value = score.get("value")
        for name, one in value.items() if isinstance(value, dict) else [(scorer, value)]:
            if (found := _as_number(one)) is not None:
                yield name, found


def _as_number(value: object) -> float | None:
    """As Inspect's metrics read it, but a value that means nothing to them is unscored here, and not 0."""
    if isinstance(value, str):
        with suppress(ValueError):
            return number(float(value))
        return _GRADES.get(value, _WORDS.get(value.lower()))
    return number(value)


def _amounts(sample: dict[str, Any]) -> dict[str, float | None]:
    """Without what a grader used, where the log sets that apart."""
    used, grader = list((sample.get("model_usage") or {}).values()), (sample.get("role_usage") or {}).get(_GRADER) or {}

    def amount(*keys: str) -> float | None:
        whole = total([one.get(keys[0]) for one in used])
        cached = sum(one.get(key) or 0 for one in used for key in keys[1:])
        return None if whole is None else max(0.0, whole + cached - sum(grader.get(key) or 0 for key in keys))

    return {
        "cost_usd": amount("total_cost"),
        "input_tokens": amount("input_tokens", "input_tokens_cache_read", "input_tokens_cache_write"),
        "output_tokens": amount("output_tokens"),
        TIME: number(sample.get("working_time") or sample.get("total_time")),
    }
