"""Which of a project's files another one imports, as far as its text shows."""

import os
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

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
        self._names = {module.rpartition("/")[2] for module in self._by_module}

    def used_by(self, path: str, file: File) -> set[str]:
        """What it imports or, as a link, leads to."""
        if not file.link:
            return self.of_file(path, file)
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), os.fsdecode(file.content)))
        return {one for one in self._paths if one == target or one.startswith(f"{target}/")}

    def of_file(self, path: str, file: File) -> set[str]:
        """As `of`, and quicker for a file that was asked about before."""
        return set() if self._names.isdisjoint(_names_in(path, file)) else self.of(path, file.content)

    def of(self, path: str, content: bytes) -> set[str]:
        family = family_of(path)
        found = {file for module in _modules(path, content) for file in self._by_module.get(module, ())}
        return {file for file in found if family_of(file) in (family, None) or family is None} - {path}


def reachable(starts: Iterable[str], neighbours: Callable[[str], Iterable[str]]) -> set[str]:
    """All that is one step or more away from the starts."""
    found, pending = set[str](), list(starts)
    while pending:
        new = set(neighbours(pending.pop())) - found
        found |= new
        pending += new
    return found


def _modules(path: str, content: bytes) -> Iterable[str]:
    """The paths that its imports could mean, mostly without a suffix."""
    if len(content) > MOST_SOURCE_BYTES or b"\0" in content:
        return ()
    text, family = content.decode(errors="replace"), family_of(path)
    return _python(path, text) if family == "python" else _go(text) if family == "go" else _quoted(path, text)


@once_per_file
def _names_in(path: str, file: File) -> tuple[str, ...]:
    """The last part of each of those, which takes far less room."""
    return tuple({sys.intern(module.rpartition("/")[2]) for module in _modules(path, file.content)})


def _roots(path: str) -> list[str]:
    """Where a name that is not relative may start from."""
    return [posixpath.join(folder, below) for folder in ("", *folders_of(path)) for below in ("", "src", "lib")]


def _python(path: str, text: str) -> Iterator[str]:
    for package, names in _PYTHON.findall(text):
        module = package.lstrip(".")
        up = len(package) - len(module)
        roots = [posixpath.join(path, *[".."] * up)] if up else _roots(path)
        for name in re.findall(r"(?:^|[,(])\s*([\w.*]+)", re.sub("#.*", "", names)):
            parts = [*filter(None, module.split(".")), *name.split(".")]
            for count in range(1, len(parts) + 1):
                yield from (posixpath.normpath(posixpath.join(root, *parts[:count])) for root in roots)


def _go(text: str) -> Iterator[str]:
    for package in _GO.findall(text):
        yield from (package[at + 1 :] for at, letter in enumerate(package) if letter == "/" and "." in package[:at])


def _quoted(path: str, text: str) -> Iterator[str]:
    for name in _QUOTED.findall(text):
        places = [posixpath.join(posixpath.dirname(path), name)]
        if not name.startswith(".") and "/" in name:
            # It may start with an alias, such as `@/` or the package's own name.
            places += [posixpath.join(root, rest) for root in _roots(path) for rest in (name, name.partition("/")[2])]
        elif not name.startswith(".") and family_of(path):
            continue
        for place in map(posixpath.normpath, places):
            # TypeScript imports `a.ts` as `a.js`.
            yield from (place, place.removesuffix(".js").removesuffix(".mjs").removesuffix(".cjs"))
