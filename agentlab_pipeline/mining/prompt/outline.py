"""What a source file defines, as far as its tokens and its indentation show."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from agentlab_pipeline.mining.prompt.definition import Definition
from agentlab_pipeline.mining.prompt.lexed import Token, tokens_of

_MODIFIERS = r"(?:(?:pub(?:\([\w ]+\))?|[a-z]+) +)*?"
_TYPE = re.compile(
    rf"{_MODIFIERS}(?:class|module|defmodule|package|struct|enum|trait|interface|record|object|protocol|type)"
    r" +(?:\w+(?:::|\.))*([A-Z]\w*)|impl\b(?:<.*?>)? +(?:.* for +)?([A-Z]\w*)"
)
_FUNCTION = re.compile(
    rf"{_MODIFIERS}(?:defp?|fn|func?|function|sub|proc) +&?(?:([\w.]+)[.:])?(\w+[?!=]?)"
    r"|(?:local +)?(?:([\w.]+)\.)?(\w+) *= *function\b"
)
_CONSTANT = re.compile(r"(?:# *define +|(?:[\w<>()\[\]]+ +)*)([A-Z][A-Z0-9_]{2,})(?: *(?::[^:=]+)?=(?![=>~])| |\()")
_PRIVATE = re.compile(r"(?:\w+ +)*?(?:private|local|defp|my)\b|pub\(")
_COMMENT = re.compile(r"(?:#+(?![\[!a-z])|//[/!]?|/\*+|\*(?!/)|---?) ?(.*?)(?: *\*/)?|\*/")
_MOST_HEAD_LINES = 8


def outline(path: str, content: bytes) -> Iterator[Definition]:
    """Overloads come as one."""
    same = defaultdict(list)
    for one in _definitions(path, content):
        same[one.owner, one.name].append(one)
    for first, *others in same.values():
        heads = dict.fromkeys(one.signature for one in (first, *others) if one.parameters is not None and one.is_public)
        parameters = tuple(name for one in (first, *others) for name in one.parameters or ())
        doc = "\n\n".join(dict.fromkeys(one.doc for one in (first, *others) if one.doc and one.is_public))
        together = replace(first, signature="; ".join(heads), parameters=parameters, doc=doc, is_public=True)
        yield together if heads else first


def _definitions(path: str, content: bytes) -> Iterator[Definition]:
    lines, tokens = content.decode("utf-8-sig", errors="replace").split("\n"), tokens_of(path, content)
    functions = {token.line: token.text for token in reversed(tokens) if token.kind == "function"}
    starts = {token.line: token.kind for token in reversed(tokens)}
    # Each with its indentation, its first line, and whether what follows in it is private.
    owners: list[tuple[int, str, str, bool]] = []
    for number in sorted(line for line, kind in starts.items() if kind != "string"):
        line = lines[number].strip()
        indent = len(lines[number]) - len(lines[number].lstrip())
        while owners and indent <= owners[-1][0] and line != "{" and not re.fullmatch(r"p[a-z]+:?", line):
            owners.pop()
        _, owner, opening, is_closed = owners[-1] if owners else (0, "", "", False)
        if owners and re.fullmatch(r"(?:private|protected|public):?", line):
            owners[-1] = (*owners[-1][:3], not line.startswith("public"))
        head, parameters = _head(lines[number : number + _MOST_HEAD_LINES]), None
        if kind := _TYPE.match(line):
            # Perl's package lasts to the next.
            package = re.match(r"package ([\w:]+)", line)
            name, owner = kind[1] or kind[2], "" if package else owner
            owners.append((-1, package[1], line, False) if package else (indent, name, line, False))
            if kind[2]:
                continue
        elif (function := _FUNCTION.match(line)) or (number in functions and _is_a_head(path, line, indent)):
            name = (function[2] or function[4]) if function else functions[number]
            listed = re.search(r"\((.*)\)", head)
            parameters = tuple(part.strip() for part in listed[1].split(",")) if listed else ()
        elif (constant := _CONSTANT.match(line)) and re.match(r"#|[^(]*=", line):
            name, head = constant[1], line[: constant.end(1)]
        else:
            continue
        is_public = not (is_closed or name.startswith("_") or _is_private(path, line, opening))
        yield Definition(path, owner, name, head, is_public, range(number, number + 1), _doc(lines, number), parameters)
        if kind and re.search(r"\benum\b", kind[0]):
            for member, at in ((token.text, token.line) for token in _enum_members(tokens, number)):
                yield Definition(path, name, member, member, is_public, range(at, at + 1))


def _enum_members(tokens: list[Token], first_line: int) -> Iterator[Token]:
    depth, is_open = 0, False
    for before, token in pairwise(token for token in tokens if token.line >= first_line):
        is_open |= before.text == "{"
        depth += (before.text in ("{", "(", "[")) - (before.text in ("}", ")", "]"))
        if (is_open and not depth) or (before.text == ";" and depth <= 1):
            return
        if is_open and depth == 1 and before.text in ("{", ",", "]") and token.text[0].isupper():
            yield token


def _is_a_head(path: str, line: str, indent: int) -> bool:
    """Some lexers mark calls too. In C and Java, a type comes before a definition's name."""
    if path.endswith((".rs", ".rb", ".lua", ".pl", ".pm", ".t", ".php")):
        return False
    return not indent or bool(re.match(r"(?!return|new|throw|else)[\w<>\[\]*&:,.? ]+[ *&]\w+ *\(", line))


def _is_private(path: str, line: str, opening: str) -> bool:
    if path.endswith(".rs") and not line.startswith("pub"):
        return not re.search(r"\btrait | for ", opening)
    return bool(_PRIVATE.match(line)) or (path.endswith((".c", ".cc", ".cpp", ".cxx")) and line.startswith("static"))


def _head(lines: list[str]) -> str:
    """To the end of the line on which its brackets close, without a body."""
    head = ""
    for line in lines:
        head += " " + re.sub(r"\s(?:#|//|--) .*", "", line).strip()
        if head.count("(") <= head.count(")"):
            break
    depth = 0
    for at, letter in enumerate(head):
        depth += (letter == "(") - (letter == ")")
        if not depth and re.match(r"[{;]| => | = (?!function)", head[at:]):
            head = head[:at]
            break
        if not depth and letter == ")" and re.match(r" (?:return|local|if|end)\b", head[at + 1 :]):
            head = head[: at + 1]
            break
    return re.sub(r",? \)", ")", head.replace("( ", "(")).strip()


def _doc(lines: list[str], number: int) -> str:
    found: list[str] = []
    for line in map(str.strip, reversed(lines[:number])):
        if comment := _COMMENT.fullmatch(line):
            found.insert(0, comment[1] or "")
        elif not line.startswith(("#[", "@")):
            break
    return "\n".join(found).strip()
