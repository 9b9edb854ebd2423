"""Splits a Dockerfile into instructions, to learn what it takes from outside. Buildah runs it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.text import decode_leniently

MOST_BYTES = 2**20
_DIRECTIVE = re.compile(r"#\s*(syntax|escape|check)\s*=\s*(.*?)\s*", re.IGNORECASE)
_FLAG = re.compile(r"""--([a-z-]+)(?:=((?:"[^"]*"|'[^']*'|[^\s"'])*))?\s+""")
_WORD = re.compile(r"""(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|\S)+""")
HEREDOC = re.compile(r"""\d*<<(-?)(["']?)([^\s<"']+)\2""")


class Heredoc(NamedTuple):
    # As it is written, such as <<'EOF'.
    opening: str
    name: str
    body: str


class Instruction(NamedTuple):
    line: int
    # In upper case.
    name: str
    flags: tuple[tuple[str, str], ...]
    rest: str
    heredocs: tuple[Heredoc, ...] = ()

    def flag(self, name: str) -> str | None:
        return next((value for key, value in self.flags if key == name), None)

    def mounts(self) -> list[dict[str, str]]:
        given = (value.split(",") for key, value in self.flags if key == "mount")
        return [dict(option.partition("=")[::2] for option in options) for options in given]

    def words(self) -> list[str]:
        """With their quotes, unless they are given as JSON."""
        with suppress(ValueError, RecursionError):
            if isinstance(listed := json.loads(self.rest), list) and all(isinstance(one, str) for one in listed):
                return listed
        return _WORD.findall(self.rest)


class Dockerfile(NamedTuple):
    text: str
    escape: str
    instructions: tuple[Instruction, ...]


def read_dockerfile(path: Path) -> Dockerfile:
    try:
        if not path.is_file():
            raise BadInputError(f"{path}: no such Dockerfile.")
        if path.stat().st_size > MOST_BYTES:
            raise BadInputError(f"{path} is too large for a Dockerfile: the limit is 1 MiB.")
        return parse_dockerfile(decode_leniently(path.read_bytes()).replace("\r\n", "\n"))
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}.") from None
    except ValueError as error:
        raise BadInputError(f"{path}, {error}.") from None


@lru_cache(maxsize=256)
def parse_dockerfile(text: str) -> Dockerfile:
    escape = "\\"
    for line in text.split("\n"):
        if not (directive := _DIRECTIVE.fullmatch(line)):
            break
        if directive[1].lower() == "escape" and directive[2] == "`":
            escape = "`"
    return Dockerfile(text, escape, tuple(_instructions(enumerate(text.split("\n"), 1), escape)))


def _instructions(lines: Iterator[tuple[int, str]], escape: str) -> Iterator[Instruction]:
    meant = ((number, line) for number, line in lines if line.strip() and not line.lstrip().startswith("#"))
    for number, line in meant:
        parts = [line]
        while parts[-1].rstrip(" \t").endswith(escape):
            parts[-1:] = parts[-1].rstrip(" \t")[:-1], next(meant, (0, ""))[1]
        name, rest = [*"".join(parts).strip().split(None, 1), "", ""][:2]
        flags = []
        while flag := _FLAG.match(rest):
            flags.append((flag[1], re.sub("[\"']", "", flag[2] or "")))
            rest = rest[flag.end() :]
        words = _WORD.findall(rest) if name.upper() in ("RUN", "COPY", "ADD") else []
        heredocs = tuple(_heredoc(found, lines, number) for found in map(HEREDOC.fullmatch, words) if found)
        yield Instruction(number, name.upper(), tuple(flags), rest, heredocs)


def _heredoc(opening: re.Match[str], lines: Iterator[tuple[int, str]], start: int) -> Heredoc:
    body: list[str] = []
    for _, line in lines:
        line = line.lstrip("\t") if opening[1] else line
        if line == opening[3]:
            return Heredoc(opening[0], opening[3], "".join(body))
        body.append(f"{line}\n")
    raise ValueError(f"line {start}: {opening[0][:50]} has no end")
