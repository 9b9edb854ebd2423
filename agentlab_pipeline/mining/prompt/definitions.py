"""What a source file offers to other files: functions, types, their members, and constants."""

import inspect
import re
from collections.abc import Iterator
from dataclasses import replace

from tree_sitter import Node

from agentlab_pipeline.mining.prompt.definition import Definition
from agentlab_pipeline.mining.prompt.outline import outline
from agentlab_pipeline.mining.prompt.source import is_docstring, lines_of, root_of
from agentlab_pipeline.tasks.project.syntax import children, family_of, find, text_of

_JAVASCRIPT_FUNCTIONS = ("arrow_function", "function_expression", "generator_function")
_JAVASCRIPT_TYPES = ("class_declaration", "abstract_class_declaration", "interface_declaration", "enum_declaration")
_EXPORTED_LATER = re.compile(r"\bexport\s*(?:default\s+\w+|\{[^}]*\})|\bexports\b[^=\n]*=\s*(?:\{[^}]*\}|[\w$]+)")


def definitions(path: str, content: bytes) -> dict[tuple[str, str], Definition]:
    """By owner and name. Of several, as with overloads, the last counts."""
    root, family = root_of(path, content), family_of(path)
    if root is None or family is None:
        return {(one.owner, one.name): one for one in outline(path, content)}
    found = _python(path, root) if family == "python" else (_go if family == "go" else _javascript)(path, root)
    return {(one.owner, one.name): one for one in found}


def _field(node: Node, name: str) -> str:
    return text_of(node.child_by_field_name(name))


def _head(node: Node, body: Node | None) -> str:
    """The text before the body, on one line."""
    text = (node.text or b"")[: (body.start_byte if body else node.end_byte) - node.start_byte].decode(errors="replace")
    text = " ".join(re.sub(r"(?m)\s(?:#|//) .*$", "", text).split())
    return re.sub(r",? \)", ")", text.replace("( ", "(")).rstrip(" :=;,{")


def _comment_above(node: Node) -> str:
    lines: list[str] = []
    while (above := node.prev_named_sibling) and above.type == "comment":
        if above.end_point[0] + 1 < node.start_point[0]:
            break
        lines[:0] = text_of(node := above).removesuffix("*/").splitlines()
    return "\n".join(re.sub(r"^\s*(?://+|/\*+|\*|#:?) ?", "", line) for line in lines).strip()


def _python(path: str, scope: Node, owner: str = "") -> Iterator[Definition]:
    def is_public(name: str) -> bool:
        return not owner.startswith("_") and (not name.startswith("_") or name.endswith("__"))

    for statement in children(scope):
        node = statement.child_by_field_name("definition") or statement
        body, name = node.child_by_field_name("body"), _field(node, "name")
        if node.type in ("function_definition", "class_definition") and body:
            first = children(body)[0] if children(body) else body
            doc = "".join(map(text_of, find(path, first, "(string_content)"))) if is_docstring(first) else ""
            marks = [text_of(one) for one in children(statement) if one.type == "decorator"]
            kinds = [mark for mark in marks if re.fullmatch(r"@\w*(?:property|classmethod|staticmethod)", mark)]
            listed = node.child_by_field_name("parameters")
            names = tuple(re.findall(r"^\**\w*", text_of(one))[0] for one in children(listed)) if listed else None
            signature = " ".join([*kinds, _head(node, body)])
            yield Definition(
                path, owner, name, signature, is_public(name), lines_of(node), inspect.cleandoc(doc), names
            )
            if node.type == "class_definition":
                for target in find(path, body, "(assignment left: (attribute))"):
                    if attribute := re.fullmatch(r"self\.(\w+)", _field(target, "left")):
                        doc = _comment_above(target.parent or target)
                        is_open = is_public(name) and is_public(attribute[1])
                        yield Definition(path, name, attribute[1], attribute[0], is_open, lines_of(target), doc)
                # A class inside another is that one's own affair.
                yield from (replace(one, is_public=False) if owner else one for one in _python(path, body, name))
        elif node.type == "expression_statement" and (value := children(node)[0]).type == "assignment":
            if (name := _field(value, "left")).isidentifier():
                signature = _head(value, value.child_by_field_name("right"))
                yield Definition(path, owner, name, signature, is_public(name), lines_of(node), _comment_above(node))
        elif node.type in ("if_statement", "else_clause", "elif_clause", "try_statement", "except_clause", "block"):
            yield from _python(path, node, owner)


