"""Collects what a project and its tests require, from wherever Python projects say so."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from agentlab_pipeline.environments.recipes.python import poetry
from agentlab_pipeline.environments.recipes.python.imported import WELL_KNOWN, WELL_KNOWN_PLUGINS, imported_by_tests
from agentlab_pipeline.environments.recipes.python.interpreter import Interpreter
from agentlab_pipeline.environments.recipes.python.manifests import Manifests
from agentlab_pipeline.environments.recipes.python.tox import tox_lines
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project

REQUIREMENTS_FILE = re.compile(r"(^|/)([^/]*(requirements|constraints)[^/]*|requirements[^/]*/[^/]+)\.(txt|in|pip)$")
_FOR_TESTS = re.compile(r"(dev-)?(unit-?)?(py)?test(s|ing)?(-(core|base|deps))?")
_FOR_WORK = re.compile(r"dev(el|elop|elopment)?|ci")
# Linters, and tools for documents and releases. They make up most of a `dev` list, and change often.
_NOT_FOR_TESTS = re.compile(
    r"(flake8|sphinx|mkdocs|pylint|tox|pre-commit|types|mypy|jupyter)(contrib|trings|lab)?(-.*)?|.*-(sphinx.*|stubs)"
    r"|black|ruff|isort|yapf|autopep8|autoflake|pyupgrade|pycodestyle|pydocstyle|pep8.*|pyflakes|bandit|safety|prek"
    r"|(based)?pyright|pytype|pyrefly|ty|nox|twine|bump.*version|towncrier|codespell|furo|myst-parser|pip-tools"
    r"|coveralls|codecov|ipython|ipdb|notebook|check-manifest|pytest-(sugar|randomly|watch|flake8|mypy|black|pylint)"
)

# From a project's manifests to the requirement lines that its build backend gives.
AskBackend = Callable[[Manifests], list[str]]


class Requirements:
    def __init__(self, project: Project, python: Interpreter, ask_backend: AskBackend) -> None:
        self._project, self._python, self._ask_backend = project, python, ask_backend
        self._seen: set[tuple[str, ...]] = set()
        self.wanted: set[str] = set()
        self.constraints: set[str] = set()
        # The project, and those in the same tree that it needs, by folder.
        self.local: dict[str, Manifests] = {}
        own = Manifests(project, project.folder)
        self._add_project(own, ())
        self._add_for_tests(own)
        # The tests of a workspace's member often need what its root lists.
        root = Manifests(project, "")
        if project.folder and root.tool("uv", "workspace"):
            groups = self._groups(root)
            for name in _named(groups, _FOR_TESTS) or _named(groups, _FOR_WORK):
                self._add_group(root, name)
        if (project.settings.extras, project.settings.groups, project.settings.requirements) == (None, None, None):
            self._add_imported(own)

    def _add_imported(self, own: Manifests) -> None:
        """Each as another of the project's lists gives it."""
        missing = imported_by_tests(self._project) - {Requirement(line).name for line in self.wanted}
        lists = [*self._extras(own).values(), *self._groups(own).values()]
        lists += [own.text(path).splitlines() for paths in self._files(own).values() for path in paths]
        lines = [line for lines in lists for line in lines if isinstance(line, str)]
        for line in (*lines, *WELL_KNOWN, *WELL_KNOWN_PLUGINS):
            line = re.sub(r"""(\s(#|--|\\)|;\s*extra\s*==\s*["'][^"']*["']\s*$).*""", "", line)
            if (found := self._parsed(line, "")) and (name := canonicalize_name(found.name)) in missing:
                missing.remove(name)
                self._add_requirement(own, found, essential=False)

    def _add_for_tests(self, own: Manifests) -> None:
        settings, minor = self._project.settings, self._python.version[1]
        extras, groups, files = self._extras(own), self._groups(own), self._files(own)

        def from_tox(key: str) -> list[str]:
            return [
                canonicalize_name(name) for line in tox_lines(own, key, minor) for name in re.split(r"[,\s]+", line)
            ]

        chosen_extras = _named(extras, _FOR_TESTS) + [name for name in from_tox("extras") if name in extras]
        chosen_groups = _named(groups, _FOR_TESTS) + [name for name in from_tox("dependency_groups") if name in groups]
        chosen_files = _named(files, _FOR_TESTS)
        # A `dev` list is the last resort, but for uv's and Poetry's, which those tools always install.
        deps = tox_lines(own, "deps", minor)
        if not (chosen_extras or chosen_groups or chosen_files):
            chosen_extras, chosen_groups, chosen_files = (_named(one, _FOR_WORK) for one in (extras, groups, files))
        elif own.tool("poetry") or not chosen_groups:
            chosen_groups += _named(groups, _FOR_WORK)
        if not self._dependencies(own):
            chosen_files += [name for name in ("", "base", "main") if name in files]
        for name in _checked(settings.extras, extras, "extra", chosen_extras):
            self._add_project(own, [name])
        for name in _checked(settings.groups, groups, "dependency group", chosen_groups):
            self._add_group(own, name)
        for path in settings.requirements or ():
            if own.path(path) not in self._project.files:
                raise InstallError(f"There is no {own.path(path)}, which `install.requirements` names.")
        paths = [path for name in chosen_files for path in files[name]]
        self._add_lines(
            own, [f"-r {path}" for path in (paths if settings.requirements is None else settings.requirements)]
        )
        if settings.requirements is None:
            self._add_lines(own, [line for line in deps if "{" not in line])
        hatch = own.tool("hatch", "envs")
        for table in [hatch[name] for name in ("test", "tests", "hatch-test", "default") if name in hatch][:1]:
            self._add_lines(own, [*table.get("dependencies", []), *table.get("extra-dependencies", [])])
            self._add_project(own, table.get("features", []))

    def _add_project(self, manifests: Manifests, extras: Iterable[str]) -> None:
        if manifests.folder not in self.local:
            self.local[manifests.folder] = manifests
            self._add_lines(manifests, self._dependencies(manifests), essential=True)
            self.constraints.update(manifests.tool("uv").get("constraint-dependencies", []))
        for name in map(canonicalize_name, extras):
            if self._is_new("extra", manifests.folder, name):
                self._add_lines(manifests, self._extras(manifests).get(name, []), extra=name)

    def _add_group(self, manifests: Manifests, name: str) -> None:
        if self._is_new("group", manifests.folder, name):
            for entry in self._groups(manifests).get(name, []):
                if isinstance(entry, dict):
                    self._add_group(manifests, canonicalize_name(entry.get("include-group", "")))
                else:
                    self._add_lines(manifests, [entry])

    def _add_lines(
        self, manifests: Manifests, lines: Iterable[str], *, essential: bool = False, extra: str = "", at: str = ""
    ) -> None:
        """`at` is the folder, from the project's, of the requirements file that holds them."""
        for line in lines:
            line = re.sub(r"(^|\s)(#|--hash|--config-settings).*", "", line).strip()
            if found := re.fullmatch(r"(-r|--requirement|-c|--constraint)[\s=]*(\S.*)", line):
                self._add_file(manifests, posixpath.join(at, found[2]), constraints="-c" in found[1])
            elif found := re.fullmatch(
                r"(?:(?:-e|--editable)[\s=]*(?:file:)?(?![\w+]+://)|file:|(?=\.))([^\[#;]+)(?:\[(.*)\])?.*", line
            ):
                folder = manifests.path(found[1].strip()).removeprefix(".")
                if (other := Manifests(self._project, folder)).is_package:
                    self._add_project(other, re.findall(r"[\w.-]+", found[2] or ""))
            elif requirement := self._parsed(line, extra):
                self._add_requirement(manifests, requirement, essential)

    def _add_file(self, manifests: Manifests, path: str, *, constraints: bool) -> None:
        if self._is_new("file", manifests.path(path), str(constraints)):
            lines = manifests.text(path).replace("\\\n", " ").splitlines()
            if constraints:
                parsed = (self._parsed(re.sub(r"(^|\s)(#|--).*", "", line), "") for line in lines)
                self.constraints.update(f"{one.name}{one.specifier}" for one in parsed if one and one.specifier)
            else:
                self._add_lines(manifests, lines, at=posixpath.dirname(path))

    def _add_requirement(self, manifests: Manifests, requirement: Requirement, essential: bool) -> None:
        name = requirement.name = canonicalize_name(requirement.name)
        if local := self._local_project(manifests, name):
            self._add_project(local, requirement.extras)
        elif essential or not _NOT_FOR_TESTS.fullmatch(name) or self._is_used(name):
            # Only registries can be reached. For a tool of the tests, a release is likely to do.
            requirement.url, requirement.marker = requirement.url if essential else None, None
            self.wanted.add(str(requirement))

    def _parsed(self, line: str, extra: str) -> Requirement | None:
        """None for an option, an address with no name, or one that is for another platform or Python."""
        try:
            requirement = Requirement(re.sub(r"([<>]=?\s*[\d.]+)\.\*", r"\1", line))
            applies = not requirement.marker or requirement.marker.evaluate(self._python.markers() | {"extra": extra})
        except (InvalidRequirement, ValueError):
            return None
        return requirement if applies else None

    def _local_project(self, manifests: Manifests, name: str) -> Manifests | None:
        if known := next((one for one in self.local.values() if one.name == name), None):
            return known
        sources = Manifests(self._project, "").tool("uv", "sources") if manifests.folder else {}
        source = _by_name(sources | manifests.tool("uv", "sources")).get(name)
        if not isinstance(source, dict) or not (source.get("workspace") or "path" in source):
            return None
        folders = [
            posixpath.dirname(path) for path in self._project.files if path.endswith(("pyproject.toml", "setup.py"))
        ]
        candidates = (Manifests(self._project, folder) for folder in sorted(folders, key=len))
        return next((one for one in candidates if one.name == name), None)

    def _is_used(self, name: str) -> bool:
        """By a command of the task's own, or by an import outside the documents."""
        if re.search(rf"\b{re.escape(name)}\b", self._project.own_commands):
            return True
        module = name.replace("-", "_").replace("ipython", "IPython").encode()
        imported = re.compile(rb"^\s*(from|import) %b\b" % re.escape(module), re.MULTILINE)
        return any(
            module in file.content and imported.search(file.content)
            for path, file in self._project.files.items()
            if path.endswith(".py") and not re.search(r"(^|/)(docs?/|scripts/|examples/|noxfile)", path)
        )

    def _dependencies(self, manifests: Manifests) -> list[str]:
        if manifests.needs_its_backend:
            return [line for line in self._ask_backend(manifests) if not re.search(r"\bextra\s*==", line)]
        table = manifests.tool("poetry", "dependencies")
        standard: list[str] = manifests.pyproject.get("project", {}).get("dependencies", [])
        return standard or list(poetry.requirements(table, self._python.release))

    def _extras(self, manifests: Manifests) -> dict[str, list[str]]:
        extras = _by_name(manifests.pyproject.get("project", {}).get("optional-dependencies", {}))
        table = _by_name(manifests.tool("poetry", "dependencies"))
        for name, members in _by_name(manifests.tool("poetry", "extras")).items():
            chosen = {str(member): table[member] for member in map(canonicalize_name, members) if member in table}
            extras[name] = list(poetry.requirements(chosen, self._python.release, optional=True))
        for line in self._ask_backend(manifests) if manifests.needs_its_backend else ():
            for name in re.findall(r"""\bextra\s*==\s*["']([^"']+)""", line):
                extras[canonicalize_name(name)] = [*extras.get(canonicalize_name(name), []), line]
        return extras

    def _groups(self, manifests: Manifests) -> dict[str, list[Any]]:
        tables = {name: group.get("dependencies", {}) for name, group in manifests.tool("poetry", "group").items()}
        release, groups = self._python.release, dict[str, list[Any]]()
        for name, entries in [
            *manifests.pyproject.get("dependency-groups", {}).items(),
            *manifests.tool("pdm", "dev-dependencies").items(),
            *((name, list(poetry.requirements(table, release))) for name, table in tables.items()),
            ("dev", list(poetry.requirements(manifests.tool("poetry", "dev-dependencies"), release))),
            ("dev", manifests.tool("uv").get("dev-dependencies", [])),
        ]:
            if entries:
                groups.setdefault(canonicalize_name(name), []).extend(entries)
        return groups

    def _files(self, manifests: Manifests) -> dict[str, list[str]]:
        """Requirements files by what they are for, such as `test` for tests/requirements.txt."""
        files: dict[str, list[str]] = {}
        for path in self._project.inside(self._project.files):
            compiled = path.endswith(".in") and manifests.text(path.removesuffix("in") + "txt")
            if path.count("/") < 2 and REQUIREMENTS_FILE.search(path) and "constraints" not in path and not compiled:
                words = re.split(r"[-_./]+", path.lower().rpartition(".")[0])
                files.setdefault("-".join(dict.fromkeys(w for w in words if w not in ("", "requirements"))), []).append(
                    path
                )
        return files

    def _is_new(self, *key: str) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new


def _by_name(table: Mapping[str, Any]) -> dict[str, Any]:
    return {canonicalize_name(name): value for name, value in table.items()}


def _named(lists: Collection[str], pattern: re.Pattern[str]) -> list[str]:
    return list(filter(pattern.fullmatch, lists))


def _checked(chosen: Collection[str] | None, known: Collection[str], what: str, default: list[str]) -> list[str]:
    """A suite's commits share their settings, and an older one may lack some of the names, but not all."""
    if chosen is None:
        return default
    found: list[str] = [name for name in map(canonicalize_name, chosen) if name in known]
    if chosen and not found:
        raise InstallError(f"The project has no {what} {' or '.join(chosen)}. It has: {', '.join(known) or 'none'}.")
    return found
