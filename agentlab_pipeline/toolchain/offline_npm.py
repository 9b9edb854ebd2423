"""The npm cache from which a sandbox installs packages with no network.

Its content follows from a lock file, so every machine offers agents, and builds with, the same versions.
"""

import json
import shutil
from functools import cache
from pathlib import Path

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.toolchain.cache import cache_entry, fill_once
from agentlab_pipeline.toolchain.node_tools import NPM_TOOL_SET, install_locked, pinned_npm, run_installer
from agentlab_pipeline.toolchain.programs import find_node

PACKAGES = Path(__file__).parent / "offline_packages"
# The cache is keyed by address. This one resolves nowhere, and hides which registry the operator uses.
OFFLINE_REGISTRY = "http://offline.invalid/"

_LOCK = PACKAGES / "package-lock.json"
_INDEXER = PACKAGES / "index-cache.mjs"


def offline_npm_cache() -> Path:
    """A folder laid out as npm's `_cacache`, filled on first use."""
    return fill_once(offline_cache_entry(), _fill)


def offline_cache_entry() -> Path:
    return cache_entry("npm-cache", [_LOCK, _INDEXER, NPM_TOOL_SET / "package.json"])


@cache
def offline_packages_version() -> str:
    return digest_of(_LOCK.read_bytes())[:8]


@cache
def offline_versions() -> dict[str, list[str]]:
    """Each package's versions, oldest first."""
    versions: dict[str, set[str]] = {}
    for path, package in json.loads(_LOCK.read_bytes())["packages"].items():
        if path and "integrity" in package:
            versions.setdefault(package.get("name") or path.rpartition("node_modules/")[2], set()).add(
                package["version"]
            )
    return {name: sorted(found, key=_release_number) for name, found in versions.items()}


def offline_archives(name: str) -> dict[str, str]:
    """The integrity of each version of one package, by which the cache stores it."""
    if name not in offline_versions():
        return {}
    return {
        package["version"]: package["integrity"]
        for path, package in json.loads(_LOCK.read_bytes())["packages"].items()
        if "integrity" in package and (package.get("name") or path.rpartition("node_modules/")[2]) == name
    }


def _release_number(version: str) -> list[int]:
    return [int(part) for part in version.partition("-")[0].partition("+")[0].split(".")]


def _fill(target: Path) -> None:
    project = target / "project"
    project.mkdir()
    install_locked(PACKAGES, project, f"--cache={project / 'downloads'}", "--no-bin-links")
    index: list[Path | str] = [find_node(), _INDEXER, pinned_npm(), project / "downloads/_cacache", target]
    run_installer([*index, OFFLINE_REGISTRY], project, "the offline npm cache")
    shutil.rmtree(project)
