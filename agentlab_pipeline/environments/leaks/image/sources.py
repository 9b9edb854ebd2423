"""Finds the copies of a project's source in an image, in any language, by the names and the lines of its files.

A later commit may have rewritten the fix, so a copy counts whether or not it has the fix's text.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

from agentlab_pipeline.core.paths import all_folders, folders_of
from agentlab_pipeline.environments.leaks.answer import Answer
from agentlab_pipeline.environments.leaks.image.contents import Contents
from agentlab_pipeline.environments.leaks.leak import CHECKOUT, Leak
from agentlab_pipeline.images.account import account_in
from agentlab_pipeline.images.paths import real_path
from agentlab_pipeline.tasks.project.roles import could_be_test_code, is_code

# Where package managers install, in one of a project's own folders.
_DEPENDENCIES = (
    *("node_modules", "bower_components", ".yarn/cache", "vendor", "vendor/bundle", "vendor/cache", ".bundle", ".gem"),
    *("lua_modules", ".luarocks", "local/lib/perl5", "deps", "_opam", ".dart_tool", ".m2"),
)
# Copies there are known by their manifests.
_KNOWN_PACKAGES = re.compile(r"/(?:node_modules|site-packages|dist-packages|pkg/mod)/")
_VERSION_CONTROL = (".git", ".hg", ".svn")
# A project may be copied into these, but they hold other things too.
_SHARED = {"", "bin", "dev", "etc", "home", "lib", "lib64", "opt", "run", "sbin", "tmp", "usr", "usr/local", "var"}
_SAYS_LITTLE = re.compile(rb"[#*;]|//|/\*|--|(?:import|use|using|require|from|package)\b|.{0,9}$")
_SAMPLE, _FEWEST_LINES, _FEWEST_NAMES, _FEWEST_BYTES = 20, 3, 4, 20


class Mirror(NamedTuple):
    """A folder of the image that stands for one of the project. Each is empty for its top."""

    there: str
    here: str

    def place_of(self, path: str) -> str:
        return posixpath.join(self.there, _below(self.here, path))


def dependency_folders(contents: Contents, top: str, tracked: Collection[str]) -> list[str]:
    """What was installed into a copy of the project, from that copy's top. `tracked` are the project's own files."""
    paths, own = [_below(top, path) for path in contents.folder.inside(top)], all_folders(tracked)
    found = all_folders(paths) & {posixpath.join(folder, name) for folder in ("", *own) for name in _DEPENDENCIES}
    found |= {posixpath.dirname(path) for path in paths if path.endswith("/pyvenv.cfg")}
    found -= own
    return sorted(folder for folder in found if found.isdisjoint(folders_of(folder)))


class Sources:
    def __init__(self, contents: Contents, answer: Answer, is_shown: Callable[[str], bool]) -> None:
        self._contents, self._folder, self._answer, self._is_shown = contents, contents.folder, answer, is_shown
        self._files = answer.starter | answer.changed | answer.hidden
        self._own = answer.starter.keys() | all_folders(answer.starter)
        self._fixed = [path for path in answer.changed if is_code(path)]
        product = (path for path in answer.starter if is_code(path) and not could_be_test_code(path))
        self._sample = sorted(product, key=lambda path: (-len(answer.before(path)), path))[:_SAMPLE]
        image = contents.image
        self._home = real_path(image, image.config.env.get("HOME") or account_in(image, None).home).lstrip("/")

    def find(self) -> Iterator[Leak]:
        for mirror in self.checkouts:
            yield from self._cover(mirror)
        for mirror, matched in self._mirrors(self.checkouts).items():
            if mirror in self.checkouts and mirror.there not in _SHARED:
                continue
            if self._is_ours(mirror, matched) or mirror in self.checkouts:
                yield from self._cover_files(mirror, matched)
            else:
                hidden = (path for path in matched if path in self._answer.hidden)
                yield from (Leak(path=mirror.place_of(path), what=f"a copy of {path}") for path in hidden)

    @cached_property
    def checkouts(self) -> list[Mirror]:
        """The folders that hold the project as a whole, with its README or its manifest."""
        found = [
            mirror
            for mirror, matched in self._mirrors([]).items()
            if self._is_ours(mirror, matched) and not all(map(is_code, self._shared_names(mirror, only_files=True)))
        ]
        workdir = Mirror(real_path(self._contents.image, self._contents.image.config.workdir).lstrip("/"), "")
        if workdir.there and workdir not in found:
            has_the_fix = any(workdir.place_of(path) in self._folder.files for path in self._fixed)
            found += [workdir] * (has_the_fix or len(self._shared_names(workdir)) >= _FEWEST_NAMES)
        return sorted(found)

    def _mirrors(self, checkouts: list[Mirror]) -> dict[Mirror, list[str]]:
        """Each with the project's files that have a copy there. A checkout tells how a file reads later."""
        found = defaultdict(list)
        for path in sorted({*self._fixed, *self._sample, *filter(is_code, self._answer.hidden)}):
            for place in self._contents.by_name.get(posixpath.basename(path), ()):
                if not _KNOWN_PACKAGES.search(place) and self._is_copy(place, path, checkouts):
                    found[_mirror_of(place, path)].append(path)
        return dict(sorted(found.items()))

    def _is_copy(self, place: str, path: str, checkouts: list[Mirror]) -> bool:
        later = (mirror.place_of(path) for mirror in checkouts if _lies_in(mirror.here, path))
        versions = [self._answer.before(path), *(self._folder.read(one) for one in later if one != place)]
        versions += [self._files[path].content] if path in self._files else []
        content = self._folder.read(place)
        return any(_are_alike(content, version) for version in versions)

    def _is_ours(self, mirror: Mirror, matched: Collection[str]) -> bool:
        """Not so where the project only has a copy of another's files."""
        if any(path in self._fixed for path in matched):
            return True
        return "/" not in mirror.here and 3 * sum(path in self._sample for path in matched) >= max(6, len(self._sample))

    def _shared_names(self, mirror: Mirror, *, only_files: bool = False) -> list[str]:
        ours = self._files if only_files else self._own
        return [name for name in self._names(mirror.there) if posixpath.join(mirror.here, name) in ours]

    def _names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._folder.root / folder))  # noqa: PTH208
        except OSError:
            return []

    def _cover(self, mirror: Mirror) -> Iterator[Leak]:
        """All but the dependencies gives way to the workspace: later files, build output and history too."""
        tracked = [_below(mirror.here, path) for path in self._answer.starter if _lies_in(mirror.here, path)]
        kept = {posixpath.join(mirror.there, one) for one in dependency_folders(self._contents, mirror.there, tracked)}
        inside = self._folder.inside(mirror.there)
        kept |= {one for one in (*inside, *all_folders(inside)) if self._is_shown(one) and one != mirror.there}
        opened = {self._home, *folders_of(self._home), *all_folders(kept), *_SHARED}
        names, known = defaultdict(set), self._files.keys() | all_folders(self._files)
        for path in self._own:
            names[posixpath.dirname(path)].add(posixpath.basename(path))

        def cover(there: str, here: str) -> Iterator[Leak]:
            if there in kept:
                return
            if there not in opened:
                is_own = not here or here in self._own
                yield Leak(path=there, what=CHECKOUT, stand_in="workspace" if is_own else "empty", source=here * is_own)
                return
            for name in sorted({*self._names(there), *names[here]}):
                place, path = posixpath.join(there, name), posixpath.join(here, name)
                is_known = path in known or name in _VERSION_CONTROL
                if there in _SHARED and (not is_known or place in _SHARED or place in self._contents.of_the_system):
                    continue
                if is_known or not (there == self._home and name.startswith(".")):
                    yield from cover(place, path)

        return cover(*mirror)

    def _cover_files(self, mirror: Mirror, matched: Collection[str]) -> Iterator[Leak]:
        """Of an installed copy, which may share its folders with other packages."""
        tops = {_below(mirror.here, path).partition("/")[0] for path in matched}
        later = {
            posixpath.join(checkout.here, _below(checkout.there, place))
            for checkout in self.checkouts
            for place in self._folder.inside(checkout.there)
            if checkout.there not in _SHARED
        }
        for path in sorted(one for one in {*self._files, *later} if _lies_in(mirror.here, one)):
            if (place := mirror.place_of(path)) in self._folder.files:
                is_in_a_copy = _below(mirror.here, path).partition("/")[0] in tops
                if is_in_a_copy or self._is_copy(place, path, self.checkouts):
                    is_own, what = path in self._own, f"a copy of {mirror.here or 'the source'}"
                    yield Leak(path=place, what=what, stand_in="workspace" if is_own else "empty", source=path * is_own)


def _lies_in(folder: str, path: str) -> bool:
    return not folder or path.startswith(f"{folder}/")


def _below(folder: str, path: str) -> str:
    return path[len(folder) + 1 :] if folder else path


def _mirror_of(place: str, path: str) -> Mirror:
    there, here = place.split("/"), path.split("/")
    while there and here and there[-1] == here[-1]:
        there, here = there[:-1], here[:-1]
    return Mirror("/".join(there), "/".join(here))


@lru_cache(maxsize=256)
def _telling_lines(text: bytes) -> frozenset[bytes]:
    return frozenset(line for line in map(bytes.strip, text.splitlines()) if not _SAYS_LITTLE.match(line))


def _are_alike(one: bytes, other: bytes) -> bool:
    """Whether half of the shorter one's lines are a fifth of the other's. Comments and imports do not count."""
    ours, theirs = _telling_lines(one), _telling_lines(other)
    if ours == theirs:
        return sum(map(len, ours)) >= _FEWEST_BYTES
    fewer, more = sorted([len(ours), len(theirs)])
    return len(ours & theirs) >= max(_FEWEST_LINES, fewer / 2, more / 5)
