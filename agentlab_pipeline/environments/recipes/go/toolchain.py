"""Finds a Go on this machine that is new enough."""

import json
import os
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.environments.recipes.recipe import InstallError

# Before this release, the `go` line of a go.mod was advice.
_BINDING_FROM = (1, 21)


class Go(NamedTuple):
    root: Path
    version: tuple[int, ...]
    proxy: str


def version_in(text: str) -> tuple[int, ...]:
    found = re.search(r"\d+(\.\d+)+", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def find_go(needed: tuple[int, ...] = ()) -> Go:
    """The one on the PATH, unless only another is new enough."""
    places = [shutil.which("go"), "/usr/local/go/bin/go", *sorted(Path("/usr/lib").glob("go-*/bin/go"))]
    proxy = os.environ.get("GOPROXY", "")
    found = [go for place in places if place and (go := _ask(str(place), proxy))]
    if not found:
        raise InstallError("Go is not installed. Install it with: sudo apt-get install golang-go")
    newest = max(found, key=lambda go: go.version)
    if needed >= _BINDING_FROM and (*newest.version, 0) < needed:
        raise InstallError(f"go.mod needs Go {dotted(needed)}, and this machine has {dotted(newest.version)}.")
    return next((go for go in found if (*go.version, 0) >= needed), newest)


@cache
def _ask(program: str, proxy: str) -> Go | None:
    env = {**os.environ, "GOTOOLCHAIN": "local", "GOPROXY": proxy}
    try:
        done = subprocess.run([program, "env", "-json"], capture_output=True, env=env, cwd="/", timeout=60, check=True)
        told = json.loads(done.stdout)
        return Go(Path(told["GOROOT"]).resolve(), version_in(told["GOVERSION"]), told["GOPROXY"])
    except (OSError, subprocess.SubprocessError, ValueError, KeyError):
        return None
