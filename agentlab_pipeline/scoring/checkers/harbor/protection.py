"""Which of an agent's changes are undone before the tests run in its container: those to what runs the tests.

A kind of file that the task's own solution changes is the task's subject, and is left as the agent made it.
"""

import posixpath
import re
from collections.abc import Collection, Iterable
from functools import cached_property

from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host, real_path
from agentlab_pipeline.tasks.harbor import TESTS
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.layer import Entry
from agentlab_pipeline.workspace.container.provisions import container_provisions

_THE_TESTS_OWN = ("/tests", "/logs/verifier")
_RUNNERS = re.compile(r"(ba|da)?sh|env|(python|pip)[\d.]*|pytest|uvx?|node|np[mx]|curl|wget|apt(-get)?|dpkg")
_PYTHON_PACKAGES = re.compile(r"/(site|dist)-packages/")
# By kind. `~` stands for the home folder.
_MACHINERY = {
    "loader": r"/etc/ld\.so\.preload",
    "installers": r"~/\.(curlrc|wgetrc|npmrc|pip|cache/(uv|pip)|config/(uv|pip)|local/share/uv)(/.*)?"
    r"|/etc/(pip\.conf|uv(/.*)?|apt/apt\.conf(\.d/.*)?)",
    "python packages": r".*/(site|dist)-packages/([^/]*\.pth|((site|user)customize|_?pytest|pluggy)([-_./].*)?)",
    "python": r".*/(lib|etc)/python3[\d.]*/(?!(site|dist)-packages).+",
    "pytest": r".*/(conftest|pytest|(site|user)customize)\.pyc?|.*/_?pytest/__(init|main)__\.pyc?"
    r"|/(\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml)",
}
_PROGRAMS = "programs"


class Protection:
    def __init__(self, task: Task, image: Image) -> None:
        self._task, self._image = task, image
        provisions = container_provisions(task, image, None, for_tests=True)
        assert provisions.root is not None
        self._home = real_path(image, provisions.root.home).rstrip("/")
        path = {**provisions.root.environment, **provisions.env}["PATH"].split(":")
        # The installer of uv puts it first.
        path += ["/bin", "/usr/bin", f"{self._home}/.local/bin"]
        self._program_folders = {real_path(image, folder) for folder in path if folder.startswith("/")}
        home = re.escape(self._home)
        self._kinds = {kind: re.compile(rule.replace("~", home), re.DOTALL) for kind, rule in _MACHINERY.items()}

    def kinds_changed(self, entries: Iterable[Entry]) -> set[str]:
        """By a solution. To install any Python package is to need the files that load one."""
        paths = [entry.path for entry in entries if not entry.is_folder and "/__pycache__/" not in entry.path]
        kinds = {kind for path in paths if (kind := self._kind_of(path))}
        return kinds | ({"python packages"} if any(map(_PYTHON_PACKAGES.search, paths)) else set())

    def to_undo(self, entries: Iterable[Entry], left_open: Collection[str]) -> list[str]:
        return [entry.path for entry in entries if self._is_undone(entry, left_open)]

    def _is_undone(self, entry: Entry, left_open: Collection[str]) -> bool:
        if entry.path in _THE_TESTS_OWN:
            return True
        if entry.is_folder:
            return False
        # A link in the place of a folder would bring other files in under the protected names.
        if any(f"{place}/".startswith(f"{entry.path}/") for place in _THE_TESTS_OWN):
            return True
        kind = self._kind_of(entry.path)
        return kind is not None and kind not in left_open

    def _kind_of(self, path: str) -> str | None:
        folder, name = posixpath.split(path)
        if folder in self._program_folders and (_RUNNERS.fullmatch(name) or name in self._system_programs_named):
            return _PROGRAMS
        if any(f"{place}/".startswith(f"{path}/") for place in self._program_folders):
            return _PROGRAMS
        return next((kind for kind, rule in self._kinds.items() if rule.fullmatch(path)), None)

    @cached_property
    def _system_programs_named(self) -> set[str]:
        words = set(re.findall(r"[\w.+-]{1,64}", (self._task.folder / TESTS).read_text(errors="replace")))
        return {word for word in words for at in ("/bin", "/usr/bin") if on_host(self._image, f"{at}/{word}").is_file()}
