"""Doctests, which pytest collects from documents and from the product's own docstrings."""

import posixpath
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from tree_sitter import Node

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.tasks.project.roles import is_code
from agentlab_pipeline.tasks.project.syntax import children, find, parse, text_of

_PROMPT = ">>>"


@dataclass(frozen=True)
class Example:
    path: str
    # The function or class whose docstring holds it. Empty for a document, and for a module's own docstring.
    subject: str = ""

    def is_in(self, files: Mapping[str, File]) -> bool:
        return self.path in files and self.subject in _subjects(self.path, files[self.path].content)


class Examples:
    """Finds them by their names in a report: `docs.use.rst::use.rst`, or `src.shop.cart::shop.cart.total`."""

    def __init__(self, files: Mapping[str, File]) -> None:
        self._files = files
        self._paths: dict[str, list[str]] = {}
        for path, file in files.items():
            if _may_have_examples(path, file):
                # The runner may count from a subfolder.
                parts = path.removesuffix(".py").split("/")
                for start in range(len(parts)):
                    self._paths.setdefault(".".join(parts[start:]), []).append(path)

    def among(self, names: Iterable[str]) -> dict[str, Example]:
        return {name: example for name in names if (example := self._named(name))} if self._paths else {}

    def _named(self, name: str) -> Example | None:
        classname, _, title = name.partition("::")
        # Where the class only repeats the title, the suite's name stands in its place.
        for path in sorted(self._paths.get(classname) or self._paths.get(title, []), key=len):
            if not is_code(path):
                if title == posixpath.basename(path):
                    return Example(path)
                continue
            is_module = f".{path.removesuffix('.py').removesuffix('/__init__')}".replace("/", ".").endswith(f".{title}")
            subjects = [title.rpartition(".")[2]] * ("." in title) + [""] * is_module
            for example in (Example(path, subject) for subject in subjects):
                if example.is_in(self._files):
                    return example
        return None


def moved_away(gone: Mapping[str, Example], new_passes: Collection[str], to_fix: Collection[str]) -> set[str]:
    """Those that pass in a new place, and the old ones that went with a private name or a module's docstring."""
    endings = {name.rpartition("::")[2].rpartition(".")[2] for name in new_passes}
    titles = {name.rpartition("::")[2] for name in new_passes}
    found = set()
    for name, example in gone.items():
        is_elsewhere = example.subject in endings if example.subject else name.rpartition("::")[2] in titles
        is_private = example.subject.startswith("_") and not example.subject.endswith("__")
        is_the_modules = is_code(example.path) and not example.subject
        if is_elsewhere or (name not in to_fix and (is_private or is_the_modules)):
            found.add(name)
    return found


@once_per_file
def _may_have_examples(path: str, file: File) -> bool:
    return (path.endswith(".py") or not is_code(path)) and _PROMPT.encode() in file.content


@lru_cache(maxsize=64)
def _subjects(path: str, content: bytes) -> frozenset[str]:
    if not is_code(path):
        return frozenset([""] * (_PROMPT.encode() in content))
    root = parse(path, content)
    definitions = find(path, root, "[(function_definition) (class_definition)]")
    bodies = [(text_of(one.child_by_field_name("name")), one.child_by_field_name("body")) for one in definitions]
    return frozenset(name for name, body in [("", root), *bodies] if _has_example(body))


def _has_example(body: Node | None) -> bool:
    first = children(body)[:1]
    is_docstring = any(node.type == "string" for one in first for node in (one, *children(one)[:1]))
    return is_docstring and _PROMPT in text_of(first[0])
