"""Takes out of a description whatever tells how the fix is made, or where."""

import keyword
import re
from functools import cached_property

from agentlab_pipeline.mining.prompt.demands import Demands, Interface
from agentlab_pipeline.mining.prompt.source import WORD, words_in

# A shorter line of the fix, such as `return None`, gives nothing away.
_SHORTEST_QUOTE = 14
_SENTENCE_END = re.compile(r"(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)(?<!\betc\.)(?<=[.!?])\s+(?=[A-Z`\"'])")
_CODE_LIKE = re.compile(
    r"`([^`]+)`|([\w$]+(?:\.[\w$]+)*(?=\()|[\w$]{2,}(?:\.[\w$]{2,})+|\w*_\w+|\b[A-Za-z][a-z]+[A-Z]\w*)"
)
_SUBJECT = (
    r"(?:(?:In `[^`]*`|[\w./-]+): )?"
    r"(?:(?:so|now|instead|also|then|just|simply|we|i|this|it|the|fix|change|commit|patch|pr|let's|will|can),? )*"
)
_HOW = re.compile(
    rf"(?i){_SUBJECT}(?:(?:re)?us|switch|mov|extract|inlin|wrap|refactor|rewrit|simplif|reorder|swap|cast|delegat|call"
    r"|replac(?=.* (?:with|by) )|hoist|factor|restructur|reimplement|stor|cach|track|record"
    r"|chang(?=\w* .* to ))(?:e|es|ed|ing|s|y|ies|ied)? "
)
_BY_DOING = re.compile(
    r"(?i),? (?:by (?!default)(?:\w+ly |not |only )?\w+ing|(?<=\w )using (?=`|an? |the ))\b.*?(?=[.!?]?$)"
)
# As in "it rounds down, so negate it first". A consequence would begin with its subject.
_SO_DO = re.compile(
    r"[,;:] (?:so|therefore|hence),? (?!(?:that|the|an?|it|they|there|this|these|no|all|any|every|each|you|when|if)\b)"
    r"(?:[a-z]+ )??(?:[a-z]+(?<!ing)(?<![^s]s)) (?:the|an?|it|its|them|this|to|for|with|`)\b.*?(?=[.!?]?$)"
)
_TELLS_THE_FIX = re.compile(
    r"(?i)(?:\bthe|\bthis|\bmy|\bone) (?:\w+ )?(?:fix|solution|workaround|approach) (?:is|was|here)\b"
    r"|\bto (?:address|fix|solve|avoid) (?:this|that)\b|\binternal(?:s|ly)\b|\bused inside\b"
)
# The `flag` of `flag.Parse` says nothing by itself.
_QUALIFIER = re.compile(r"\b[a-z]+\.(?=\w)")
_TEST = re.compile(r"\b(?:Test[A-Z]|test_)\w+")
_COMMON = {
    *keyword.kwlist,
    "null",
    "nil",
    "undefined",
    "true",
    "false",
    "str",
    "int",
    "bool",
    "string",
    "float",
    "self",
}


class Leaks:
    def __init__(self, interface: Interface, demands: Demands) -> None:
        self._interface = interface
        gone = interface.before.keys() - interface.after.keys()
        self._renames = bool(demands.definitions) and any(interface.before[key].is_public for key in gone)

    def without_leaks(self, paragraph: str) -> str:
        """A block of code stays or goes whole, and prose by the sentence."""
        if paragraph.startswith("```"):
            is_diff = re.search(r"(?m)^(?:```(?:diff|patch)|diff --git|@@ -\d|\+\+\+ |\+(?:\s|$))", paragraph)
            return "" if is_diff or self.gives_away(paragraph.strip("`")) else paragraph
        sentences = (_SO_DO.sub("", _BY_DOING.sub("", one)) for one in _SENTENCE_END.split(paragraph))
        return " ".join(one for one in sentences if not (self._tells_how(one) or self.gives_away(one)))

    def _tells_how(self, sentence: str) -> bool:
        """Where a public name changes, "move" or "switch" is the wish itself."""
        return bool(_TELLS_THE_FIX.search(sentence) or (_HOW.match(sentence) and not self._renames))

    def gives_away(self, text: str) -> bool:
        """Whether it quotes the fix, or names a changed file or something that only the fix's insides use."""
        squeezed = "".join(text.split())
        if any(line in squeezed for line in self._lines) or self._files.search(text) or _TEST.search(text):
            return True
        for code in ("".join(found) for found in _CODE_LIKE.findall(text)):
            if not self._inside_names.isdisjoint(WORD.findall(_QUALIFIER.sub("", code))):
                return True
            is_expression = re.search(r"\w\([^)]|[=!<>]=|\?\.|&&|\|\||\w\[|\w (?:=|is|in|or|and|if) \w", code)
            if is_expression and "".join(code.split()) in self._added and "".join(code.split()) not in self._tests:
                return True
        return False

    @cached_property
    def _added(self) -> str:
        return "\n".join(self._code_lines)

    @cached_property
    def _code_lines(self) -> list[str]:
        """The added lines that hold code, without their spaces."""
        return [
            "".join(edit.added_lines[number].split()).rstrip(";,{:")
            for edit in self._interface.code
            for number in {line for line, _ in edit.added_words}
        ]

    @cached_property
    def _tests(self) -> str:
        return "".join("".join(line.split()) for edit in self._interface.tests for line in edit.added_lines.values())

    @cached_property
    def _lines(self) -> list[str]:
        signatures = "".join("".join(one.signature.split()) for one in self._interface.after.values() if one.is_public)
        lines = (line for line in self._code_lines if len(line) >= _SHORTEST_QUOTE and re.search(r"[^\w.]", line))
        return [line for line in lines if line not in signatures]

    @cached_property
    def _files(self) -> re.Pattern[str]:
        """The tests' files too, which the agent does not have."""
        names = (edit.path.rpartition("/")[2] for edit in (*self._interface.code, *self._interface.tests))
        return re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})\b")

    @cached_property
    def _inside_names(self) -> set[str]:
        """What is private where the fix is, and what its code uses, but for all that the tests or a user meet."""
        interface = self._interface
        added = {edit.path: edit.added_lines.keys() for edit in interface.code}
        changed = (one for one in interface.after.values() if not added[one.path].isdisjoint(one.lines))
        public = {word for one in changed if one.is_public for word in WORD.findall(one.signature)}
        private = {one.name for one in (*interface.before.values(), *interface.after.values()) if not one.is_public}
        used = {word for edit in interface.code for _, word in edit.added_words}
        called = set(
            re.findall(r"([\w$]+)\(", " ".join(line for e in interface.code for line in e.added_lines.values()))
        )
        in_test_files = {word for edit in interface.tests for _, word in words_in(edit.path, edit.after)}
        offered = {one.name for one in interface.before.values() if one.is_public}
        inside = (private - offered) | (used & called) | (used - in_test_files - offered)
        return inside - public - interface.tested_words - _COMMON
