"""Makes a stub from a source file before and after its fix, in Python, JavaScript, TypeScript or Go."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from agentlab_pipeline.tasks.project.syntax import TYPESCRIPT, children, family_of, find, parse, text_of

_FUNCTIONS = {
    "python": "(function_definition)",
    "javascript": "[(function_declaration) (method_definition) (arrow_function)]",
    "go": "[(function_declaration) (method_declaration)]",
}
_COMMON_JS_EXPORT = re.compile(r"^(?:module\.)?exports\.(\w+) *=", re.MULTILINE)


def with_new_names(path: str, before: str, after: str) -> str:
    """The old text, and an idle function for each public name that the fix adds."""
    old = dict(_stubs(path, before))
    return before + "".join(f"\n{stub}\n" for name, stub in _stubs(path, after) if name not in old)


def with_idle_functions(path: str, before: str, after: str) -> str:
    """The old text, in which the functions that the fix changes do nothing."""
    content = before.encode()
    for function in reversed(changed_functions(path, before, after)):
        body = function.child_by_field_name("body")
        assert body
        idle = {"python": "pass", "javascript": "{}", "go": _go_body(function)}[family_of(path) or ""]
        content = content[: body.start_byte] + idle.encode() + content[body.end_byte :]
    return content.decode()


def changed_functions(path: str, before: str, after: str) -> list[Node]:
    """The outermost ones, in the old text."""
    found: list[Node] = []
    for function in find(path, parse(path, before.encode()), _FUNCTIONS[family_of(path) or ""]):
        if text_of(function) not in after and (not found or found[-1].end_byte <= function.start_byte):
            found.append(function)
    return found


def _stubs(path: str, text: str) -> Iterator[tuple[str, str]]:
    family = family_of(path)
    for statement in children(parse(path, text.encode())):
        node = statement.child_by_field_name("declaration") or statement.child_by_field_name("definition") or statement
        named = children(node)[0] if node.type == "lexical_declaration" else node
        name = text_of(named.child_by_field_name("name"))
        if family == "python" and node.type in ("function_definition", "class_definition") and name[0] != "_":
            yield name, f"def {name}(*args, **kwargs):\n    pass"
        elif family == "go" and node.type in ("function_declaration", "method_declaration") and name[0].isupper():
            head = text_of(node).removesuffix(text_of(node.child_by_field_name("body")))
            yield text_of(node.child_by_field_name("receiver")) + name, head + _go_body(node)
        elif statement.type == "export_statement" and name and not node.type.startswith(("type", "interface")):
            signature = "(..._: any[]): any" if path.endswith(TYPESCRIPT) else "()"
            yield name, f"export function {name}{signature} {{}}"
    if family == "javascript":
        yield from ((name, f"module.exports.{name} = function () {{}};") for name in _COMMON_JS_EXPORT.findall(text))


def _go_body(function: Node) -> str:
    result = function.child_by_field_name("result")
    types = [result] if result else []
    if result and result.type == "parameter_list":
        types = [
            one.child_by_field_name("type") or one
            for one in children(result)
            for _ in one.children_by_field_name("name") or [None]
        ]
    return f"{{ return {', '.join(f'*new({text_of(one)})' for one in types)} }}"
