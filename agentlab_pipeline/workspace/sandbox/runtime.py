"""The programs that Agent Lab's own tools and scripts run by. Every sandbox has them at the same paths.

They are not on the PATH, so that an agent's commands find the task's Python and Node, or none.
"""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from agentlab_pipeline.images.paths import on_host, real_path
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.toolchain.portable import glibc_of, portable_programs
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_newest_node, find_program
from agentlab_pipeline.workspace.sandbox.layout import TOOLS, Mount
from agentlab_pipeline.workspace.sandbox.root import Root

RUNTIME = f"{TOOLS}/runtime"
PYTHON, NODE, RIPGREP, ENV = (f"{RUNTIME}/bin/{name}" for name in ("python3", "node", "rg", "env"))


def runtime_links(*, with_node: bool) -> dict[str, str]:
    """For a sandbox that sees the host's programs."""
    links = {f"{RUNTIME}/bin/{name}": str(path) for name, path in _system_programs("python3", "rg", "env").items()}
    return links | ({NODE: f"{TOOLS}/bin/node"} if with_node else {})


def runtime_folder() -> Path:
    """For an image. It is made on first use."""
    programs = {name: find_program(name, search_path=SYSTEM_PATH) for name in ("python3", "bash", "env")}
    programs |= _system_programs("rg") | {"node": find_newest_node()}
    return portable_programs({name: path.resolve() for name, path in programs.items()}, RUNTIME)


def with_runtime(root: Root) -> tuple[Root, list[Mount], dict[str, str]]:
    """The root with what it lacks, the mounts, and the links by their place."""
    folder = runtime_folder()
    # OpenCode would try to download it. This folder is last on the PATH.
    links = {f"{TOOLS}/bin/rg": RIPGREP}
    return replace(root, below=(*root.below, *_missing_parts(root, folder))), [Mount(folder, RUNTIME)], links


def program_in(root: Root, name: str) -> str | None:
    """Where the image's own PATH has it."""
    paths = (f"{folder}/{name}" for folder in root.environment["PATH"].split(":") if folder.startswith("/"))
    return next((path for path in paths if has_file(root, path)), None)


def has_file(root: Root, path: str) -> bool:
    return os.path.isfile(on_host(root.image, path))  # noqa: PTH113 - unlike Path's, it takes any error for "no"


def _system_programs(*names: str) -> dict[str, Path]:
    return {name: Path(found) for name in names if (found := shutil.which(name, path=SYSTEM_PATH))}


def _missing_parts(root: Root, runtime: Path) -> list[Path]:
    """A layer with /bin/bash, which runs commands, and glibc, which some agents need. Alpine has neither."""
    glibc = glibc_of(runtime)
    files = {} if has_file(root, next(iter(glibc))) else {path: str(file) for path, file in glibc.items()}
    links = {} if has_file(root, "/bin/bash") else {"/bin/bash": program_in(root, "bash") or f"{RUNTIME}/bin/bash"}
    if not (files or links):
        return []
    # A link in the image, as from /lib to /usr/lib, hides a folder of that name below it.
    files, links = ({real_path(root.image, path): to for path, to in paths.items()} for paths in (files, links))

    def fill(layer: Path) -> None:
        for path, source in (files | links).items():
            place = layer / path.lstrip("/")
            place.parent.mkdir(parents=True, exist_ok=True)
            if path in links:
                place.symlink_to(source)
            else:
                shutil.copy(source, place)
        for folder, _, _ in os.walk(layer):
            Path(folder).chmod(0o755)

    return [fill_once(cache_entry("missing-parts", [], ascii([files, links])), fill)]
