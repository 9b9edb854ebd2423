"""Tells whether a text holds the fix, however it was laid out, quoted, bundled or minified.

Each changed file gives short pieces of its text: those that the fix brought, and anchors, which it left as they were.
A text holds the fix where it has half of a file's new pieces, and anchors too. The same idiom in another project
has no anchors around it. Among many anchors a quarter is enough, since a compiler rewrites the rest.
"""

import binascii
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from threading import Lock
from typing import NamedTuple

from ahocorasick_rs import BytesAhoCorasick, Implementation
from cachetools import LRUCache, cached

from agentlab_pipeline.environments.leaks.answer import Answer
from agentlab_pipeline.environments.leaks.changes import Change, changes_of
from agentlab_pipeline.tasks.project.syntax import family_of

PIECE = 32
# A shorter piece matches by chance.
SHORTEST_PIECE = 10
# A shorter file, such as one that holds a version, is evidence only together with the rest of the fix.
DISTINCTIVE_FILE = 120
ANCHORS_NEEDED, MANY_ANCHORS = 3, 10
_STEP = 4
_MOST_PIECES = 4000
_MOST_KEPT_BYTES = 2**28
_QUOTES = bytes.maketrans(b"'`", b'""')
_DROPPED = (b"\\n", b"\\r", b"\\t", b"export", b"const", b"let", b"var")
_NAME = re.compile(rb"(?<![.\w$])[A-Za-z_$][\w$]*")
_LONG_LINE = re.compile(rb"^.{500}", re.MULTILINE)
_INLINE_MAP = re.compile(rb"application/json;(?:charset=[\w-]+;)?base64,([A-Za-z0-9+/]+)")


def _without_blanks(text: bytes) -> bytes:
    """Without blanks, escapes and the words that a bundler changes."""
    for word in _DROPPED:
        text = text.replace(word, b"")
    return text.translate(_QUOTES, b" \t\r\n\\")


def _without_punctuation(text: bytes) -> bytes:
    """Also without what a formatter adds."""
    return _without_blanks(text).translate(None, b";,(){}")


def _without_names(text: bytes) -> bytes:
    """What a minifier keeps: properties, numbers and operators."""
    return _without_punctuation(_NAME.sub(b"", text))


# A suite's tasks search the same packages, each for its own fix, and this is most of the work.
@cached(
    LRUCache(_MOST_KEPT_BYTES, lambda text: len(text) + 200), lambda how, text: (how, len(text), hash(text)), Lock()
)
def _simplified(how: Callable[[bytes], bytes], text: bytes) -> bytes:
    return how(text)


class _Pieces(NamedTuple):
    path: str
    new: set[bytes]
    anchors: set[bytes]
    distinctive: bool

    def are_among(self, found: set[bytes]) -> bool:
        anchors, share = len(self.anchors & found), len(self.new & found) / len(self.new)
        anchored = anchors >= min(ANCHORS_NEEDED, len(self.anchors) // 2)
        return anchored and share >= (0.25 if anchors >= MANY_ANCHORS else 0.5)


class _Matcher:
    """The fix in one simplified form."""

    def __init__(self, changes: list[Change], simplify: Callable[[bytes], bytes]) -> None:
        self._simplify = simplify
        # Code that the fix only moved from one file to another is not new.
        old = b"\0".join(simplify(change.old) for change in changes)
        self._files = [pieces for change in changes if (pieces := _pieces(change, simplify, old)).new]
        self._all = sorted({piece for file in self._files for piece in file.new | file.anchors})
        self._finder = BytesAhoCorasick(self._all, implementation=Implementation.ContiguousNFA)
        self._paths = {change.path for change in changes}

    def holds_fix(self, text: bytes) -> bool:
        found = self._found(text)
        held = [file for file in self._files if found and file.are_among(found)]
        return any(file.distinctive for file in held) or (bool(held) and {file.path for file in held} == self._paths)

    def has_trace(self, text: bytes) -> bool:
        found = self._found(text)
        return any(file.new & found for file in self._files)

    def _found(self, text: bytes) -> set[bytes]:
        if not self._files:
            return set()
        matches = self._finder.find_matches_as_indexes(_simplified(self._simplify, text), overlapping=True)
        return {self._all[index] for index, _, _ in matches}


class Traces:
    def __init__(self, answer: Answer) -> None:
        self.changes = changes_of(answer)
        lengths = {change.path: len(_without_punctuation(b"".join(change.words))) for change in self.changes}
        # In a fix of a few words, punctuation is much of the evidence.
        self._plain = _Matcher(
            self.changes, _without_punctuation if max(lengths.values(), default=0) > 2 * PIECE else _without_blanks
        )
        scripts = [change for change in self.changes if family_of(change.path) == "javascript"]
        self._minified = _Matcher(
            [one for one in scripts if len(_without_names(b"".join(one.words))) > PIECE], _without_names
        )

    def holds_fix(self, name: str, content: bytes) -> bool:
        if not self.changes:
            return False
        if any(map(self._plain.holds_fix, readings_of(content))):
            return True
        return _is_minified(name, content) and self._minified.holds_fix(content)

    def has_trace(self, name: str, content: bytes) -> bool:
        """Whether any piece of the fix is there."""
        if any(map(self._plain.has_trace, readings_of(content))):
            return True
        return _is_minified(name, content) and self._minified.has_trace(content)


def _is_minified(name: str, content: bytes) -> bool:
    return family_of(name) == "javascript" and bool(_LONG_LINE.search(content))


def without_inline_maps(content: bytes) -> bytes:
    return _INLINE_MAP.sub(b"application/json;base64,e30", content)


def readings_of(content: bytes) -> Iterator[bytes]:
    """The text, and what it holds as a source map or a patch."""
    yield content
    if b"base64," in content:
        for encoded in _INLINE_MAP.findall(content):
            with suppress(binascii.Error):
                yield binascii.a2b_base64(encoded + b"==")
    if b"\n@@ -" in content:
        yield b"\n".join(line[1:] for line in content.split(b"\n") if line.startswith((b"+", b" ")))


def _pieces(change: Change, simplify: Callable[[bytes], bytes], old: bytes) -> _Pieces:
    text = simplify(b"".join(change.words))
    size = min(PIECE, len(text))
    if size < SHORTEST_PIECE:
        return _Pieces(change.path, set(), set(), False)
    step = max(_STEP, len(text) // (8 * _MOST_PIECES))
    pieces = [text[start : start + size] for start in (*range(0, len(text) - size, step), len(text) - size)]
    finder = BytesAhoCorasick(unique := list(set(pieces)), implementation=Implementation.ContiguousNFA)
    known = {unique[index] for index, _, _ in finder.find_matches_as_indexes(old, overlapping=True)}
    new = [piece for piece in pieces if piece not in known and len(set(piece)) > size // 4]
    anchors = [piece for piece in pieces[:: PIECE // _STEP] if piece in known and len(set(piece)) > size // 4]
    return _Pieces(change.path, set(new[:: len(new) // _MOST_PIECES + 1]), set(anchors), len(text) >= DISTINCTIVE_FILE)
