"""The recipes by language, and which of them a change to tests calls for."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.environments.recipes.go.recipe import GoRecipe
from agentlab_pipeline.environments.recipes.node.recipe import NodeRecipe
from agentlab_pipeline.environments.recipes.python.recipe import PythonRecipe
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project, Recipe
from agentlab_pipeline.tasks.install import Install


class Language(NamedTuple):
    recipe: type[Recipe]
    source: str
    manifests: tuple[str, ...]


RECIPES = {
    "python": Language(PythonRecipe, r"\.pyi?$", ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt")),
    "javascript": Language(NodeRecipe, r"\.([cm]?[jt]sx?|snap)$", ("package.json",)),
    "go": Language(GoRecipe, r"\.go$", ("go.mod",)),
}
# A manifest in one of these belongs to a test, and not to a project.
_TEST_DATA = re.compile(r"(^|/)_*(tests?|spec|testing|testdata|fixtures?|node_modules)_*(/|$)")


def choose_recipe(files: Mapping[str, File], tests: Collection[str], settings: Install, own_commands: str) -> Recipe:
    if settings.project and not any(path.startswith(f"{settings.project}/") for path in files):
        raise InstallError(f"There is no folder {settings.project}, which `install.project` names.")
    names = [settings.language] if settings.language else _likely_languages(files, tests)
    for name in names:
        language = RECIPES[name]
        own = [path for path in tests if re.search(language.source, path)] or tests
        folder = _project_folder(files, own, language.manifests) if settings.project is None else settings.project
        # Python needs no manifest.
        if folder is not None or (name == "python" and (settings.language or _count(tests, name))):
            return language.recipe(Project(files, folder or "", settings, own_commands))
    wanted = [manifest for name in names or RECIPES for manifest in RECIPES[name].manifests]
    raise InstallError(f"No {' or '.join(wanted)} lies above the tests.")


def arguments_for(
    files: Mapping[str, File], tests: Collection[str], settings: Install
) -> Callable[[Collection[str]], list[str]]:
    """Gives the "$@" that runs just some test files, or nothing if the project's runner cannot. It builds nothing."""
    try:
        return choose_recipe(files, tests, settings, "").runner().arguments
    except InstallError:
        return lambda _: []


def _count(paths: Collection[str], language: str) -> int:
    return sum(bool(re.search(RECIPES[language].source, path)) for path in paths)


def _likely_languages(files: Mapping[str, File], tests: Collection[str]) -> list[str]:
    """Those of the tests. A test's data may be in any language, so with nothing else the whole tree decides."""
    code = [path for path in tests if not re.search(r"(^|/)_*(testdata|fixtures?)_*/", path)]
    for paths in (code, files.keys()):
        counts = Counter({name: _count(paths, name) for name in RECIPES})
        if found := [name for name, count in counts.most_common() if count]:
            return found
    return []


def _project_folder(files: Mapping[str, File], tests: Collection[str], manifests: Collection[str]) -> str | None:
    """The one that most of the tests lie in. With no tests, the top of the tree."""
    nearest: Counter[str] = Counter()
    for path in sorted(tests) or [""]:
        above = [*reversed(folders_of(path)), ""]
        found = [folder for folder in above if any(posixpath.join(folder, name) in files for name in manifests)]
        real = [folder for folder in found if not _TEST_DATA.search(folder)]
        nearest.update((real or found)[:1])
    return nearest.most_common(1)[0][0] if nearest else None
