"""The versions that uv's, Poetry's or PDM's lock file gives for one Python."""

from contextlib import suppress
from typing import Any

from packaging.markers import Marker
from packaging.utils import canonicalize_name
from packaging.version import Version

from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.environments.recipes.python.interpreter import Interpreter
from agentlab_pipeline.environments.recipes.python.manifests import Manifests
from agentlab_pipeline.environments.recipes.python.poetry import allows
from agentlab_pipeline.environments.recipes.recipe import Project

LOCK_FILES = ("uv.lock", "poetry.lock", "pdm.lock")


def locked_versions(project: Project, python: Interpreter) -> dict[str, str]:
    """From the nearest lock file: that of a workspace lies above its members."""
    for folder in reversed(["", *folders_of(project.path(""))]):
        manifests = Manifests(project, folder)
        for name in filter(manifests.text, LOCK_FILES):
            packages = [one for one in manifests.toml(name).get("package", []) if _applies(one, python)]
            packages.sort(key=lambda one: Version(one["version"]))
            return {canonicalize_name(one["name"]): one["version"] for one in packages}
    return {}


def _applies(package: dict[str, Any], python: Interpreter) -> bool:
    source = package.get("source", {})
    if "version" not in package or (source and "registry" not in source and source.get("type") != "legacy"):
        return False
    markers = package.get("resolution-markers") or package.get("markers") or []
    markers = (
        [markers] if isinstance(markers, str) else list(markers.values()) if isinstance(markers, dict) else markers
    )
    # A marker that names an extra says nothing of the version.
    with suppress(ValueError):
        if markers and not any("extra" in one or Marker(one).evaluate(python.markers()) for one in markers):
            return False
    return allows(package.get("python-versions", "*"), python.release)
