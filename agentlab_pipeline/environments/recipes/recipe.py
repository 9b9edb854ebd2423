"""What a language's recipe offers, and what it may ask of the builder. A recipe itself runs no project's code."""

import shlex
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.text import decode_leniently
from agentlab_pipeline.tasks.install import Install

ENVIRONMENT = "/opt/environment"
WORKSPACE = "/workspace"
# While it is built: the tools, and the folder for downloads.
TOOLS = "/opt/install"
CACHE = f"{TOOLS}/cache"
# In an environment: a link to the folder of programs that `setup-workspace` makes, which comes first on the PATH.
WORKSPACE_BIN = "workspace-bin"

T = TypeVar("T")


class InstallError(SetupError):
    """`reason` is one short sentence, and `output` the end of what the installer printed."""

    def __init__(self, reason: str, output: str = "") -> None:
        super().__init__(reason, output)
        self.reason, self.output = reason, output

    def __str__(self) -> str:
        return f"{self.reason}\n{self.output}".strip()


@dataclass(frozen=True)
class Project:
    files: Mapping[str, File]
    # Empty for the top of the tree.
    folder: str
    settings: Install
    # The task's own set-up and test commands, whose tools must be installed.
    own_commands: str = ""

    def path(self, name: str) -> str:
        return f"{self.folder}/{name}" if self.folder else name

    def text(self, path: str) -> str:
        """By its path in the tree. Empty if there is no such file."""
        file = self.files.get(path)
        return decode_leniently(file.content).replace("\r\n", "\n") if file and not file.link else ""

    def inside(self, paths: Collection[str]) -> list[str]:
        """Those that lie in the project's folder, counted from there."""
        return sorted(path.removeprefix(self.path("")) for path in paths if path.startswith(self.path("")))

    def in_its_folder(self, *lines: str) -> str:
        return "\n".join([f"cd {shlex.quote(as_argument(self.folder))} || exit", *lines] if self.folder else lines)


class Runner(NamedTuple):
    command: str
    # From test files, by their paths in the tree, to the command's `"$@"`.
    arguments: Callable[[Collection[str]], list[str]]


class Registries(NamedTuple):
    """Where packages come from, and how the tools are told. No address holds a credential."""

    addresses: list[str]
    env: dict[str, str]
    # Files of certificates that the operator's settings name.
    certificates: Sequence[str] = ()
    # One that only the tool's own settings name.
    proxy: str = ""
    # Addresses that an image chose, and not the operator. They are reached only where they lead to a public one.
    if_public: Sequence[str] = ()


class Resolution(NamedTuple):
    # JSON. Equal pins give the same environment.
    pins: Any
    # Whether another date could have given others.
    dated: bool = False


class Builder(Protocol):
    """A sandbox's workspace and environment, both empty at first."""

    def run(
        self,
        what: str,
        command: str | Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        tools: Mapping[str, Path] | None = None,
        online: bool = False,
        trusted: bool = False,
    ) -> str:
        """Returns its output, or raises `InstallError` with `what`, such as "Installing the packages", in the reason.

        `tools` are shown in TOOLS by name. `online` opens the way to the registries. `trusted` promises that no code
        of the project or its packages runs. CACHE outlasts the build only until the first command that is not trusted.
        """

    def write(self, files: Mapping[str, File], folder: str) -> None:
        """`folder` is a path in the sandbox."""

    def remembered(self, key: object, work_out: Callable[[], T]) -> T:
        """Works it out once for the project. The key and the answer are JSON."""


class Recipe(Protocol):
    def __init__(self, project: Project) -> None: ...

    def runner(self) -> Runner:
        """Raises `InstallError` if none is known."""

    def name(self) -> str:
        """The project's. Only projects of one name in one store share downloads."""

    def registries(self) -> Registries: ...

    def inputs(self) -> object:
        """JSON that holds all that `resolve` depends on, but for the date."""

    def resolve(self, builder: Builder, as_of: datetime | None) -> Resolution: ...

    def install(self, builder: Builder, pins: Any) -> None:
        """Fills ENVIRONMENT. The builder gets manifests and lock files, and none of the project's code."""


def as_argument(path: str) -> str:
    """So that no program takes it for an option."""
    return f"./{path}" if path.startswith("-") else path


def by_default(words: Sequence[str]) -> list[str]:
    """The shell line, if any, that gives `"$@"` these words when it is empty."""
    return [f"[ $# -gt 0 ] || set -- {' '.join(words)}"] if words else []


def script(path: Path) -> File:
    return File(path.read_bytes(), executable=True)
