"""The registries that the operator's npm would use."""

import json
import os
import re
import subprocess
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentlab_pipeline.environments.recipes.addresses import without_login
from agentlab_pipeline.environments.recipes.recipe import InstallError, Registries
from agentlab_pipeline.toolchain.node_tools import pinned_npm
from agentlab_pipeline.toolchain.programs import find_node

# Lock files name the registry that their author used.
_TARBALL = re.compile(r"""https?://[^\s"',]*?/((?:(@[^/\s]+?)(?:/|%2[fF]))?[^/\s@]+/-/(?:@[^/\s]+/)?[^/\s"'#]+\.tgz)""")


def by_scope() -> dict[str, str]:
    """The one for all other packages has the empty scope."""
    settings = {key: value for key, value in _settings().items() if re.fullmatch(r"(@[\w.-]+:)?registry", key)}
    return {key.rpartition(":")[0]: without_login(value).rstrip("/") + "/" for key, value in settings.items()}


def node_registries() -> Registries:
    settings, scopes = _settings(), by_scope()
    env = dict.fromkeys(("npm_config_registry", "pnpm_config_registry"), scopes[""])
    proxy = settings.get("httpsProxy") or settings.get("proxy") or ""
    return Registries(list(scopes.values()), env, [settings.get("cafile") or ""], proxy)


def with_our_registries(lock: str) -> str:
    scopes = by_scope()
    return _TARBALL.sub(lambda found: scopes.get(found[2] or "", scopes[""]) + found[1], lock)


def _settings() -> dict[str, Any]:
    return _ask_npm(tuple(item for item in os.environ.items() if re.match("(?i)npm_config_|home$", item[0])))


@lru_cache(maxsize=1)
def _ask_npm(_variables: object) -> dict[str, Any]:
    command = [find_node(), Path(__file__).with_name("ask-npm.cjs"), pinned_npm()]
    done = subprocess.run(command, capture_output=True, text=True, cwd="/", stdin=subprocess.DEVNULL)
    if done.returncode:
        raise InstallError("npm cannot read its settings. `npm config list` may say why.")
    return dict(json.loads(done.stdout))
