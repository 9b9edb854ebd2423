"""The rules of a .dockerignore. Unlike git's, they count from the top, and can take back part of a folder."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.text import decode_leniently

_TOKEN = re.compile(r"\*\*/?|\[[^\]]+\]|\\?.", re.DOTALL)
_MEANINGS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class _Rule(NamedTuple):
    ignores: bool
    pattern: re.Pattern[str]
    # The pattern as far as its first wildcard.
    start: str


class Ignored:
    def __init__(self, text: str) -> None:
        lines = (line.strip() for line in text.splitlines() if not line.startswith("#"))
        self._rules = [_rule(line) for line in lines if line.removeprefix("!")]

    def matches(self, path: str) -> bool:
        return next((rule.ignores for rule in reversed(self._rules) if rule.pattern.fullmatch(path)), False)

    def prunes(self, path: str) -> bool:
        """Whether all that it holds is ignored too."""
        exceptions = (rule.start for rule in self._rules if not rule.ignores)
        return self.matches(path) and not any(one.startswith(f"{path}/") or path.startswith(one) for one in exceptions)


def read_dockerignore(dockerfile: Path, context: Path) -> Ignored:
    places = (Path(f"{dockerfile}.dockerignore"), context / ".containerignore", context / ".dockerignore")
    file = next(filter(Path.is_file, places), None)
    try:
        return Ignored(decode_leniently(file.read_bytes()) if file else "")
    except re.error as error:
        raise BadInputError(f"{file} has a pattern that is not valid: {error.msg}.") from None


def _rule(line: str) -> _Rule:
    path = posixpath.normpath(line.removeprefix("!").strip()).lstrip("/")
    tokens = _TOKEN.findall(path)
    parts = (_MEANINGS.get(one) or (one if len(one) > 2 else re.escape(one[-1])) for one in tokens)
    pattern = re.compile(f"{''.join(parts)}(?:/.*)?", re.DOTALL)
    return _Rule(not line.startswith("!"), pattern, re.split(r"[*?\[\\]", path)[0])
