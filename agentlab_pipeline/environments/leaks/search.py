"""Searches a folder for a task's answer: by the project's names, and then by the text of the fix."""

import hashlib
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from agentlab_pipeline.core.archives import is_archive, unpacked
from agentlab_pipeline.core.form import MistakeError
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.environments.leaks.answer import Answer
from agentlab_pipeline.environments.leaks.changes import SOURCE
from agentlab_pipeline.environments.leaks.copies import Copies
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.leak import Leak
from agentlab_pipeline.environments.leaks.packages import MANIFESTS, project_of, release_in
from agentlab_pipeline.environments.leaks.traces import Traces
from agentlab_pipeline.environments.leaks.undo import undone
from agentlab_pipeline.tasks.trees import git

HOLDS_THE_FIX = "holds the fix"
_GO_BUILD_CACHE = b"This directory holds cached build artifacts from the Go build system."
TOOL_CACHE = re.compile(r"(^|/)node_modules/\.(cache|vite|vite-temp|vitest)/")
# A shorter file could match another project's by chance.
_DISTINCTIVE_BYTES = 20


class Search:
    def __init__(self, answer: Answer) -> None:
        self.answer = answer
        self.project = project_of(answer)

    @cached_property
    def traces(self) -> Traces:
        return Traces(self.answer)

    def by_name(self, folder: Folder) -> list[Leak]:
        return outermost(Copies(folder, self.answer, self.project, self.traces).find())

    def thoroughly(self, folder: Folder, among: Collection[str] | None = None) -> list[Leak]:
        """`among` are the files to read, if not all."""
        copies = Copies(folder, self.answer, self.project, self.traces)
        leaks = outermost([*copies.find(), *self._stores(folder)])
        covered = {path for leak in leaks for path in folder.inside(leak.path)}
        read = folder.files if among is None else sorted(folder.files.keys() & among)
        files = [leak for path in read if path not in covered for leak in self._file(folder, path)]
        for leak in files:
            # Under its own path, it lies in a checkout, which may have the hidden tests too.
            for path in self.answer.changed:
                if f"/{leak.path}".endswith(f"/{path}"):
                    leaks += copies.checkout(leak.path.removesuffix(path).rstrip("/"))
        # What a source map was made for has the same code, minified or not.
        built = (leak.path.removesuffix(".map") for leak in files if leak.path.endswith(".map"))
        files += [self._leak_with_fix(folder, path) for path in built if path in folder.files]
        return outermost([*leaks, *files])

    def is_archive_of_answer(self, path: str, content: bytes) -> bool:
        return any(self._is_manifest(*member) or self.traces.holds_fix(*member) for member in unpacked(path, content))

    def _file(self, folder: Folder, path: str) -> Iterator[Leak]:
        content = folder.read(path)
        if is_archive(content):
            if self.is_archive_of_answer(path, content):
                yield Leak(path=path, what="an archive of the project")
        elif self._is_our_program(content):
            yield Leak(path=path, what="a program built from the project")
        elif self.traces.holds_fix(path, content):
            yield self._leak_with_fix(folder, path)
        elif TOOL_CACHE.search(path) and self._is_named_after_us(path):
            yield Leak(path=path, what="a cached build of the project")
        else:
            return
        yield from (Leak(path=one, what=HOLDS_THE_FIX) for one in folder.bytecode_of(path))

    def _leak_with_fix(self, folder: Folder, path: str) -> Leak:
        can_be_undone = undone(self.traces, path, folder.read(path)) is not None
        return Leak(path=path, what=HOLDS_THE_FIX, stand_in="undone" if can_be_undone else "empty")

    def _is_manifest(self, path: str, content: bytes) -> bool:
        name = posixpath.basename(path)
        release = release_in(name, content) if name in MANIFESTS else None
        package = self.project.package_of(release)
        return bool(release and package and not release.is_older_than(package.release))

    def _is_our_program(self, content: bytes) -> bool:
        """Go writes a program's main module into it."""
        modules = (package.release.name for package in self.project.packages if package.release.ecosystem == "go")
        patterns = (rb"\nmod\t%b(/v\d+)?\t" % re.escape(module.encode()) for module in modules)
        return content.startswith(b"\x7fELF") and any(re.search(pattern, content) for pattern in patterns)

    def _is_named_after_us(self, path: str) -> bool:
        names = {package.release.name.replace("/", "_") for package in self.project.packages}
        return any(
            part.startswith((f"{name}.", f"{name}_")) or part == name for part in path.split("/") for name in names
        )

    def _stores(self, folder: Folder) -> Iterator[Leak]:
        """Folders whose files cannot be searched one by one."""
        is_go = any(package.release.ecosystem == "go" for package in self.project.packages)
        for path in folder.files:
            parent, _, name = path.rpartition("/")
            if name == "HEAD" and f"{parent}/objects" in folder.folders and self._is_our_history(folder, parent):
                yield Leak(path=parent, what="the project's git history")
            elif name == "README" and parent and is_go and folder.read(path).startswith(_GO_BUILD_CACHE):
                yield Leak(path=parent, what="Go's build cache")

    def _is_our_history(self, folder: Folder, repository: str) -> bool:
        changed = {path: file.content for path, file in self.answer.changed.items() if SOURCE.search(path)}
        contents = [*changed.values(), *map(self.answer.before, changed)]
        blobs = (b"blob %d\0%b" % (len(content), content) for content in contents if len(content) >= _DISTINCTIVE_BYTES)
        asked = "".join(f"{hashlib.sha1(blob, usedforsecurity=False).hexdigest()}\n" for blob in blobs)
        # A partial clone would fetch what it lacks.
        options = ("--git-dir=.", "-c", "protocol.allow=never")
        with suppress(MistakeError):
            return b" blob " in git(
                folder.root / repository, *options, "cat-file", "--batch-check", stdin=asked.encode()
            )
        return True


def outermost(leaks: Iterable[Leak]) -> list[Leak]:
    """The first for each path, and none that lies in another."""
    by_path: dict[str, Leak] = {}
    for leak in leaks:
        by_path.setdefault(leak.path, leak)
    return [leak for path, leak in sorted(by_path.items()) if not any(above in by_path for above in folders_of(path))]
