"""Whether the starting files' instructions and skills reached the model. It is told by their text, in any tool."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.transcript import Event, Prompt, Reply, ToolResult
from agentlab_pipeline.workspace.guidance import guidance_among

_LINES_COMPARED = 10
# Claude Code leaves these out.
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_JSON_ESCAPE = re.compile(r"\\u[0-9a-fA-F]{4}|\\[nrt]")
_WORD = re.compile(r"[^\W_]+")
_EDITING = re.compile(r"write|edit|patch", re.IGNORECASE)


def guidance_checks(events: Sequence[Event], baseline: Mapping[str, File]) -> dict[str, int]:
    """Each is absent where the starting files have nothing for it."""
    checks = {}
    instructions, skills = guidance_among(baseline)
    if instructions:
        marks = [_lines(text)[:_LINES_COMPARED] for text in instructions.values()]
        prompts = (event.text for event in events if isinstance(event, Prompt))
        sent = (_words(text) for texts in (prompts, _loaded(events)) for text in texts)
        checks["instructions_loaded"] = int(any(_holds(words, lines) for words in sent for lines in marks))
    if skills:
        bodies = [_lines(body) for body in {skill.body for skill in skills}]
        # Skills that were made from one template share lines.
        uses = Counter(line for lines in bodies for line in lines)
        marks = [([line for line in lines if uses[line] == 1] or lines)[:_LINES_COMPARED] for lines in bodies]
        checks["skill_loads"] = sum(_holds(words, lines) for words in map(_words, _loaded(events)) for lines in marks)
    return checks


def _loaded(events: Sequence[Event]) -> Iterator[str]:
    """What came after a reply. A program may hand over a skill as a prompt, and an edit may echo its file."""
    has_replied = set()
    for event in events:
        if isinstance(event, Reply):
            has_replied.add(event.parent_call_id)
        elif isinstance(event, ToolResult) and not _EDITING.fullmatch(event.name.removeprefix("apply_")):
            yield event.output
        elif isinstance(event, Prompt) and event.role == "user" and event.parent_call_id in has_replied:
            yield event.text


def _lines(text: str) -> list[str]:
    lines = map(_words, (_COMMENT.sub("", text).strip() or text).splitlines())
    return list(dict.fromkeys(line for line in lines if line.strip()))


def _words(text: str) -> str:
    """Without punctuation, since a tool may number the lines, or give them as JSON."""
    unescaped = _JSON_ESCAPE.sub(lambda m: chr(int(m[0][2:], 16)) if m[0][2:] else " ", text)
    return f" {' '.join(_WORD.findall(unescaped))} "


def _holds(words: str, lines: list[str]) -> bool:
    """Most of them, since a program may fill in a placeholder."""
    return 2 * sum(line in words for line in lines) > len(lines)
