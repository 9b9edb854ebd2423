"""The tokens of a source file in a language that has no parser here."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Name, String
from pygments.util import ClassNotFound

from agentlab_pipeline.tasks.project.roles import is_code
from agentlab_pipeline.tasks.project.syntax import family_of

Kind = Literal["word", "function", "string", "pattern", "other"]
# Lexing is slow, and a larger file is mostly generated.
_MOST_BYTES = 500_000
# Pygments would take these for Prolog, Raku and Objective-C.
_LEXERS = {"pl": "perl", "pm": "perl", "t": "perl", "h": "cpp", "xs": "c", "bats": "bash", "R": "r"}
# Rust's unit tests are no part of a fix.
_INLINE_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\s*mod \w+ \{.*?^\}")
_PIECES = re.compile(r"[^\W\d]\w*|\S")


class Token(NamedTuple):
    kind: Kind
    text: str
    # From 0.
    line: int


def is_lexed(path: str) -> bool:
    return is_code(path) and family_of(path) is None


@lru_cache(maxsize=256)
def tokens_of(path: str, content: bytes) -> list[Token]:
    """Without comments. A string is one token, with its quotes, and `{...}` for what is computed."""
    if not is_lexed(path) or len(content) > _MOST_BYTES:
        return []
    try:
        named = _LEXERS.get(path.rpartition(".")[2])
        lexer = get_lexer_by_name(named) if named else get_lexer_for_filename(path)
    except ClassNotFound:
        return []
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    text = _INLINE_TESTS.sub(lambda found: "\n" * found[0].count("\n"), text)
    return list(_joined(lexer.get_tokens_unprocessed(f"{text}\n")))


def _joined(pieces: Iterator[tuple[int, tuple[str, ...], str]]) -> Iterator[Token]:
    line, string, start, depth = 0, "", 0, 0
    for _, kind, text in pieces:
        # Ruby's `:symbol` is a name.
        is_string = kind in String and kind not in String.Symbol and kind not in String.Doc
        if kind in String.Interpol and text.endswith("{"):
            string, depth = string + "{...}" * (not depth), depth + 1
        elif depth:
            depth -= kind in String.Interpol and text.endswith("}")
        elif kind in String.Regex:
            yield Token("pattern", text, line)
        elif is_string:
            start = start if string else line
            string += "{...}" if kind in String.Interpol else text
        elif text:
            if string:
                yield Token("string", string, start)
                string = ""
            if (kind not in Comment or kind in Comment.Preproc) and kind not in String.Doc:
                for piece in _PIECES.findall(text):
                    is_word = piece.isidentifier()
                    yield Token(
                        "other" if not is_word else "function" if kind in Name.Function else "word", piece, line
                    )
        line += text.count("\n")
    if string:
        yield Token("string", string, start)
