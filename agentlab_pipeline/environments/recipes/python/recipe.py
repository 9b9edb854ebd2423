"""A virtual environment of the dependencies, and the build backends with which each workspace installs the project."""

import json
import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from agentlab_pipeline.core.blobs import File, digest_of
from agentlab_pipeline.environments.recipes.python.imported import imported_by_tests
from agentlab_pipeline.environments.recipes.python.indexes import python_registries
from agentlab_pipeline.environments.recipes.python.interpreter import COPY, find_interpreter
from agentlab_pipeline.environments.recipes.python.locks import locked_versions
from agentlab_pipeline.environments.recipes.python.manifests import Manifests
from agentlab_pipeline.environments.recipes.python.requirements import REQUIREMENTS_FILE, Requirements
from agentlab_pipeline.environments.recipes.python.resolution import choose_versions, parsed
from agentlab_pipeline.environments.recipes.python.runner import python_runner
from agentlab_pipeline.environments.recipes.python.uv import Uv, Versions, pinned
from agentlab_pipeline.environments.recipes.recipe import (
    ENVIRONMENT,
    TOOLS,
    WORKSPACE,
    WORKSPACE_BIN,
    Builder,
    InstallError,
    Project,
    Registries,
    Resolution,
    Runner,
    script,
)
from agentlab_pipeline.tasks.install import SETUP
from agentlab_pipeline.tasks.trees import link_to

_INSIDE = Path(__file__).parent / "inside"
_BACKENDS = f"{ENVIRONMENT}/backends"
_SETTINGS = re.compile(r"(^|/)(pyproject\.toml|setup\.(py|cfg)|tox\.(ini|toml)|(uv|poetry|pdm)\.lock)$")

log = logging.getLogger(__name__)


class _BackendNeeded(Exception):
    pass


