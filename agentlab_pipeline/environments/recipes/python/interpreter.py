"""Finds a Python for a project, and makes one that the sandbox cannot see fit to be copied."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from packaging.specifiers import SpecifierSet
from uv import find_uv_bin

from agentlab_pipeline.environments.recipes.recipe import ENVIRONMENT, InstallError
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_program, is_shared

OLDEST = (3, 8)
COPY = f"{ENVIRONMENT}/python"
_ASK = "import json, sys; print(json.dumps([sys.base_prefix, sys.version_info[:3], sys.implementation.name]))"
_NOT_NEEDED = shutil.ignore_patterns("site-packages", "test", "idlelib", "*.a", "*.opt-[12].pyc", "EXTERNALLY-MANAGED")


class Interpreter(NamedTuple):
    prefix: Path
    version: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"python3.{self.version[1]}"

    @property
    def release(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def is_visible(self) -> bool:
        return is_shared(self.prefix / "bin" / self.name)

    @property
    def inside(self) -> str:
        """Its path in a sandbox."""
        return f"{self.prefix if self.is_visible else COPY}/bin/{self.name}"

    def markers(self) -> dict[str, str]:
        versions = dict.fromkeys(("python_full_version", "implementation_version"), self.release)
        return versions | {"python_version": f"3.{self.version[1]}", "extra": ""}

    def portable(self) -> Path:
        """The interpreter and its standard library, without the packages that the operator installed there."""
        return fill_once(cache_entry("python", [], str(self.prefix), self.release), self._copy)

    def _copy(self, target: Path) -> None:
        for folder in (f"lib/{self.name}", f"include/{self.name}"):
            if (self.prefix / folder).is_dir():
                shutil.copytree(
                    self.prefix / folder, target / folder, ignore=_NOT_NEEDED, ignore_dangling_symlinks=True
                )
        for library in (self.prefix / "lib").glob("*.so*"):
            if library.is_file():
                beside = library.is_symlink() and "/" not in str(library.readlink())
                shutil.copy(library, target / "lib", follow_symlinks=not beside)
        (target / "bin").mkdir()
        program = Path(shutil.copy(self.prefix / "bin" / self.name, target / "bin"))
        content = program.read_bytes()
        if f"lib{self.name}.so".encode() in content and b"$ORIGIN" not in content:
            # It looks for its library where it was installed.
            program.rename(program.with_name("real-python"))
            program.write_text(f'#!/bin/bash\nLD_LIBRARY_PATH={COPY}/lib exec -a "$0" {COPY}/bin/real-python "$@"\n')
            program.chmod(0o755)


def find_interpreter(chosen: str | None, allowed: SpecifierSet) -> Interpreter:
    """The system's if it will do, or else the nearest to it."""
    wanted = SpecifierSet(f"=={chosen}.*") if chosen else allowed
    system = _ask(find_program("python3", search_path=SYSTEM_PATH))
    if system and system.release in wanted:
        return system
    minor = system.version[1] if system else 0
    if fitting := [one for one in _others() if one.release in wanted]:
        return min(fitting, key=lambda one: (abs(one.version[1] - minor), not one.is_visible))
    # An upper bound is often mere caution.
    if system and not chosen and all(system.release in one for one in wanted if not one.operator.startswith("<")):
        return system
    who = f"`install.python` asks for Python {chosen}" if chosen else f"The project needs Python {allowed}"
    raise InstallError(f"{who}, and this machine has none from 3.8 on that fits. Install one with uv or pyenv.")


@cache
def _others() -> list[Interpreter]:
    return sorted(set(filter(None, map(_ask, _programs()))), reverse=True)


def _programs() -> Iterator[Path]:
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    folders = [*map(Path, [*SYSTEM_PATH.split(":"), *os.get_exec_path()]), *pyenv.glob("versions/*/bin")]
    with suppress(OSError, subprocess.SubprocessError):
        told = subprocess.run([find_uv_bin(), "python", "dir"], capture_output=True, text=True, check=True, timeout=60)
        folders += Path(told.stdout.strip()).glob("*/bin")
    for folder in {folder.resolve() for folder in folders if folder.is_absolute()}:
        if folder.name != "shims":
            yield from (path for path in folder.glob("python3.*") if re.fullmatch(r"python3\.\d+", path.name))


@cache
def _ask(program: Path) -> Interpreter | None:
    try:
        done = subprocess.run([program, "-ISc", _ASK], capture_output=True, timeout=60, check=True, cwd="/")
        prefix, version, implementation = json.loads(done.stdout)
    except (OSError, subprocess.SubprocessError, ValueError):
        return None
    found = Interpreter(Path(prefix).resolve(), tuple(version))
    usable = implementation == "cpython" and found.version >= OLDEST and (found.prefix / "bin" / found.name).is_file()
    return found if usable else None
