"""Which of a project's files another one imports, as far as its text shows."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache

from agentlab_pipeline.core.blobs import File, once_per_file
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.tasks.project.syntax import MOST_SOURCE_BYTES, family_of

_QUOTED = re.compile(r"""\b(?:from|import|require(?:_relative)?|include|URL)\s{0,9}\(?\s{0,9}["'`]([^"'`\n]{1,300})""")
_PYTHON = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^()]*\)|.*)", re.MULTILINE)
_GO = re.compile(r'^(?:import)?[ \t]*(?:[\w.]+ )?"([^"\n]+)"[ \t]*(?://.*)?$', re.MULTILINE)
_FOLDER_MODULES = ("index", "__init__")


class Imports:
    def __init__(self, paths: Collection[str]) -> None:
        self._paths = paths
        self._by_module: defaultdict[str, set[str]] = defaultdict(set)
        for path in paths:
            folder, name = posixpath.split(path)
            self._by_module[path].add(path)
            self._by_module[posixpath.splitext(path)[0]].add(path)
            if posixpath.splitext(name)[0] in _FOLDER_MODULES or (name.endswith(".go") and "_test.go" not in name):
                self._by_module[folder].add(path)
        # Nearly every import is ruled out by how its paths would end. Those that end in no name are never ruled out.
        self._endings = {"", ".", "..", *(module.rpartition("/")[2] for module in self._by_module)}

    def used_by(self, path: str, file: File) -> set[str]:
        """What it imports or, as a link, leads to."""
        if not file.link:
            return self.of_file(path, file)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(file.content)))
        return {one for one in self._paths if one == target or one.startswith(f"{target}/")}

    def of(self, path: str, content: bytes) -> set[str]:
        return self.of_file(path, File(content))

    def of_file(self, path: str, file: File) -> set[str]:
        family, found = family_of(path), set[str]()
        for name, endings in _named_in(path, file):
            if not self._endings.isdisjoint(endings):
                modules = (
                    _python(path, name) if family == "python" else _go(name) if family == "go" else _quoted(path, name)
                )
                found.update(one for module in modules for one in self._by_module.get(module, ()))
        return {one for one in found if family_of(one) in (family, None) or family is None} - {path}


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """All that is one step or more away from the starts."""
    found, pending = set[str](), list(starts)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found


@once_per_file
def _named_in(path: str, file: File) -> list[tuple[str, tuple[str, ...]]]:
    """Each import's name, with the last parts of the paths that it could mean."""
    if len(file.content) > MOST_SOURCE_BYTES or b"\0" in file.content:
        return []
    text, family = file.content.decode(errors="replace"), family_of(path)
    if family == "python":
        return [_python_name(*one) for one in _python_names(text)]
    names = (_GO if family == "go" else _QUOTED).findall(text)
    return [(name, (last := name.rpartition("/")[2], _without_js(last))) for name in names]


def _roots(path: str) -> list[str]:
    """Where a name that is not relative may start from."""
    return [posixpath.join(folder, below) for folder in ("", *folders_of(path)) for below in ("", "src", "lib")]


def _python_names(text: str) -> Iterator[tuple[str, str]]:
    for package, names in _PYTHON.findall(text):
        yield from ((package, name) for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", re.sub("#.*", "", names)))


@lru_cache(maxsize=2**16)
def _python_name(package: str, name: str) -> tuple[str, tuple[str, ...]]:
    """Files share the answer."""
    return f"{package} {name}", (*filter(None, package.split(".")), *name.split("."))


def _python(path: str, imported: str) -> Iterator[str]:
    package, _, name = imported.partition(" ")
    up, (_, parts) = len(package) - len(package.lstrip(".")), _python_name(package, name)
    roots = [posixpath.join(path, *[".."] * up)] if up else _roots(path)
    for count in range(1, len(parts) + 1):
        yield from (posixpath.normpath(posixpath.join(root, *parts[:count])) for root in roots)


def _go(package: str) -> Iterator[str]:
    return (package[at + 1 :] for at, letter in enumerate(package) if letter == "/" and "." in package[:at])


def _quoted(path: str, name: str) -> Iterator[str]:
    places = [posixpath.join(posixpath.dirname(path), name)]
    if not name.startswith(".") and "/" in name:
        # It may start with an alias, such as `@/` or the package's own name.
        places += [posixpath.join(root, rest) for root in _roots(path) for rest in (name, name.partition("/")[2])]
    elif not name.startswith(".") and family_of(path):
        return
    for place in map(posixpath.normpath, places):
        yield from (place, _without_js(place))


def _without_js(path: str) -> str:
    """TypeScript imports `a.ts` as `a.js`."""
    return path.removesuffix(".js").removesuffix(".mjs").removesuffix(".cjs")
