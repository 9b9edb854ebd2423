"""The tokens, names and strings of a source file."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from tree_sitter import Node

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.mining.prompt.lexed import Token, tokens_of
from agentlab_pipeline.tasks.fix import Fix
from agentlab_pipeline.tasks.project.syntax import MOST_SOURCE_BYTES, ancestors, children, family_of, parse, text_of

WORD = re.compile(r"[^\W\d][\w$]*")
_STRINGS = {
    "string",
    "concatenated_string",
    "template_string",
    "interpreted_string_literal",
    "raw_string_literal",
    "regex",
}
_PLACEHOLDERS = ("interpolation", "template_substitution")
# As str.format, % and Go's Printf write them.
_FORMAT_FIELD = re.compile(r"\{[\w.!:\[\]]*\}|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]")
# Also as Rust formats, and as Perl and PHP interpolate.
_LEXED_FIELD = re.compile(rf"{_FORMAT_FIELD.pattern}|\{{\w*:[^{{}}]*\}}|\$[a-z]\w*")
_QUOTES = re.compile(r"""(?s)\A(?:qq?|%[qQ]|[rb]#*)?(["'`({/])(.*)(?:\1|[)}])#*\Z""")
_ONLY_LAYOUT = {";", ",", "(", ")", "parenthesized_expression", "formal_parameters", "line_continuation"}
_GROUPS_OR_TITLES = re.compile(r"(?:\w+\.)?(?:describe|suite|context|it|test|specify|Run)\b")


@dataclass(frozen=True)
class Text:
    """A string literal. Between two of its parts stands something that is computed."""

    template: str
    parts: tuple[str, ...]
    # From 0.
    lines: range
    # No pattern, and not the name of what is imported.
    is_plain: bool


class Edit:
    """What a commit does to one source file."""

    def __init__(self, fix: Fix, path: str) -> None:
        self.path = path
        self.before, self.after = (files.get(path, File(b"")).content for files in (fix.before, fix.after))

    @cached_property
    def added_lines(self) -> dict[int, str]:
        """By number, from 0."""
        old, new = ([line.strip() for line in content.split(b"\n")] for content in (self.before, self.after))
        spans = (span for span in SequenceMatcher(None, old, new).get_opcodes() if span[0] in ("replace", "insert"))
        return {n: new[n].decode(errors="replace") for *_, start, end in spans for n in range(start, end) if new[n]}

    def is_added(self, lines: range) -> bool:
        return any(line in self.added_lines for line in lines)

    @cached_property
    def added_names(self) -> list[Node]:
        """The identifiers in the added lines of a file that is parsed."""
        return [node for node in _names_in(self.path, self.after) if self.is_added(lines_of(node))]

    @cached_property
    def added_words(self) -> list[tuple[int, str]]:
        """The same for a file in any language, each with its line."""
        return [(line, word) for line, word in words_in(self.path, self.after) if line in self.added_lines]

    @cached_property
    def added_texts(self) -> list[Text]:
        return [text for text in texts_in(self.path, self.after) if self.is_added(text.lines)]


def root_of(path: str, content: bytes) -> Node | None:
    return parse(path, content) if family_of(path) and len(content) <= MOST_SOURCE_BYTES else None


def code_tokens(path: str, content: bytes) -> list[str]:
    """The same for two files that differ only in layout, quotes, comments and docstrings."""
    if (root := root_of(path, content)) is None:
        lexed = [token.text for token in tokens_of(path, content) if token.text not in (",", ";")]
        return lexed or ["".join(content.decode(errors="replace").split())]
    tokens = []
    for node in _code_under(root):
        if node.type in _STRINGS and node.is_named:
            tokens.append(re.sub(r"\\?['\"`]", "", text_of(node)))
        elif node.type == "block":
            # In Python nothing else shows where a block ends.
            tokens.append(str(sum(not is_docstring(one) for one in children(node))))
        elif node.type not in _ONLY_LAYOUT:
            tokens.append(node.type if node.child_count else text_of(node))
    return tokens


def words_in(path: str, content: bytes) -> list[tuple[int, str]]:
    """The identifiers, each with its line."""
    lexed = [(token.line, token.text) for token in tokens_of(path, content) if token.kind in ("word", "function")]
    return lexed or [(node.start_point[0], text_of(node)) for node in _names_in(path, content)]


def lines_of(node: Node) -> range:
    return range(node.start_point[0], node.end_point[0] + 1)


def _names_in(path: str, content: bytes) -> list[Node]:
    root = root_of(path, content)
    nodes = _code_under(root, into_strings=True) if root else ()
    return [node for node in nodes if "identifier" in node.type and not node.child_count]


def texts_in(path: str, content: bytes) -> list[Text]:
    """Without docstrings and the titles of tests."""
    if (root := root_of(path, content)) is None:
        return list(_lexed_texts(tokens_of(path, content)))
    return [text for node in _code_under(root) if (text := _as_text(node)) and not _is_title(node)]


def _lexed_texts(tokens: list[Token]) -> Iterator[Text]:
    for at, token in enumerate(tokens):
        before = next((one.text for one in reversed(tokens[max(0, at - 2) : at]) if one.text != "("), "")
        if token.kind in ("string", "pattern") and not _GROUPS_OR_TITLES.fullmatch(before) and before != "subtest":
            template = re.sub(r"\\(['\"])", r"\1", _QUOTES.sub(r"\2", token.text))
            is_plain = token.kind == "string" and not before.startswith(("require", "include", "import"))
            lines = range(token.line, token.line + 1 + template.count("\n"))
            yield Text(template, tuple(_LEXED_FIELD.split(template)), lines, is_plain)


def is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and [child.type for child in node.named_children] == ["string"]


def is_imported(node: Node) -> bool:
    return any(above.type.startswith("import") for above in ancestors(node))


def _code_under(root: Node, *, into_strings: bool = False) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type != "comment" and not is_docstring(node):
            yield node
            if into_strings or node.type not in _STRINGS:
                pending += reversed(node.children)


def _as_text(node: Node) -> Text | None:
    if node.type not in _STRINGS or not node.is_named:
        return None
    pieces = [
        piece
        for one in (node.named_children if node.type == "concatenated_string" else [node])
        for piece in one.named_children
    ]
    template = ""
    for piece in pieces:
        if piece.type in _PLACEHOLDERS:
            template += _field(piece)
        elif piece.type not in ("string_start", "string_end", "regex_flags"):
            template += re.sub(r"\\(['\"`])", r"\1", text_of(piece))
    return Text(
        template, tuple(_FORMAT_FIELD.split(template)), lines_of(node), node.type != "regex" and not is_imported(node)
    )


def _field(placeholder: Node) -> str:
    """Only a plain name is kept, since an expression is part of the fix."""
    expression = text_of(placeholder.named_children[0]) if placeholder.named_children else ""
    name = expression.rpartition(".")[2] if re.fullmatch(r"[\w.]+", expression) else "..."
    return f"{{{name}{text_of(placeholder.child_by_field_name('type_conversion'))}}}"


def _is_title(node: Node) -> bool:
    arguments = node.parent
    call = arguments.parent if arguments and arguments.named_children[:1] == [node] else None
    function = call.child_by_field_name("function") if call and call.type == "call_expression" else None
    return bool(function and _GROUPS_OR_TITLES.match(text_of(function)))
