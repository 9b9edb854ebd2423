"""Reads a Python project's settings files."""

import configparser
import posixpath
import re
import tomllib
from contextlib import suppress
from functools import cached_property
from typing import Any

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from agentlab_pipeline.environments.leaks.packages import release_in
from agentlab_pipeline.environments.recipes.python.poetry import specifier
from agentlab_pipeline.environments.recipes.recipe import InstallError, Project

_SETUPTOOLS = "setuptools.build_meta:__legacy__"


class Manifests:
    """Those of one folder."""

    def __init__(self, project: Project, folder: str) -> None:
        self._project, self.folder = project, folder

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def text(self, name: str) -> str:
        return self._project.text(self.path(name))

    def toml(self, name: str) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text(name))
        except ValueError as error:
            raise InstallError(f"{self.path(name)} is not valid TOML: {error}.") from None

    def ini(self, name: str, section: str) -> dict[str, str]:
        settings = configparser.RawConfigParser(strict=False)
        with suppress(configparser.Error):
            settings.read_string(self.text(name))
        if name == "tox.ini" and section not in settings:
            with suppress(configparser.Error):
                settings.read_string(self.tool("tox").get("legacy_tox_ini", ""))
        return dict(settings[section]) if section in settings else {}

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return self.toml("pyproject.toml")

    def tool(self, *names: str) -> dict[str, Any]:
        table: dict[str, Any] = self.pyproject.get("tool", {})
        for name in names:
            table = table.get(name, {})
        return table

    @cached_property
    def name(self) -> str:
        names = ("pyproject.toml", "setup.cfg", "setup.py")
        found = next(filter(None, (release_in(name, self.text(name).encode()) for name in names)), None)
        flit = self.tool("flit", "metadata")
        return found.name if found else canonicalize_name(flit.get("dist-name") or flit.get("module", ""))

    @property
    def is_package(self) -> bool:
        if self.tool("poetry").get("package-mode") is False or self.tool("uv").get("package") is False:
            return False
        return bool(self.name or self.text("setup.py"))

    @property
    def needs_its_backend(self) -> bool:
        """Whether only running it tells the dependencies."""
        table = self.pyproject.get("project")
        if table is None:
            return self.is_package and not self.tool("poetry")
        dynamic = {"dependencies", "optional-dependencies"} & set(table.get("dynamic", []))
        return bool(dynamic) and not self.tool("poetry")

    @property
    def backend(self) -> tuple[str, list[str]]:
        """The module that builds it, and what that needs to make an editable install."""
        table = self.pyproject.get("build-system", {})
        module = table.get("build-backend", "poetry" if self.tool("poetry") and not table else _SETUPTOOLS)
        requires = list(table.get("requires", []))
        if module.startswith("poetry"):
            return "poetry.core.masonry.api", ["poetry-core"]
        if module.startswith("setuptools"):
            others = [one for one in requires if not re.match(r"(setuptools|wheel)\s*([<=~]|$)", one)]
            return module, [*others, "setuptools", "wheel"]
        return module, requires + (["editables"] if module.startswith(("hatchling", "pdm")) else [])

    @property
    def pythons(self) -> SpecifierSet:
        in_setup = re.search(r"""python_requires\s*=\s*["']([^"']+)""", self.text("setup.py"))
        with suppress(InvalidSpecifier):
            return SpecifierSet(
                self.pyproject.get("project", {}).get("requires-python")
                or specifier(self.tool("poetry", "dependencies").get("python", "*"))
                or self.ini("setup.cfg", "options").get("python_requires")
                or (in_setup[1] if in_setup else "")
            )
        return SpecifierSet()
