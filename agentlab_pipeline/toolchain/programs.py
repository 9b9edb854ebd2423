"""Finds system programs. Each error names the command that installs what is missing."""

import os
import re
import shutil
import subprocess
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError

OLDEST_NODE = (20, 19)
OLDEST_BUBBLEWRAP = (0, 8)
# What the sandbox can see, so a program that must run in there is looked for here.
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin"
# Not all of /usr: projects are often kept in /usr/src, and credentials in /usr/etc and /usr/local/etc.
_KINDS = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "include", "share")
SYSTEM_FOLDERS = [Path(prefix, kind) for prefix in ("/", "/usr", "/usr/local") for kind in _KINDS]


def is_shared(path: Path) -> bool:
    """Whether it lies in one of the system's folders, and so is seen from every sandbox."""
    return path not in SYSTEM_FOLDERS and any(folder in SYSTEM_FOLDERS for folder in path.parents)


def find_program(name: str, package: str | None = None, search_path: str | None = None) -> Path:
    found = shutil.which(name, path=search_path)
    if found is None:
        raise SetupError(f"{name} is not installed. Install it with: sudo apt-get install {package or name}")
    return Path(found)


@cache
def program_version(program: Path) -> tuple[int, ...]:
    """The first dotted number that `--version` prints, or nothing if the program does not run."""
    try:
        printed = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ()
    number = re.search(r"\d+(\.\d+)+", printed)
    return tuple(map(int, number[0].split("."))) if number else ()


def find_git() -> Path:
    return find_program("git")


def find_patchelf() -> Path:
    return find_program("patchelf")


def find_bubblewrap() -> Path:
    program = find_program("bwrap", "bubblewrap")
    if program_version(program) < OLDEST_BUBBLEWRAP:
        raise SetupError(
            f"{program} is older than 0.8. Debian 12 and Ubuntu 24.04 have a newer one: sudo apt-get install bubblewrap"
        )
    return program


def find_node() -> Path:
    """The system's Node where it is new enough, or else the one that Playwright's wheel carries."""
    if chosen := _chosen_by("AGENTLAB_NODE"):
        if program_version(chosen) < OLDEST_NODE:
            raise SetupError(f"AGENTLAB_NODE names {chosen}, which is not Node 20.19 or later.")
        return chosen
    for candidate in (shutil.which("node", path=SYSTEM_PATH), _playwright_node()):
        if candidate and program_version(Path(candidate)) >= OLDEST_NODE:
            return Path(candidate).resolve()
    raise SetupError("Node 20.19 or later is not installed. Install it with: pip install --force-reinstall playwright")


def find_newest_node() -> Path:
    """For a command-line agent, which may need a newer Node than the system's."""
    nodes = [find_node(), *filter(None, [_playwright_node()])]
    return max(nodes, key=program_version)


def find_chromium() -> Path:
    if chosen := _chosen_by("AGENTLAB_CHROMIUM"):
        return chosen
    # Ubuntu's `chromium-browser` and /snap/bin/chromium start a snap, which sees neither our folders nor the sandbox.
    for name in ("chromium", "google-chrome-stable", "google-chrome"):
        found = shutil.which(name)
        if found and not found.startswith("/snap/"):
            return Path(found)
    downloads = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or Path.home() / ".cache/ms-playwright")
    if downloaded := sorted(downloads.glob("chromium-*/chrome-linux*/chrome")):
        return downloaded[-1]
    raise SetupError(
        "Chromium is not installed. On Debian, install it with: sudo apt-get install chromium\n"
        "On Ubuntu: playwright install --with-deps chromium\n"
        "Or set AGENTLAB_CHROMIUM to a Chromium or Chrome that you have."
    )


def _chosen_by(variable: str) -> Path | None:
    name = os.environ.get(variable)
    if not name:
        return None
    found = shutil.which(name)
    if found is None:
        raise SetupError(f"{variable} names {name}, which is not a program. Correct or unset it.")
    return Path(found).resolve()


def _playwright_node() -> Path | None:
    package = find_spec("playwright")
    return Path(package.origin).parent / "driver/node" if package and package.origin else None
