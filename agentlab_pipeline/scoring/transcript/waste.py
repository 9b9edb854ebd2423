"""Turns that did nothing for the task."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.transcript import Reply, ToolCall
from agentlab_pipeline.scoring.source.code import without_installed
from agentlab_pipeline.scoring.transcript.calls import command_of, is_mcp, paths_of
from agentlab_pipeline.scoring.transcript.shell import Step, steps_of
from agentlab_pipeline.tasks.trees import MAX_FILES
from agentlab_pipeline.workspace.sandbox import WORKSPACE

Waste = Literal["documentation", "ascii_art", "server_start"]
KINDS: tuple[Waste, ...] = ("documentation", "ascii_art", "server_start")

_DOCUMENT = re.compile(
    r"\.(md|markdown|rst|adoc)$"
    r"|(readme|summary|guide|notes|instructions|quick.?start|features|start.here|report|changelog)[\w-]*(\.txt)?$",
    re.IGNORECASE,
)
_ASKS_FOR_DOCUMENTS = re.compile(r"\b(readme|docs|documentation|documentaci[oó]n|documenta|document (it|the|your))\b")
_FORBIDS = re.compile(r"\b(no|not|don't|never|without|sin)\b")
_DECORATION = re.compile(r"[\u2500-\u25ff\u2700-\u27bf\U0001f300-\U0001faff]|[=*#_~/\\|+-]{3}")
_FEWEST_DECORATIONS = 10
_SERVER = re.compile(
    r"python[\d.]* -m (http\.server|SimpleHTTPServer)|php -S|(serve|http-server|live-server|lite-server)(@\S+)?( |$)"
    r"|vite( (dev|serve|preview|-.*)\b|$)|(npm|yarn|pnpm) (run )?(dev|start|serve|preview)( |$)|node \S*server\.[cm]?js"
)
_VISIT = re.compile(r"\b(curl|wget|nc|playwright|puppeteer|chromium|pytest|npm (run )?test)\b|fetch\(|urlopen|requests")
_IDLE = frozenset({"cd", "sleep", "echo", "printf", "true", "mkdir", "kill", "pkill", "head", "tail", "wait", "clear"})


def wasted_turns(replies: Sequence[Reply], prompt: str, baseline: Mapping[str, File]) -> dict[int, Waste]:
    """The turns, counted from 1, in which every call was waste, each with the kind of its first.

    The replies hold usual calls.
    """
    documents = _Documents(prompt, baseline)
    wasted: dict[int, Waste] = {}
    visited_later = False
    for number, reply in reversed(list(enumerate(replies, 1))):
        kinds: list[Waste | None] = []
        for call in reversed(reply.tool_calls):
            steps = steps_of(command_of(call))
            visited_later = visited_later or _visits(call, steps)
            kinds.insert(0, _waste_in(call, steps, documents, visited_later))
            if any(map(_starts_server, steps)):
                visited_later = False
        if kinds and all(kinds) and kinds[0]:
            wasted[number] = kinds[0]
    return dict(sorted(wasted.items()))


@lru_cache(maxsize=2 * MAX_FILES)
def _is_document(path: str) -> bool:
    return bool(_DOCUMENT.search(path))


class _Documents:
    def __init__(self, prompt: str, baseline: Mapping[str, File]) -> None:
        self._existing = {path for path in without_installed(baseline) if _is_document(path)}
        # A sentence that points to a document which the agent was given asks for no new one.
        given = {PurePosixPath(path).name.lower() for path in self._existing}
        self._requests = " ".join(
            sentence
            for sentence in re.split(r"[.;!?]\s|\n", prompt.lower())
            if not _FORBIDS.search(sentence) and not any(name in sentence for name in given)
        )

    def is_unasked(self, path: str) -> bool:
        name = PurePosixPath(path).name
        exists = posixpath.normpath(path).removeprefix(f"{WORKSPACE}/") in self._existing
        if not _DOCUMENT.search(name) or exists or name.lower() in self._requests:
            return False
        planned = "plan" in name.lower() and re.search(r"\bplan", self._requests)
        return not (planned or _ASKS_FOR_DOCUMENTS.search(self._requests))


def _waste_in(call: ToolCall, steps: list[Step], documents: _Documents, visited_later: bool) -> Waste | None:
    if call.name in ("write", "edit"):
        return "documentation" if all(map(documents.is_unasked, paths_of(call))) else None
    busy = [step for step in steps if not _only_prints(step)]
    if not busy:
        return "ascii_art" if steps and len(_DECORATION.findall(command_of(call))) >= _FEWEST_DECORATIONS else None
    if all(step.writes and all(map(documents.is_unasked, step.writes)) for step in busy):
        return "documentation"
    return "server_start" if all(map(_starts_server, busy)) and not visited_later else None


def _only_prints(step: Step) -> bool:
    shows_text = step.program == "cat" and step.has_here_document
    is_idle = step.program in _IDLE and not (step.program in ("head", "tail") and _names_a_file(step))
    return not step.writes and (shows_text or is_idle)


def _names_a_file(step: Step) -> bool:
    return any("." in word and not word.endswith(".log") for word in step.words[1:])


def _starts_server(step: Step) -> bool:
    return bool(_SERVER.match(" ".join([step.program, *step.words[1:]])))


def _visits(call: ToolCall, steps: list[Step]) -> bool:
    """Whether the call could have talked to a server. Any script that the agent runs could."""
    if call.name in ("browser", "web_fetch") or is_mcp(call):
        return bool(re.search(r"localhost|127\.0\.0\.1", json.dumps(call.arguments)))
    others = [step for step in steps if not (_starts_server(step) or _only_prints(step) or step.program == "cat")]
    return any(
        _VISIT.search(" ".join(step.words)) or re.fullmatch(r"node|python[\d.]*|bash|sh|.*\.sh", step.program)
        for step in others
    )
