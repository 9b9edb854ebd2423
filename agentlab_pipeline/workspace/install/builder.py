"""Runs a recipe's commands, each in a sandbox of its own.

Other people's code may leave links in the folders, so nothing outside the sandbox reads or writes a path in them.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.environments.recipes.recipe import CACHE, ENVIRONMENT, TOOLS, InstallError, Recipe
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.install.network import HOSTS_VARIABLE, online_sandbox
from agentlab_pipeline.workspace.install.proxy import Address
from agentlab_pipeline.workspace.install.store import Store
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Provisions, Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder

TIMEOUT_S = 1800
_MOST_OUTPUT_BYTES = 50 * 2**20
_ERROR_LINE = re.compile(r"error|ERR_|ERR!|×|^go: (?!downloading)|YN00(?!00|02|07|13|60|61|85|86)", re.IGNORECASE)
_NO_NEWS = re.compile(r"(error|ERR!) (code|errno|syscall) |^\W*warn|Traceback", re.IGNORECASE)

T = TypeVar("T")


class SandboxBuilder:
    def __init__(self, recipe: Recipe, store: Store, scratch: Path) -> None:
        self._recipe, self._store, self._scratch = recipe, store, scratch
        self.environment = scratch / "environment"
        self._untouched = True
        for name in ("environment", "workspace", "cache", "tmp"):
            (scratch / name).mkdir()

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
        self._untouched &= trusted
        shares = self._untouched and online
        mounts = [
            Mount(self.environment, ENVIRONMENT, "writable"),
            Mount(self._store.downloads(self._recipe.name()) if shares else self._scratch / "cache", CACHE, "writable"),
            # The sandbox's own /tmp is held in memory, and too small for a large build.
            Mount(self._scratch / "tmp", f"{TOOLS}/tmp", "writable"),
            *(Mount(source, f"{TOOLS}/{name}") for name, source in (tools or {}).items()),
        ]

        def make(further: Sequence[Mount], variables: Mapping[str, str]) -> Sandbox:
            provisions = Provisions(
                [*mounts, *further], {"TMPDIR": f"{TOOLS}/tmp", "CI": "true", **variables}, npm=False
            )
            return Sandbox(
                self._scratch / "workspace", env=env, provisions=provisions, hide=[self._store.folder.parent]
            )

        with online_sandbox(self._recipe.registries(), make) if online else _offline(make([], {})) as opened:
            sandbox, refused = opened
            result = sandbox.run(command, timeout_s=TIMEOUT_S, max_output_bytes=_MOST_OUTPUT_BYTES)
        if not result.ok:
            raise _failure(what, result, refused)
        return result.stdout.decode(errors="replace")

    def write(self, files: Mapping[str, File], folder: str) -> None:
        with scratch_folder() as staged:
            write_tree(files, staged)
            copy = ["cp", "-RT", "--remove-destination", f"{TOOLS}/files", folder]
            self.run("Copying files", copy, tools={"files": staged}, trusted=True)

    def remembered(self, key: object, work_out: Callable[[], T]) -> T:
        return self._store.remembered([self._recipe.name(), key], work_out)


@contextmanager
def open_builder(recipe: Recipe, store: Store) -> Iterator[SandboxBuilder]:
    with scratch_folder() as scratch:
        yield SandboxBuilder(recipe, store, scratch)


@contextmanager
def _offline(sandbox: Sandbox) -> Iterator[tuple[Sandbox, list[Address]]]:
    with sandbox:
        yield sandbox, []


def printable(text: str) -> str:
    return "".join(letter for letter in text if letter.isprintable() or letter == "\n").strip()


def refusal(refused: Sequence[Address]) -> str:
    hosts = ", ".join({443: host, 80: f"http://{host}"}.get(port, f"{host}:{port}") for host, port in refused[:3])
    return f"it asked for {printable(hosts)[:150]}, which is not a registry or in {HOSTS_VARIABLE}"


def _failure(what: str, result: CommandResult, refused: Sequence[Address]) -> InstallError:
    text = printable(result.output[-20_000:])
    output = text[-4000:]
    if result.timed_out:
        return InstallError(f"{what} took over {TIMEOUT_S} s.", output)
    if refused:
        return InstallError(f"{what} failed: {refusal(refused)}.", output)
    if re.search(r"\b(E?401|Unauthorized)\b", text):
        return InstallError(f"{what} failed: the registry wants a login, which an install never gets.", output)
    lines = [line.strip() for line in text.splitlines() if line.strip() and not _NO_NEWS.search(line)]
    line = next(filter(_ERROR_LINE.search, lines), lines[-1] if lines else f"exit status {result.exit_code}")
    line = re.sub(r"^\W*(npm )?(error\b:?|ERR!)?\s*", "", line)
    return InstallError(f"{what} failed: {line[:160].rstrip('.:')}.", output)
