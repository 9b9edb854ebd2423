"""What `agentlab doctor` looks at. It installs nothing and sends nothing."""

import os
import shutil
import subprocess
from collections.abc import Callable
from functools import partial
from pathlib import Path

from packaging.specifiers import SpecifierSet

from agentlab_pipeline.agents.providers.table import PROVIDERS
from agentlab_pipeline.cli.commands.doctor.images import image_sandbox, image_tools
from agentlab_pipeline.core.checkup import Result
from agentlab_pipeline.core.environment import find_setting
from agentlab_pipeline.core.errors import AgentLabError, SetupError
from agentlab_pipeline.environments.recipes.go.toolchain import dotted, find_go
from agentlab_pipeline.environments.recipes.python.interpreter import find_interpreter
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.folder import STORE_VARIABLE, store_folder
from agentlab_pipeline.scoring.sonar.server.api import configured_server
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.toolchain import programs
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.toolchain.installed import not_installed
from agentlab_pipeline.toolchain.node_tools import NPM_TOOL_SET, tools_entry
from agentlab_pipeline.workspace.sandbox import Sandbox, SandboxLimits
from agentlab_pipeline.workspace.scratch import scratch_folder, scratch_root

GIB = 2**30


class _Note(Exception):
    pass


def check_everything() -> list[Result]:
    in_sandbox = partial(programs.find_program, search_path=programs.SYSTEM_PATH)
    checks: dict[str, Callable[[], str]] = {
        "git": lambda: _runs(programs.find_git()),
        "ripgrep": lambda: _runs(in_sandbox("rg", "ripgrep")),
        "python3": lambda: _runs(in_sandbox("python3")),
        "node": lambda: _runs(programs.find_node()),
        "chromium": lambda: _runs(programs.find_chromium()),
        "fonts": _fonts,
        "bubblewrap": lambda: _runs(programs.find_bubblewrap()),
        "sandbox": _sandbox,
        "node tools": _node_tools,
        "python projects": _python_projects,
        "go projects": _go_projects,
        "image tools": partial(_only_for_images, image_tools),
        "image sandbox": partial(_only_for_images, image_sandbox),
        "image store": partial(_only_for_images, lambda: _writable(store_folder(), STORE_VARIABLE)),
        "home": lambda: _writable(Home.from_environment().root, "AGENTLAB_HOME"),
        "scratch": _scratch,
        "sonar": _sonar,
        **{p.key_variable: partial(_key, name, p.key_variable) for name, p in PROVIDERS.items() if p.key_variable},
    }
    return [_check(name, look) for name, look in checks.items()]


def _check(name: str, look: Callable[[], str]) -> Result:
    try:
        return Result(name, "ok", look())
    except _Note as note:
        return Result(name, "note", str(note))
    except (AgentLabError, OSError, UnicodeError) as error:
        return Result(name, "fault", str(error))


def _runs(program: Path) -> str:
    version = programs.program_version(program)
    if not version:
        raise SetupError(f"{program} does not run. `{program} --version` may say why.")
    return f"{'.'.join(map(str, version))} at {program}"


def _fonts() -> str:
    advice = "sudo apt-get install fontconfig fonts-dejavu-core fonts-noto-cjk"
    if not shutil.which("fc-list"):
        raise _Note(f"Cannot list the fonts, which the bot needs to read a game. Install them with: {advice}")
    for language, script in (("en", "Latin"), ("zh-cn", "Chinese")):
        if not subprocess.run(["fc-list", f":lang={language}"], capture_output=True).stdout:
            raise _Note(f"No font has {script} text, so games may look wrong. Install one with: {advice}")
    return "Latin and Chinese"


def _sandbox() -> str:
    with scratch_folder() as folder, Sandbox(folder, with_node=False) as sandbox:
        result = sandbox.run("touch written")
    if not result.ok:
        raise SetupError(f"The sandbox starts, but cannot write to its workspace: {result.output.strip()}")
    return "starts, and runs a command"


def _node_tools() -> str:
    missing = not_installed()
    if not missing:
        return f"installed in {cache_folder()}"
    _writable(cache_folder(), "AGENTLAB_CACHE")
    if not tools_entry(NPM_TOOL_SET).is_dir():
        programs.find_program("npm")
    raise _Note(f"Not installed yet: {', '.join(missing)}. The first run installs them, or run: agentlab setup")


def _python_projects() -> str:
    try:
        python = find_interpreter(None, SpecifierSet())
    except InstallError as error:
        raise _Note(error.reason) from None
    headers = python.prefix / "include" / python.name / "Python.h"
    if not (headers.is_file() and shutil.which("cc", path=programs.SYSTEM_PATH)):
        raise _Note("A package with no wheel cannot be compiled. For that: sudo apt-get install gcc python3-dev")
    return f"installed for Python {python.release}, unless one needs another"


def _go_projects() -> str:
    try:
        go = find_go()
    except InstallError as error:
        raise _Note(error.reason) from None
    return f"installed with Go {dotted(go.version)} at {go.root}"


def _only_for_images(look: Callable[[], str]) -> str:
    try:
        return look()
    except (SetupError, OSError) as error:
        raise _Note(f"Only tasks with an image need this. {error}") from None


def _writable(folder: Path, variable: str) -> str:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)):
        raise SetupError(f"Cannot write in {nearest}. Set {variable} to another folder.")
    return str(folder)


def _scratch() -> str:
    root = scratch_root()
    free, needed = shutil.disk_usage(root).free, SandboxLimits().disk_bytes
    if free < needed:
        raise _Note(
            f"{root} has {free / GIB:.1f} GiB free, and one trial may fill {needed // GIB}. "
            "Make room, or set AGENTLAB_SCRATCH to another folder."
        )
    return f"{root}, {free // GIB} GiB free"


def _sonar() -> str:
    if server := configured_server():
        return f"the server at {server.url}"
    if find_setting("SONAR_HOST_URL") or find_setting("SONAR_TOKEN"):
        raise _Note("The embedded engine is used. For a server, set both SONAR_HOST_URL and SONAR_TOKEN.")
    return "the embedded engine"


def _key(provider: str, variable: str) -> str:
    key = find_setting(variable)
    if key is None:
        raise _Note(f"Not set. To use {provider}, export it or put it in .env in this folder.")
    if not (key.isascii() and key.isprintable()):
        raise SetupError("It holds a line break or another character that no key has. Copy the key again.")
    return "set in the environment" if os.environ.get(variable, "").strip() else "set in .env"
