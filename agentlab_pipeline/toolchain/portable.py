"""Copies of this machine's programs that run in any image, since they bring their loader and libraries.

Each copy names those in its own header. So it needs no wrapper and no variable, which its children would inherit.
"""

import json
import re
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.toolchain.programs import find_patchelf

# What a program or a wheel that is built for any Linux expects of the system.
_USUAL_LIBRARIES = (
    *("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libutil.so.1"),
    *("libgcc_s.so.1", "libstdc++.so.6"),
)
# In the entry: where this machine keeps the loader and those, by their names in `lib`.
_PLACES = "places.json"
_NOT_STANDARD = ("*-packages", "sitecustomize.*", "config-*", "test", "idlelib", "ensurepip", "tkinter", "_tkinter*")
_ASK_PYTHON = "import os, sys; print(os.path.dirname(os.__file__), sys.base_prefix, sep='\\n')"


def portable_programs(programs: Mapping[str, Path], place: str) -> Path:
    """A folder with these in `bin`, which works when it is mounted at `place`. One of them must be `python3`."""
    states = (f"{name} {path} {path.stat().st_size} {path.stat().st_mtime_ns}" for name, path in programs.items())
    return fill_once(cache_entry("portable", [Path(__file__)], place, *states), partial(_copy, programs, place))


def glibc_of(folder: Path) -> dict[str, Path]:
    """The loader, which comes first, and the usual libraries, by the paths where other programs look for them."""
    return {path: folder / "lib" / name for name, path in json.loads((folder / _PLACES).read_text()).items()}


def _copy(programs: Mapping[str, Path], place: str, folder: Path) -> None:
    patchelf, python = find_patchelf(), programs["python3"]
    standard, prefix = map(Path, _output(python, "-IS", "-c", _ASK_PYTHON).splitlines())
    copied = folder / standard.relative_to(prefix)
    shutil.copytree(standard, copied, ignore=shutil.ignore_patterns(*_NOT_STANDARD), ignore_dangling_symlinks=True)
    modules = [path.relative_to(copied) for path in copied.glob("lib-dynload/*.so")]
    libraries = _libraries_of([*programs.values(), *(standard / module for module in modules)])
    beside_libc = (libraries["libc.so.6"].with_name(name) for name in _USUAL_LIBRARIES)
    libraries = {path.name: path for path in beside_libc if path.exists()} | libraries
    usual = {name: libraries[name] for name in _USUAL_LIBRARIES if name in libraries}
    loader = Path(_output(patchelf, "--print-interpreter", python).strip())
    for name in ("bin", "lib"):
        (folder / name).mkdir(exist_ok=True)
    for name, path in (libraries | {loader.name: loader}).items():
        shutil.copyfile(path, folder / "lib" / name)
    (folder / "lib" / loader.name).chmod(0o755)
    # A search path of their own would come before the program's.
    for file in (*(folder / "lib" / name for name in libraries), *(copied / module for module in modules)):
        if _output(patchelf, "--print-rpath", file).strip():
            _output(patchelf, "--remove-rpath", file)
    for name, path in programs.items():
        program = Path(shutil.copyfile(path, folder / "bin" / name))
        program.chmod(0o755)
        if not _libraries_of([path]):
            continue
        # Unlike a RUNPATH, an RPATH holds for the libraries' own libraries, and comes before an image's variables.
        _output(patchelf, "--force-rpath", "--set-rpath", f"{place}/lib", program)
        _output(patchelf, "--set-interpreter", f"{place}/lib/{loader.name}", program)
    # Loaded at the start, so that a wheel never gets the image's, which belong to another libc.
    _output(patchelf, *(word for name in usual for word in ("--add-needed", name)), folder / "bin/python3")
    (folder / _PLACES).write_text(json.dumps({loader.name: loader} | usual, default=str))
    _output("chmod", "-R", "a+rX", folder)


def _libraries_of(files: Iterable[Path]) -> dict[str, Path]:
    """None for a program that is linked statically, for which ldd fails."""
    listed = subprocess.run(["ldd", *files], capture_output=True, text=True).stdout
    return {name: Path(path) for name, path in re.findall(r"^\s+([^/\s]+) => (/.*) \(0x", listed, re.MULTILINE)}


def _output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise SetupError(f"Cannot copy {command[-1]} for use in images: {done.stderr.strip()[-500:]}")
    return done.stdout