class PythonRecipe:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._own = Manifests(project, project.folder)
        self._python = find_interpreter(project.settings.python, self._own.pythons)
        # Build backends are tools and not dependencies. Taking those of New Year lets a year's commits share them.
        as_of = project.settings.as_of or datetime.now(UTC)
        self._backends_year = max(as_of.year, 2023, 2012 + self._python.version[1])

    def runner(self) -> Runner:
        return python_runner(self._project, self._python.version[1])

    def name(self) -> str:
        return self._own.name

    def registries(self) -> Registries:
        return python_registries()

    def inputs(self) -> object:
        def not_now(_: Manifests) -> list[str]:
            raise _BackendNeeded

        try:
            found = Requirements(self._project, self._python, not_now)
            backends = [[folder, one.name, one.is_package, one.backend] for folder, one in found.local.items()]
            lock = locked_versions(self._project, self._python)
            said: object = [sorted(found.wanted), sorted(found.constraints), backends, lock, self._overrides()]
        except _BackendNeeded:
            said = [self._settings_files(), self._project.own_commands, sorted(imported_by_tests(self._project))]
        settings = self._project.settings.model_dump(mode="json", exclude={"as_of"})
        # With no date, what was resolved once stays.
        year = self._project.settings.as_of and self._backends_year
        return [said, settings, self._project.folder, self._interpreter(), year]

    def resolve(self, builder: Builder, as_of: datetime | None) -> Resolution:
        if not self._python.is_visible:
            builder.run("Linking Python", ["ln", "-s", f"{TOOLS}/python", COPY], trusted=True)
        uv = self._uv(builder, copied=False)
        found = Requirements(self._project, self._python, lambda one: self._ask_backend(builder, uv, one)["requires"])
        packages = [one for one in found.local.values() if one.is_package]
        told = [self._ask_backend(builder, uv, one) for one in packages if one.needs_its_backend]
        own = {one.name for one in packages} | {canonicalize_name(one["name"]) for one in told}
        wanted = {line for line in found.wanted if parsed(line).name not in own} | ({"pytest"} - own)
        further = [*self._overrides(), *self._project.settings.packages]
        locked = {name: one for name, one in locked_versions(self._project, self._python).items() if name not in own}
        versions, dated = choose_versions(uv, self._python, wanted, found.constraints, locked, further, as_of)
        requires = [line for one in packages for line in one.backend[1]] + [
            line for one in told for line in one["setup"]
        ]
        backends = self._backends(builder, uv, requires)
        # A dependency may need the project in turn. It gets the workspace's.
        versions, backends = ({n: v for n, v in one.items() if n not in own} for one in (versions, backends))
        projects = [[one.folder, one.backend[0] if one.is_package else ""] for one in found.local.values()]
        pins = {"python": self._interpreter(), "packages": versions, "backends": backends, "projects": projects}
        return Resolution(pins, dated)

    def install(self, builder: Builder, pins: Any) -> None:
        python, uv = self._python, self._uv(builder, copied=True)
        if not python.is_visible:
            copy = ["cp", "-RP", "--preserve=timestamps", f"{TOOLS}/python", COPY]
            builder.run("Copying Python", copy, tools={"python": python.portable()}, trusted=True)
        make = [python.inside, "-I", "-m", "venv", "--without-pip", ENVIRONMENT]
        builder.run("Making the virtual environment", make, trusted=True)
        uv.install(pins["backends"], f"--target={_BACKENDS}")
        installed = uv.install(pins["packages"], f"--python={ENVIRONMENT}/bin/python")
        ours, theirs = (f"{root}/lib/{python.name}/site-packages" for root in (ENVIRONMENT, f"{WORKSPACE}/.venv"))
        # A sandbox cannot write here, so it would compile them at each run. Some files do not compile.
        compile_all = f"{python.inside} -I -m compileall -qq -j0 --invalidation-mode unchecked-hash {ours} {_BACKENDS}"
        builder.run("Compiling the Python packages", f"{compile_all}; rm -f {ENVIRONMENT}/.lock {_BACKENDS}/.lock")
        sees_the_project = f"import site, sys; {theirs!r} in sys.path or site.addsitedir({theirs!r})\n"
        files = {
            f"bin/{SETUP}": File(
                f"#!/bin/sh\nexec {python.inside} -IB {ENVIRONMENT}/setup/setup_workspace.py\n".encode(), True
            ),
            "setup/setup_workspace.py": script(_INSIDE / "setup_workspace.py"),
            "setup/backend.py": script(_INSIDE / "backend.py"),
            "setup/projects.json": File(json.dumps(pins["projects"]).encode()),
            "installed.txt": File("".join(f"{line}\n" for line in pinned(installed)).encode()),
            f"lib/{python.name}/site-packages/workspace.pth": File(sees_the_project.encode()),
            WORKSPACE_BIN: link_to(f"{WORKSPACE}/.venv/bin"),
        }
        builder.write(files, ENVIRONMENT)

    def _uv(self, builder: Builder, *, copied: bool) -> Uv:
        return Uv(builder, self._python, {} if copied else self._tools())

    def _tools(self) -> dict[str, Path]:
        return {} if self._python.is_visible else {"python": self._python.portable()}

    def _interpreter(self) -> list[str]:
        python = self._python
        return [python.inside] if python.is_visible else [str(python.prefix), python.release]

    def _overrides(self) -> list[str]:
        lines = map(parsed, self._own.tool("uv").get("override-dependencies", []))
        return [str(one) for one in lines if not one.marker or one.marker.evaluate(self._python.markers())]

    def _settings_files(self) -> dict[str, str]:
        named = {self._project.path(path) for path in self._project.settings.requirements or ()}
        paths = [p for p in self._project.files if p in named or _SETTINGS.search(p) or REQUIREMENTS_FILE.search(p)]
        return {path: digest_of(self._project.files[path].content) for path in paths}

    def _backends(self, builder: Builder, uv: Uv, requires: list[str]) -> Versions:
        """Nothing if they cannot be had. The workspace then gets its metadata from the manifest alone."""

        def resolve() -> Versions:
            for year in (self._backends_year, self._backends_year + 1):
                with suppress(InstallError):
                    return uv.resolve(requires, as_of=datetime(year, 1, 1, tzinfo=UTC))
            return uv.resolve(requires)

        key = ["backends", sorted(set(requires)), self._backends_year, self._interpreter()]
        try:
            return builder.remembered(key, resolve) if requires else {}
        except InstallError as error:
            if "cannot be resolved" not in error.reason:
                raise
            log.warning("The project's build backend is left out. %s", error.reason)
            return {}

    def _ask_backend(self, builder: Builder, uv: Uv, manifests: Manifests) -> dict[str, Any]:
        """Runs the project's own code, in a sandbox of which nothing is kept but the name and the requirements."""
        module, requires = manifests.backend

        def ask(hook: str, lines: list[str]) -> Any:
            uv.install(self._backends(builder, uv, lines), f"--target={_BACKENDS}")
            command = [self._python.inside, "-B", f"{TOOLS}/inside/backend.py", hook, manifests.folder, module]
            printed = builder.run(
                "Reading the project's requirements", command, tools=self._tools() | {"inside": _INSIDE}
            )
            return json.loads(printed.splitlines()[-1])

        def work_out() -> dict[str, Any]:
            builder.write(self._project.files, WORKSPACE)
            setup = ask("requires", requires)
            return {"setup": setup, **ask("metadata", requires + setup)}

        key = ["metadata", manifests.folder, self._settings_files(), self._interpreter()]
        return builder.remembered(key, work_out)
