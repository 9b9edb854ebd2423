"""What the hidden tests demand that no one could guess: the fix's new names, signatures and messages."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise, product

from tree_sitter import Node

from agentlab_pipeline.mining.prompt.definition import Definition
from agentlab_pipeline.mining.prompt.definitions import definitions
from agentlab_pipeline.mining.prompt.lexed import is_lexed
from agentlab_pipeline.mining.prompt.source import WORD, Edit, Text, is_imported, texts_in, words_in
from agentlab_pipeline.tasks.fix import Fix
from agentlab_pipeline.tasks.project.roles import is_code
from agentlab_pipeline.tasks.project.syntax import family_of, text_of

_EXCEPTION = re.compile(r"[A-Z]\w*(?:Error|Warning|Exception)|Err[A-Z]\w*")
_THROWN = re.compile(
    r"\b(?:throw|raise) +(?:new +)?\\?(?:\w+(?:\.|::|\\))*?([A-Z]\w*(?=\.new\b|[^\w.:\\]|$)|\w+(?=\())"
)
_MISSING = re.compile(
    r"(?:no attribute|not have the attribute|cannot import name|no field or method|unknown field|undefined:) '?([\w$]+)"
    r"|([\w$]+)\)? is not a (?:function|constructor)"
)
LONGEST_TEXT = 300
# A shorter string is in many a test by chance.
_SHORTEST_VALUE = 4
_TYPE_NAMES = {"string", "number", "object", "boolean", "function", "undefined", "symbol", "true", "false", "utf-8"}


@dataclass(frozen=True)
class Demands:
    # New, or with other parameters.
    definitions: list[Definition]
    # Options, keys and exception types.
    names: list[str]
    # Messages and other strings, with `{name}` for what is computed.
    texts: list[str]
    # New files that the tests import.
    modules: list[str]

    def __len__(self) -> int:
        return len(self.definitions) + len(self.names) + len(self.texts) + len(self.modules)


class Interface:
    """Where a fix and its tests meet."""

    def __init__(self, fix: Fix, code: Iterable[str]) -> None:
        self.fix = fix
        self.code = [Edit(fix, path) for path in code]
        self.tests = [Edit(fix, path) for path in fix.hidden.written]
        self.before = {(e.path, *key): one for e in self.code for key, one in definitions(e.path, e.before).items()}
        self.after = {(e.path, *key): one for e in self.code for key, one in definitions(e.path, e.after).items()}

    def demands(self, failures: str = "") -> Demands:
        """`failures` is what the tests printed on the starter, which may name what reading them does not show."""
        missing = {"".join(found) for found in _MISSING.findall(failures)}
        new = (one for key, one in self.after.items() if key not in self.before and one.name in missing)
        found = [
            replace(one, imported_from=self._source_of(one)) for one in dict.fromkeys([*self._definitions(), *new])
        ]
        listed = {word for one in found for word in WORD.findall(one.signature)}
        named = dict.fromkeys([*self._names(), *self._thrown(), *self._new_words()])
        names = [name for name in named if name not in listed]
        texts = [text for text in dict.fromkeys(self._texts()) if text not in names]
        return Demands(found, names, texts, list(self._modules()))

    @cached_property
    def tested_words(self) -> set[str]:
        """Those of the added test code, and the names in its strings, as in `patch("package.module.name")`."""
        dotted = (text for text in self._tested_texts if re.fullmatch(r"[\w./@-]+", text))
        return self._tested_names | {word for text in dotted for word in WORD.findall(text)}

    @cached_property
    def _tested_names(self) -> set[str]:
        """Without the tests' own helpers."""
        own = {one.name for e in self.tests for one in definitions(e.path, e.after).values() if not one.owner}
        imported = {text_of(node) for edit in self.tests for node in edit.added_names if _is_borrowed(node)}
        return ({word for edit in self._read_tests for _, word in edit.added_words} - own) | imported

    @cached_property
    def _read_tests(self) -> list[Edit]:
        """Code among the tests' data is only text."""
        return [e for e in self.tests if family_of(e.path) or (is_lexed(e.path) and e.path in self.fix.roles.tests)]

    @cached_property
    def _tested_texts(self) -> list[str]:
        """Each line of a snapshot or a fixture counts as one."""
        return [
            text
            for edit in self.tests
            for text in (
                [t.template for t in edit.added_texts] if edit in self._read_tests else edit.added_lines.values()
            )
        ]

    def _definitions(self) -> Iterator[Definition]:
        old_places = {(_package(path), owner, name): one for (path, owner, name), one in self.before.items()}
        moved = {(owner, name) for path, owner, name in self.before if (path, owner, name) not in self.after}
        for (path, owner, name), one in self.after.items():
            old = old_places.get((_package(path), owner, name))
            if one.called_as.rstrip("?!=") not in self.tested_words and not self._takes_a_tested_keyword(one, old):
                continue
            if old is None:
                if (owner, name) not in moved and self._is_unforeseeable(one):
                    yield one
            elif (one.is_public and not old.is_public) or self._is_called_otherwise(one, old):
                yield one

    def _is_called_otherwise(self, new: Definition, old: Definition) -> bool:
        """In JavaScript a parameter's name is its own affair, and a constructor is called all over a test file."""
        if family_of(new.path) == "javascript":
            shapes = ([re.sub(r"^[\w$]+$", "", name) for name in one.parameters or ()] for one in (new, old))
            return next(shapes) != next(shapes)
        if is_lexed(new.path):
            return new.is_public and new.parameters != old.parameters
        is_constructor = new.called_as != new.name
        return new.parameters != old.parameters and (not is_constructor or self._takes_a_tested_keyword(new, old))

    def _source_of(self, one: Definition) -> str:
        """The module that a test takes it from. In Go that is the package's folder."""
        if one.owner or (one.path, "", one.name) in self.before:
            return ""
        if family_of(one.path) == "go":
            return _package(one.path)
        name = re.escape(one.name)
        if is_lexed(one.path):
            text = "\n".join(edit.after.decode(errors="replace") for edit in self._read_tests)
            used = re.search(
                rf"((?:\w+::)*\w+)::(?:\{{[^{{}}]*)?\b{name}\b|\b(?:import|use) ([\w.\\]+)[.\\]{name};", text
            )
            return used[1] or used[2] if used else ""
        forms = (
            rf"from ([\w.]+) import (?:\([^)]*|.*)\b{name}\b",
            rf"import [^;'\"]*\b{name}\b[^;'\"]* from ['\"]([^'\"]+)",
            rf"\{{[^{{}}]*\b{name}\b[^{{}}]*\}} = require\(['\"]([^'\"]+)",
            rf"\b((?:\w+\.)*\w+)\.{name}\b",
        )
        # Another library may have the same name.
        ours = {part for path in self.fix.after for part in path.rpartition(".")[0].split("/")}
        for form, edit in product(forms, self.tests):
            for source in re.findall(form, edit.after.decode(errors="replace")):
                if source.startswith(("./", "../")) or source in (".", ".."):
                    return posixpath.normpath(f"{edit.path}/../{source}")
                if family_of(one.path) != "python" or source.rpartition(".")[2] in ours:
                    return str(source)
        return ""

    def _is_unforeseeable(self, new: Definition) -> bool:
        """Not so a method that overrides another, or something private that shares a word with the tests by chance."""
        if is_lexed(new.path):
            # Only where privacy is a matter of names can a test reach what is private.
            return new.is_public or new.name.startswith("_")
        owner = self.after.get((new.path, "", new.owner))
        if owner and re.search(r"\(| extends ", owner.signature) and any(new.name == name for *_, name in self.before):
            return new.called_as != new.name and new.called_as in self.tested_words and new.is_public
        if new.is_public:
            return not new.signature.startswith("self.") or new.name in self._tested_members
        if not new.owner:
            return family_of(new.path) != "javascript"
        is_reached = new.owner in self.tested_words or (new.path, "", new.owner) in self.before
        return is_reached and new.name in self._tested_members and new.name not in self._old_words

    def _takes_a_tested_keyword(self, new: Definition, old: Definition | None) -> bool:
        """Decorators and subclasses pass keywords on, so the tests need not name the function."""
        added = set(new.parameters or ()) - set(old.parameters or ()) if old else set()
        return new.is_public and family_of(new.path) == "python" and not added.isdisjoint(self._tested_keywords)

    @cached_property
    def _tested_members(self) -> set[str]:
        """What follows a dot in the tests or is a key there, unless the tests define it."""
        own = {one.name for edit in self.tests for one in definitions(edit.path, edit.after).values()}
        lines = "\n".join(line for edit in self.tests for line in edit.added_lines.values())
        return {"".join(found) for found in re.findall(r"\.([\w$]+)|([\w$]+):(?!=)|\"(\w+)\"", lines)} - own

    @cached_property
    def _tested_keywords(self) -> set[str]:
        names = (node for edit in self.tests for node in edit.added_names)
        passed = {text_of(node) for node in names if node.parent and node.parent.type == "keyword_argument"}
        return passed | set(self._tested_texts)

    @cached_property
    def _old_words(self) -> set[str]:
        return {word for edit in self.code for _, word in words_in(edit.path, edit.before)}

    def _names(self) -> Iterator[str]:
        keys = {text_of(node) for edit in self.tests for node in edit.added_names if _is_key(node)}
        for node in (node for edit in self.code for node in edit.added_names):
            name = text_of(node)
            if (_EXCEPTION.fullmatch(name) and name in self._tested_names and not _is_caught(node)) or (
                name not in self._old_words
                and _is_property(node)
                and (name in keys or (_is_key(node) and name in self._tested_names))
            ):
                yield name

    def _thrown(self) -> Iterator[str]:
        """Without a parser: the exception types that the fix throws and the tests name."""
        lines = (line for edit in self.code if is_lexed(edit.path) for line in edit.added_lines.values())
        return (name for line in lines for name in _THROWN.findall(line) if name in self._tested_names)

    def _new_words(self) -> Iterator[str]:
        """Without a parser: what the fix and its tests share, and the project had nowhere, such as a field or a key."""
        edits = [edit for edit in self.code if is_lexed(edit.path)]
        code, tests = ("\n".join(line for e in side for line in e.added_lines.values()) for side in (edits, self.tests))
        for word in dict.fromkeys(word for edit in edits for _, word in edit.added_words if word in self._tested_names):
            # The tests' own variable, and a library's function that the fix only calls.
            is_local = re.search(rf"(?<![.>:\w]){word}(?:: [\w<>&]+)? *=(?![=>~])|[$|]{word}\b|\bfor {word}\b", tests)
            is_only_called = not re.search(rf"(?<![.\w])(?<!->)(?<!::){word}\b(?![(.]|::|->)", code)
            is_assigned = re.search(rf"[.>]{word} *=(?![=>~])", code)
            if len(word) >= _SHORTEST_VALUE and not is_local and (is_assigned or not is_only_called):
                known = re.compile(rb"\b%b\b" % word.encode())
                files = (file.content for path, file in self.fix.before.items() if is_code(path))
                if not any(word.encode() in content and known.search(content) for content in files):
                    yield word

    def _texts(self) -> Iterator[str]:
        old = {text.parts for edit in self.code for text in texts_in(edit.path, edit.before)}
        for text in (text for edit in self.code for text in edit.added_texts):
            if text.parts in old or not text.is_plain:
                continue
            if len(text.template) > LONGEST_TEXT:
                yield from self._tested_pieces(text.template, " ".join(part for parts in old for part in parts))
            elif self._is_tested(text):
                yield text.template

    def _tested_pieces(self, template: str, old: str) -> Iterator[str]:
        """Of a script or a page, which would be much of the fix."""
        tested = [text.strip() for text in self._tested_texts]
        lines = (line.strip() for line in template.splitlines())
        pieces = [one for one in tested if one in template] + [one for one in lines if any(one in t for t in tested)]
        return (piece for piece in pieces if len(piece) >= 2 * _SHORTEST_VALUE and piece not in old)

    def _is_tested(self, text: Text) -> bool:
        fixed = " ".join(text.parts).strip()
        if len(fixed) < _SHORTEST_VALUE or fixed in _TYPE_NAMES:
            return False
        if not self._tested_phrases.isdisjoint(phrase for part in text.parts for phrase in _phrases(part)):
            return True
        if " " not in fixed:
            whole = re.compile(rf"(?<!\w){re.escape(fixed)}(?!\w)")
            return fixed in self._tested_names or any(map(whole.search, self._tested_texts))
        parts = [part.strip() for part in text.parts if len(part.strip()) >= _SHORTEST_VALUE]
        # A key that the tests use may be a word of some message too.
        keys = {other.template for edit in self.code for other in edit.added_texts}
        tested = [one for one in self._tested_texts if len(one.strip()) >= _SHORTEST_VALUE and one not in keys]
        return any(part in one or re.search(rf"\b{re.escape(one)}", part) for part in parts for one in tested)

    @cached_property
    def _tested_phrases(self) -> set[tuple[str, str]]:
        return {phrase for text in self._tested_texts for phrase in _phrases(text)}

    def _modules(self) -> Iterator[str]:
        words = (text_of(node) for edit in self.tests for node in edit.added_names if is_imported(node))
        paths = (text for text in self._tested_texts if re.fullmatch(r"[\w./@~-]+", text) and re.search("[./]", text))
        named = {*words, *(part for text in paths for part in re.split("[./]", text))}
        for edit in self.code:
            *folders, name = edit.path.rpartition(".")[0].split("/")
            is_package = name in ("index", "__init__") or family_of(edit.path) == "go"
            folder = "".join(f"{one}/" for one in folders)
            is_named = name in named or (is_lexed(edit.path) and name in self.tested_words)
            if is_package and folders and not any(path.startswith(folder) for path in self.fix.before):
                if folders[-1] in named or any(path.startswith(folder) for path in self.fix.hidden.written):
                    yield folder
            elif not is_package and edit.path not in self.fix.before and is_named:
                yield edit.path


def _package(path: str) -> str:
    """Go's files share their folder's names."""
    return path.rpartition("/")[0] if family_of(path) == "go" else path


def _phrases(text: str) -> Iterator[tuple[str, str]]:
    """Each two words in a row. Escapes are left out, as a test may match a message by a pattern."""
    return pairwise(word for word in re.findall(r"[^\W\d]+", re.sub(r"\\[a-zA-Z]", " ", text)))


def _is_borrowed(node: Node) -> bool:
    return is_imported(node) or "pattern" in node.type or "require(" in text_of(node.parent)


def _is_property(node: Node) -> bool:
    """Of a JavaScript object, unless it is called as a method."""
    call = node.parent.parent if node.parent else None
    is_called = call and call.type == "call_expression" and call.child_by_field_name("function") == node.parent
    return "property_identifier" in node.type and not is_called


def _is_key(node: Node) -> bool:
    is_in_a_pair = node.parent is not None and node.parent.type == "pair"
    return node.type.startswith("shorthand_property") or (is_in_a_pair and _is_property(node))


def _is_caught(node: Node) -> bool:
    above = node.parent
    while above and above.type in ("tuple", "attribute", "as_pattern", "parenthesized_expression"):
        above = above.parent
    return bool(above and above.type == "except_clause")
