"""Syntax trees of the languages whose tests can be read."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import Literal

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from agentlab_pipeline.core.paths import suffix_of

Family = Literal["python", "javascript", "go"]
# A larger file is generated, or data.
MOST_SOURCE_BYTES = 2 * 2**20
TYPESCRIPT = (".ts", ".mts", ".cts", ".tsx")
# By suffix: the family, the grammar's package and its function.
_GRAMMARS: dict[str, tuple[Family, str, str]] = {
    ".py": ("python", "tree_sitter_python", "language"),
    ".go": ("go", "tree_sitter_go", "language"),
    **dict.fromkeys((".js", ".mjs", ".cjs", ".jsx"), ("javascript", "tree_sitter_javascript", "language")),
    **dict.fromkeys(TYPESCRIPT, ("javascript", "tree_sitter_typescript", "language_typescript")),
    ".tsx": ("javascript", "tree_sitter_typescript", "language_tsx"),
}


def family_of(path: str) -> Family | None:
    grammar = _GRAMMARS.get(suffix_of(path))
    return grammar[0] if grammar else None


def parse(path: str, content: bytes) -> Node:
    return Parser(_language(PurePosixPath(path).suffix)).parse(content).root_node


def find(path: str, node: Node, pattern: str) -> list[Node]:
    """What the query's pattern matches under the node, in the order of the text."""
    found = QueryCursor(_query(PurePosixPath(path).suffix, pattern)).captures(node).get("found", [])
    return sorted(found, key=lambda match: (match.start_byte, -match.end_byte))


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def ancestors(node: Node) -> Iterator[Node]:
    """Innermost first."""
    while node.parent:
        yield (node := node.parent)


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"] if node else []


@cache
def _language(suffix: str) -> Language:
    _, package, function = _GRAMMARS[suffix]
    return Language(getattr(import_module(package), function)())


@cache
def _query(suffix: str, pattern: str) -> Query:
    return Query(_language(suffix), f"{pattern} @found")