def _go(path: str, root: Node) -> Iterator[Definition]:
    def defined(owner: str, name: str, signature: str, node: Node, types: tuple[str, ...] | None = None) -> Definition:
        is_public = name[:1].isupper() and not owner[:1].islower()
        return Definition(path, owner, name, signature, is_public, lines_of(node), _comment_above(node), types)

    for node in children(root):
        if node.type in ("function_declaration", "method_declaration"):
            receiver = re.search(r"(\w+)(?:\[.*\])?\s*\)$", _field(node, "receiver"))
            types = [
                _field(one, "type")
                for one in children(node.child_by_field_name("parameters"))
                for _ in one.children_by_field_name("name") or [one]
            ]
            head = _head(node, node.child_by_field_name("body"))
            owner = receiver[1] if receiver else ""
            yield defined(owner, _field(node, "name"), head, node, (*types, _field(node, "result")))
        elif node.type in ("type_declaration", "const_declaration", "var_declaration"):
            keyword = node.type.partition("_")[0]
            for spec in find(path, node, "[(type_spec) (type_alias) (const_spec) (var_spec)]"):
                kind = spec.child_by_field_name("type")
                members = find(path, kind, "[(field_declaration) (method_elem)]") if kind and keyword == "type" else []
                written = text_of(kind).partition("{")[0].strip()
                commented = spec if spec.start_point[0] > node.start_point[0] else node
                for name in map(text_of, spec.children_by_field_name("name")):
                    yield defined("", name, f"{keyword} {name} {written}".strip(), commented)
                    for member in members:
                        for field in map(text_of, member.children_by_field_name("name")):
                            yield defined(name, field, _head(member, None), member)


def _javascript(path: str, root: Node) -> Iterator[Definition]:
    exported_later = set(re.findall(r"[\w$]+", " ".join(_EXPORTED_LATER.findall(text_of(root)))))
    for statement in children(root):
        declared = statement.child_by_field_name("declaration") or statement
        is_list = declared.type in ("lexical_declaration", "variable_declaration", "expression_statement")
        for node in children(declared) if is_list else [declared]:
            owner, _, name = (_field(node, "name") or _field(node, "left")).rpartition(".")
            if not re.fullmatch(r"[\w$]+", name):
                continue
            is_public = statement.type == "export_statement" or name in exported_later or bool(owner)
            owner = "" if owner.endswith("exports") else owner.removesuffix(".prototype")
            yield _javascript_definition(path, owner, name, node, statement, is_public)
            body = node.child_by_field_name("body" if node.type in _JAVASCRIPT_TYPES else "value")
            if body and (node.type in _JAVASCRIPT_TYPES or body.type == "object_type"):
                for member in children(body):
                    if own := _field(member, "name") or _field(member, "property"):
                        is_open = not re.match(r"[#_]", own) and not text_of(member).startswith("private ")
                        yield _javascript_definition(path, name, own, member, member, is_open)


def _javascript_definition(
    path: str, owner: str, name: str, node: Node, statement: Node, is_public: bool
) -> Definition:
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    function = value if value and value.type in _JAVASCRIPT_FUNCTIONS else node
    listed = function.child_by_field_name("parameters")
    names = tuple(_field(one, "pattern") or _field(one, "left") or text_of(one) for one in children(listed))
    signature = _head(node, function.child_by_field_name("body") or value).removesuffix(" =>")
    is_public = is_public and not name.startswith("_")
    return Definition(
        path, owner, name, signature, is_public, lines_of(node), _comment_above(statement), names if listed else None
    )
