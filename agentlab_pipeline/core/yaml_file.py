"""Reads the YAML that users write. Scalars stay as they were typed, and every error names its line."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, JsonValue, ValidationError
from pydantic_core import ErrorDetails

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import Location, MistakeError, fold, quoted

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
# Both are counted with aliases expanded.
MAX_NODES = 50_000
MAX_TEXT = 5_000_000

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_MOST_ERRORS_SHOWN = 10
_HINTS = {
    rb"^ *\t": "Indent with spaces, not tabs.",
    rb"^```": "Remove the code fence.",
    "\N{NO-BREAK SPACE}".encode(): "There is a no-break space here: type a plain one.",
    rb"^[ -]*\w+:[^\s/]": "A colon needs a space after it.",
    rb"^[ -]*\w+: [^\"'{\[]*: ": "Text that holds a colon needs quotes around it.",
}

Model = TypeVar("Model", bound=BaseModel)


class Unquoted(str):
    """A scalar typed without quotes. YAML itself would read `no` as false, and `1.10` as 1.1."""


def _as_json(value: object) -> object:
    if isinstance(value, dict):
        return {key: _as_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    if not isinstance(value, Unquoted):
        return value
    try:
        return json.loads(value.lower(), parse_constant=lambda _: str(value))
    except ValueError:
        return str(value)


# Free-form data, in which an unquoted number, `true` or `false` is what it would be in JSON.
JsonObject = Annotated[dict[str, JsonValue], BeforeValidator(_as_json)]


class _Place(NamedTuple):
    path: Path
    line: int
    # The last key that was typed: a location may hold keys that a shorthand stands for.
    key: str
    # How many parts of the location were found.
    depth: int


class YamlFile:
    def __init__(self, path: Path, root: yaml.Node) -> None:
        self.path = path
        self._root = root
        self._nodes = self._text = 0
        # A file whose keys were merged into `data`, under this one's. Items of its lists follow this one's.
        self.base: YamlFile | None = None
        self.data = self._convert(root, depth=0)

    def validate(self, model: type[Model]) -> Model:
        try:
            return model.model_validate(self.data)
        except ValidationError as invalid:
            raise BadInputError("\n".join(map(self._explain, invalid.errors()[:_MOST_ERRORS_SHOWN]))) from None

    def error(self, message: str, *location: str | int) -> BadInputError:
        place = self._find(location)
        return BadInputError(f"{place.path}:{place.line}: {message}")

    @contextmanager
    def at(self, *location: str | int) -> Iterator[None]:
        """Reports a mistake that is found inside the block at that place in the file."""
        try:
            yield
        except MistakeError as mistake:
            raise self.error(str(mistake), *location, *mistake.location) from None

    def _explain(self, problem: ErrorDetails) -> str:
        location, cause = problem["loc"], problem.get("ctx", {}).get("error")
        if isinstance(cause, MistakeError):
            return str(self.error(str(cause), *location, *cause.location))
        if problem["type"] == "missing":
            return str(self.error(f"{quoted(location[-1])} is missing", *location))
        key = self._find(location).key
        expected = "Input should be `key: value` lines" if problem["type"] in ("model_type", "dict_type") else None
        return str(
            self.error(f"{key}: {expected or cause or problem['msg']} (got {quoted(problem['input'])})", *location)
        )

    def _find(self, location: Location) -> _Place:
        node = marked = self._root
        key, depth, in_base = "the file", 0, list(location)
        for at, part in enumerate(location):
            if isinstance(part, int):
                items = node.value if isinstance(node, yaml.SequenceNode) else [marked]
                if depth == at and part >= len(items):
                    in_base[at] = part - len(items)
                elif part < len(items) and (depth == at or isinstance(node, yaml.SequenceNode)):
                    node = marked = items[part]
                    depth += 1
            elif isinstance(node, yaml.MappingNode):
                exact = [entry for entry in node.value if entry[0].value == part]
                if entries := exact or [entry for entry in node.value if fold(entry[0].value) == fold(part)]:
                    marked, node = entries[0]
                    key, depth = part, depth + 1
        here = _Place(self.path, int(marked.start_mark.line) + 1, key, depth)
        there = self.base._find(tuple(in_base)) if self.base else here
        return there if there.depth > here.depth else here

    def _refuse(self, node: yaml.Node, message: str) -> BadInputError:
        return BadInputError(f"{self.path}:{node.start_mark.line + 1}: {message}")

    def _convert(self, node: yaml.Node, depth: int) -> object:
        self._nodes += 1
        if self._nodes > MAX_NODES or self._text > MAX_TEXT or depth > MAX_DEPTH:
            limits = f"{MAX_NODES:,} entries, {MAX_TEXT:,} characters or {MAX_DEPTH} levels"
            raise self._refuse(node, f"too large: with its aliases expanded, the file passes {limits}")
        if isinstance(node, yaml.SequenceNode):
            return [self._convert(item, depth + 1) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return self._convert_mapping(node, depth)
        self._text += len(node.value)
        if getattr(node, "style", None):
            return node.value
        return None if node.value in _NULLS else Unquoted(node.value)

    def _convert_mapping(self, node: yaml.MappingNode, depth: int) -> dict[str, object]:
        merged: dict[str, object] = {}
        own: dict[str, object] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, "a key must be text")
            if key.value in own:
                raise self._refuse(key, f"duplicate key: {quoted(key.value)} is given twice")
            converted = self._convert(value, depth + 1)
            if key.value != "<<":
                own[key.value] = converted
                continue
            for source in converted if isinstance(converted, list) else [converted]:
                if not isinstance(source, dict):
                    raise self._refuse(key, "`<<` merges mappings only")
                merged = source | merged
        return merged | own


def read_yaml(path: Path) -> YamlFile:
    if not path.is_file():
        raise BadInputError(f"{path}: {'this is a folder, not a file' if path.is_dir() else 'no such file'}")
    if path.stat().st_size > MAX_BYTES:
        raise BadInputError(f"{path}: too large: the limit is {MAX_BYTES:,} bytes")
    try:
        content = path.read_bytes()
        _check_depth(path, content)
        root = yaml.compose(content, _LOADER)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        opened = f" ({error.context} on line {error.context_mark.line + 1})" if error.context_mark else ""
        line = mark.line + 1 if mark else 1
        raise BadInputError(f"{path}:{line}: not valid YAML: {error.problem}{opened}{_hint(content, line)}") from None
    except yaml.reader.ReaderError as error:
        raise BadInputError(f"{path}: not UTF-8 text: {error.reason} at byte {error.position}") from None
    except OSError as error:
        raise BadInputError(f"{path}: {error.strerror}") from None
    if root is None:
        raise BadInputError(f"{path}:1: the file is empty")
    return YamlFile(path, root)


def _hint(content: bytes, line: int) -> str:
    """The parser's own words do not name these. It may notice one only on the next line."""
    nearby = content.splitlines()[max(0, line - 2) : line]
    return next((f". {hint}" for sign, hint in _HINTS.items() if any(re.search(sign, text) for text in nearby)), "")


def _check_depth(path: Path, content: bytes) -> None:
    """Composing recurses, in C, so deep nesting has to be refused first."""
    depth = 0
    for event in yaml.parse(content, _LOADER):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            line = event.start_mark.line + 1 if event.start_mark else 1
            raise BadInputError(f"{path}:{line}: nested more than {MAX_DEPTH} levels deep")
