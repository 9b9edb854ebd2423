"""The tests that a source file declares."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.tasks.project.syntax import (
    MOST_SOURCE_BYTES,
    ancestors,
    children,
    family_of,
    find,
    parse,
    text_of,
)

FUNCTIONS = ("arrow_function", "function_expression")
_GO_TEST = re.compile(r"Test(?![a-z])\w*")
_NOT_A_CALLBACK = ("object", "number", "string", "template_string", "spread_element")
_MODIFIERS = r"(?:\.(?:only|concurrent|sequential|serial|each|for|skipIf|runIf))*"
_OTHER_NAMES = re.compile(
    r"""\b(?:test|it) as (\w+)|\bimport (\w+)[^;\n]*["']node:test["']|\b(\w+) = require\(["']node:test["']\)[^.]"""
    r"|\b(\w+) = \w+\.extend\b"
)
_GROUP = re.compile(r"(?:\w+\.)?(?:describe|suite|context)(?:\.(?:only|concurrent|sequential))*")
# Where a table's values go into a title.
_PLACEHOLDER = re.compile(r"%[a-zA-Z#$]|\$[\w.#]+")


@dataclass(frozen=True, eq=False)
class Declaration:
    """One test as it is written. It runs once for each of its cases."""

    path: str
    # The title's fixed parts. Between two of them stands something that is computed.
    title: tuple[str, ...]
    # The function, or in JavaScript whatever gives it.
    node: Node
    # It is declared whatever the code under test says or holds.
    unconditional: bool
    # Without spaces, to tell whether it was changed.
    source: str
    # It has subtests, and Node's report lists only those.
    is_parent: bool = False
    # In JavaScript: a table or a loop declares it for each of its values.
    is_parametrised: bool = False

    @property
    def line(self) -> int:
        return self.node.start_point[0] + 1

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"


@lru_cache(maxsize=4096)
def declarations(path: str, content: bytes) -> list[Declaration]:
    family = family_of(path)
    if family is None or len(content) > MOST_SOURCE_BYTES:
        return []
    return list({"python": _python, "javascript": _javascript, "go": _go}[family](path, parse(path, content)))


@once_per_file
def declared_in(path: str, file: File) -> list[Declaration]:
    return declarations(path, file.content)


def _squeezed(node: Node) -> str:
    return "".join(text_of(node).split())


def _python(path: str, root: Node) -> Iterator[Declaration]:
    for function in find(path, root, "(function_definition)"):
        name, above = text_of(function.child_by_field_name("name")), {node.type for node in ancestors(function)}
        whole = function.parent if function.parent and function.parent.type == "decorated_definition" else function
        if name.startswith("test") and "function_definition" not in above:
            plain = above <= {"module", "class_definition", "block", "decorated_definition"}
            yield Declaration(path, (name,), function, plain, _squeezed(whole))


def _go(path: str, root: Node) -> Iterator[Declaration]:
    for function in find(path, root, "(function_declaration)"):
        name, parameters = text_of(function.child_by_field_name("name")), function.child_by_field_name("parameters")
        if _GO_TEST.fullmatch(name) and re.fullmatch(r"\(\s*\w*\s*\*(\w+\.)?T,?\s*\)", text_of(parameters)):
            yield Declaration(path, (name,), function, True, _squeezed(function))


def _javascript(path: str, root: Node) -> Iterator[Declaration]:
    names = {"it", "test", "specify", *(name for found in _OTHER_NAMES.findall(text_of(root)) for name in found)}
    declares = re.compile(rf"(?:(?:{'|'.join(filter(None, names))})(?:\.(?:test|it))?|t\w?\.test){_MODIFIERS}")
    for call in find(path, root, "(call_expression arguments: (arguments (_)))"):
        callee = _callee(call)
        if not declares.fullmatch(callee) or _is_called(call):
            continue
        arguments = children(call.child_by_field_name("arguments"))
        titled = arguments and arguments[0].type not in FUNCTIONS
        callback = next((node for node in arguments[bool(titled) :] if node.type not in _NOT_A_CALLBACK), None)
        options = "".join(text_of(node) for node in arguments if node.type == "object")
        # Such a test passes by throwing.
        if callback is None or re.search(r"\b(todo|fails|expectFailure)\b", options):
            continue
        tabled = callee.endswith((".each", ".for"))
        title = _title(arguments[0], tabled) if titled else ("", "")
        is_parent = bool(re.search(r"\bt\w?\.test\(", text_of(callback)))
        plain, repeated = not tabled and _is_plain(call), tabled or any(map(_repeats, ancestors(call)))
        yield Declaration(path, title, callback, plain, _squeezed(call), is_parent, repeated)


def _repeats(node: Node) -> bool:
    if node.type != "call_expression":
        return node.type in ("for_statement", "for_in_statement", "while_statement")
    function = node.child_by_field_name("function")
    method = text_of(function.child_by_field_name("property")) if function else ""
    return method in ("forEach", "map", "flatMap", "each") or _callee(node).endswith((".each", ".for"))


def _callee(call: Node) -> str:
    """As `test.each`, for `test.each(table)(title, body)`."""
    names: list[str] = []
    node = call.child_by_field_name("function")
    while node and node.type in ("call_expression", "member_expression"):
        if node.type == "member_expression":
            names.insert(0, text_of(node.child_by_field_name("property")))
        node = node.child_by_field_name("object" if node.type == "member_expression" else "function")
    return ".".join([text_of(node), *names]) if node and node.type == "identifier" else ""


def _is_called(call: Node) -> bool:
    return call.parent is not None and call.parent.child_by_field_name("function") == call


def _title(node: Node, tabled: bool) -> tuple[str, ...]:
    if node.type == "binary_expression" and text_of(node.child_by_field_name("operator")) == "+":
        left, right = (_title(side, tabled) for side in children(node))
        return (*left[:-1], left[-1] + right[0], *right[1:])
    if node.type not in ("string", "template_string"):
        return ("", "")
    parts = [""]
    for piece in node.named_children:
        text = text_of(piece)
        if piece.type == "string_fragment":
            first, *more = _PLACEHOLDER.split(text) if tabled else [text]
            parts[-1:] = [parts[-1] + first, *more]
        elif text in ("\\'", '\\"', "\\`", "\\\\"):
            parts[-1] += text[1]
        else:
            parts.append("")
    return tuple(parts)


def _is_plain(call: Node) -> bool:
    """It stands at the top of the file, or only in groups that do, with no `if` beside it that could return early."""
    for node in ancestors(call):
        if node.type == "call_expression":
            if not _GROUP.fullmatch(text_of(node.child_by_field_name("function"))):
                return False
        elif node.type in ("program", "statement_block"):
            if any(child.type == "if_statement" for child in node.named_children):
                return False
        elif node.type not in (*FUNCTIONS, "expression_statement", "arguments", "await_expression"):
            return False
    return True
