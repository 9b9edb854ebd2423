"""Node, npm, the offline cache and the browser, as a sandbox gets them."""

import sys
from importlib.resources import files
from pathlib import Path

from agentlab_pipeline.toolchain.node_tools import pinned_npm
from agentlab_pipeline.toolchain.offline_npm import offline_npm_cache
from agentlab_pipeline.toolchain.programs import find_chromium, find_node, is_shared
from agentlab_pipeline.workspace.sandbox.backend import Backend
from agentlab_pipeline.workspace.sandbox.layout import HOME, TOOLS, Mount

NPM_CACHE = f"{HOME}/.npm/_cacache"
NPM_COMMANDS = ("npm", "npx")


def node_layout(backend: Backend, *, npm: bool) -> tuple[list[Mount], dict[str, str]]:
    """The mounts, and the links by their place."""
    node, mounts, links = find_node(), [], {}
    if is_shared(node) and not _in_our_environment(node):
        links[f"{TOOLS}/bin/node"] = str(node)
    else:
        mounts.append(Mount(node, f"{TOOLS}/bin/node"))
    if not npm:
        return mounts, links
    cache = offline_npm_cache()
    mounts.append(Mount(pinned_npm(), f"{TOOLS}/npm"))
    if backend.can_overlay(cache):
        mounts.append(Mount(cache, NPM_CACHE, "overlay"))
        links |= {f"{TOOLS}/bin/{name}": f"{TOOLS}/npm/bin/{name}-cli.js" for name in NPM_COMMANDS}
    else:
        mounts.append(Mount(cache / "content-v2", f"{NPM_CACHE}/content-v2"))
        mounts.append(Mount(cache / "index-v5", f"{TOOLS}/npm-index"))
        mounts += [Mount(Path(__file__).with_name("npm.sh"), f"{TOOLS}/bin/{name}") for name in NPM_COMMANDS]
    return mounts, links


def browser_mounts() -> tuple[str, list[Mount]]:
    """Chromium's path inside a sandbox, and the mounts that put it there."""
    program = find_chromium().resolve()
    if is_shared(program):
        return str(program), []
    return f"{TOOLS}/browser/{program.name}", [Mount(program.parent, f"{TOOLS}/browser")]


def playwright_mount() -> Mount:
    """Lets any Node program under /opt import `playwright-core`. Python's Playwright carries that library."""
    return Mount(Path(str(files("playwright"))) / "driver/package", "/opt/node_modules/playwright-core")


def _in_our_environment(path: Path) -> bool:
    return sys.prefix != sys.base_prefix and path.is_relative_to(Path(sys.prefix).resolve())
