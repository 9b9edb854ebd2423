"""Resolves and installs with uv."""

import logging
import re
import shlex
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from uv import find_uv_bin

from agentlab_pipeline.environments.recipes.python.interpreter import Interpreter
from agentlab_pipeline.environments.recipes.recipe import CACHE, TOOLS, Builder, InstallError

_ENV = {
    "UV_CACHE_DIR": f"{CACHE}/uv",
    "UV_NO_CONFIG": "1",
    "UV_PYTHON_DOWNLOADS": "never",
    "UV_LINK_MODE": "copy",
    "UV_NO_PROGRESS": "1",
    "UV_NO_WRAP": "1",
    "UV_NO_INSTALLER_METADATA": "1",
    "UV_HTTP_TIMEOUT": "180",
    # For the same bytes from each build of a package.
    "SOURCE_DATE_EPOCH": "315532800",
}
_UNBUILDABLE = re.compile(r"Failed to (?:download and )?build `([\w.-]+)==([^`]+)`")
_NO_WHEEL = re.compile(r"wheel|building from source|--no-build|binary distribution", re.IGNORECASE)
_MOST_REPLACED = 8

Versions = dict[str, str]

log = logging.getLogger(__name__)


class Uv:
    def __init__(self, builder: Builder, python: Interpreter, tools: Mapping[str, Path]) -> None:
        self._builder, self._python, self._tools = builder, python, tools

    def resolve(
        self,
        wanted: Collection[str],
        *,
        constraints: Collection[str] = (),
        overrides: Collection[str] = (),
        as_of: datetime | None = None,
        undated: Collection[str] = (),
    ) -> Versions:
        """The packages in `undated` may be newer than `as_of`."""
        replaced: Versions = {}
        while True:
            forced = [one for one in overrides if re.split(r"[^\w.-]", one)[0] not in replaced] + pinned(replaced)
            kept = [one for one in constraints if re.split(r"[^\w.-]", one)[0] not in replaced]
            options = [f"--exclude-newer={as_of.isoformat()}"] if as_of else []
            options += [f"--exclude-newer-package={name}=2999-01-01" for name in {*undated, *replaced} if as_of]
            lists = {"": wanted, "--constraints": kept, "--overrides": forced}
            try:
                return self._compile(lists, options)
            except InstallError as error:
                self._replace_unbuildable(error, replaced)

    def install(self, versions: Mapping[str, str], *where: str) -> Versions:
        """Returns what was installed."""
        replaced: Versions = {}
        while versions:
            command = ["install", "--no-deps", *where, *pinned({**versions, **replaced})]
            try:
                self._install(shlex.join(command))
                break
            except InstallError as error:
                self._replace_unbuildable(error, replaced)
        return {**versions, **replaced}

    def _install(self, command: str) -> None:
        what = "Installing the Python packages"
        try:
            self._run(what, f"{command} --no-build", trusted=True)
        except InstallError as error:
            if not _NO_WHEEL.search(error.output):
                raise _explained(error) from None
            self._run(what, command, trusted=False)

    def _run(self, what: str, arguments: str, *, trusted: bool) -> str:
        tools = {"uv": Path(find_uv_bin()), **self._tools}
        env = _ENV | {"UV_PYTHON": self._python.inside}
        return self._builder.run(
            what, f"{TOOLS}/uv pip {arguments}", env=env, tools=tools, online=True, trusted=trusted
        )

    def _compile(self, lists: Mapping[str, Collection[str]], options: Sequence[str]) -> Versions:
        files = [f"{option} {_as_file(lines)}" for option, lines in lists.items() if lines]
        command = (
            f"compile --no-header --no-annotate --python={self._python.inside} {shlex.join(options)} {' '.join(files)}"
        )
        # With wheels alone, uv would pass over a release that has none. So this may run a package's build.
        try:
            printed = self._run("Resolving the Python packages", command, trusted=False)
        except InstallError as error:
            raise _explained(error) from None
        return dict(re.findall(r"^([\w.-]+)==(\S+)", printed, re.MULTILINE))

    def _replace_unbuildable(self, error: InstallError, replaced: Versions) -> None:
        """An old release often does not compile for a later Python. The next one with a wheel takes its place."""
        found = _UNBUILDABLE.search(f"{error.reason}\n{error.output}")
        if not found or found[1] in replaced or len(replaced) >= _MOST_REPLACED:
            raise error
        name, version = found.groups()
        try:
            later = self._compile({"": [f"{name}>{version}"]}, ["--no-deps", "--no-build", "--resolution=lowest"])
        except InstallError:
            raise InstallError(
                f"{name} {version} cannot be built for Python {self._python.release}.", error.output
            ) from None
        log.warning("%s %s cannot be built here, so %s is installed.", name, version, later[name])
        replaced[name] = later[name]


def pinned(versions: Mapping[str, str]) -> list[str]:
    return [f"{name}=={version}" for name, version in sorted(versions.items())]


def _as_file(lines: Collection[str]) -> str:
    return f"<(printf '%s\\n' {shlex.join(sorted(lines))})"


def _explained(error: InstallError) -> InstallError:
    """uv's first line says only that there is no solution."""
    cause = re.search(r"Because (.*?)(,| and you| and \w+ depends|\n|$)", error.output)
    if "No solution" not in error.reason or not cause:
        return error
    return InstallError(f"The Python packages cannot be resolved: {cause[1][:160].rstrip('.:')}.", error.output)
