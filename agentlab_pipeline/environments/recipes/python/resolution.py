"""Chooses the versions: the lock file's, or else the newest of the date."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import UTC, datetime

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from agentlab_pipeline.environments.recipes.python.interpreter import Interpreter
from agentlab_pipeline.environments.recipes.python.uv import Uv, Versions, pinned
from agentlab_pipeline.environments.recipes.recipe import InstallError

# By Python's minor version: the first pytest that runs on it, and a day on which its dependencies did too.
_FIRST_PYTEST = {14: ("8.4.2", "2025-09-10"), 12: ("7.4.4", "2024-01-05"), 8: ("6.2.5", "2021-11-10")}
_PYTEST_NEEDS = ("pytest", "pluggy", "py", "iniconfig", "toml", "tomli", "exceptiongroup")

log = logging.getLogger(__name__)


def choose_versions(
    uv: Uv,
    python: Interpreter,
    wanted: Collection[str],
    constraints: Collection[str],
    locked: Mapping[str, str],
    further: Collection[str],
    as_of: datetime | None,
) -> tuple[Versions, bool]:
    """Also says whether the date had a part. `further` are the user's packages, which win."""
    forced = {canonicalize_name(one.name): one for one in map(parsed, further) if one.specifier}
    asked = [one for one in map(parsed, wanted) if one.name not in forced] + list(map(parsed, further))
    if elsewhere := next((one for one in asked if one.url), None):
        raise InstallError(
            f"{elsewhere.name} comes from an address, not a registry. Name a release in `install.packages`."
        )
    limits = [one for one in map(parsed, constraints) if canonicalize_name(one.name) not in forced]
    # A lock file that was not brought up to date yields to the manifest.
    stale = {one.name for one in asked if not one.specifier.contains(locked.get(one.name, "0"), prereleases=True)}
    lock = {name: version for name, version in locked.items() if name not in {*stale, *forced}}
    exact = {canonicalize_name(one.name) for one in (*asked, *limits) if _is_exact(one)}
    overrides = list(map(str, forced.values()))

    def resolve(day: datetime | None, free: Collection[str] = ()) -> tuple[Versions, bool]:
        def attempt(time: datetime | None) -> Versions:
            return uv.resolve(
                [one.name if one.name in free else str(one) for one in asked],
                constraints=[str(one) for one in limits if canonicalize_name(one.name) not in free]
                + pinned({name: version for name, version in lock.items() if name not in free}),
                overrides=overrides,
                as_of=time,
                undated={*lock, *exact} - set(free),
            )

        if day:
            with suppress(InstallError):
                versions = attempt(day)
                return versions, not versions.keys() <= {*lock, *exact}
        versions = attempt(None)
        dated = not versions.keys() <= {*lock, *exact}
        if day and dated:
            log.warning("The registry has no releases dated before %s that will do. The newest are taken.", day.date())
        return versions, dated

    versions, dated = resolve(as_of)
    first, released = next(entry for minor, entry in _FIRST_PYTEST.items() if python.version[1] >= minor)
    if "pytest" not in forced and Version(versions.get("pytest", first)) < Version(first):
        # Everything else stays as it was chosen, if it can.
        overrides.append(f"pytest=={first}")
        day, lock = datetime.fromisoformat(released).replace(tzinfo=UTC), versions
        try:
            versions = resolve(day, _PYTEST_NEEDS)[0]
        except InstallError:
            versions = resolve(day, [*_PYTEST_NEEDS, "attrs", "packaging"])[0]
    return versions, dated


def parsed(line: str) -> Requirement:
    try:
        return Requirement(line)
    except InvalidRequirement:
        raise InstallError(f"{line[:80]!r} is not a Python requirement, such as pytest<8.") from None


def _is_exact(requirement: Requirement) -> bool:
    return any(one.operator == "==" and "*" not in one.version for one in requirement.specifier)
