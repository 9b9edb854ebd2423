"""Pulls an image's layers with skopeo. It runs on the host, so the user's registries, logins and certificates apply."""

import json
import logging
import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.stopping import current_stop
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.folder import alone, store_part, work_folder
from agentlab_pipeline.toolchain.programs import find_program
from agentlab_pipeline.workspace.install.builder import printable

# As registries name this machine's.
ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}.get(os.uname().machine, os.uname().machine)

log = logging.getLogger(__name__)


def pull(name: str, *, renewed: set[str] | None, deadline: float) -> Path:
    """A folder of layers, named by their manifest's digest. `name` is a full one, and stays with what it gave.

    With `renewed` it is pulled again, unless that holds it, and is added to it.
    """
    key = digest_of(f"{ARCHITECTURE} {name}".encode())
    pin, pulled = store_part("names") / key, store_part("pulled")
    with alone(key):
        with suppress(OSError):
            if (renewed is None or name in renewed) and (pulled / pin.read_text() / "manifest.json").is_file():
                return pulled / pin.read_text()
        log.info("Pulling %s.", name)
        with work_folder() as work:
            _copy(name, layers := work / "layers", deadline)
            _check_platform(name, layers)
            # Under root, the sandbox is another user.
            for path in (layers, *layers.iterdir()):
                path.chmod(0o755 if path.is_dir() else 0o644)
            place = pulled / digest_of((layers / "manifest.json").read_bytes())
            with alone("pulled"):
                if not place.exists():
                    layers.rename(place)
            (work / "pin").write_text(place.name)
            (work / "pin").replace(pin)
        if renewed is not None:
            renewed.add(name)
        return place


def _copy(name: str, folder: Path, deadline: float) -> None:
    # Older releases of skopeo do not read the variable.
    settings = os.environ.get("CONTAINERS_REGISTRIES_CONF")
    command = [str(find_program("skopeo")), *(["--registries-conf", settings] if settings else [])]
    command += ["copy", "--quiet", "--remove-signatures", "--retry-times", "2", f"docker://{name}", f"dir:{folder}"]
    stop = current_stop()
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as copy:
        try:
            with stop.calling(copy.kill):
                said = copy.communicate(timeout=max(0, deadline - time.monotonic()))[1].decode(errors="replace")
        except subprocess.TimeoutExpired:
            raise InstallError(f"Pulling {name} took too long.") from None
        finally:
            copy.kill()
    stop.raise_if_set()
    if copy.returncode:
        output = printable(said[-2000:])
        raise InstallError(f"Cannot pull {name}: {_why(output)}.", output)


def _why(output: str) -> str:
    if re.search("unauthorized|authentication required|access to the resource is denied", output, re.IGNORECASE):
        return "there is no such image, or it needs `skopeo login`"
    if re.search("manifest unknown|name unknown", output):
        return "the registry has no such image"
    if "no image found in" in output:
        return f"it is not made for this machine, which is {ARCHITECTURE}"
    return output.rpartition(": ")[2].strip('"\\. ')[:160] or "skopeo failed"


def has_triggers(layers: Path) -> bool:
    """Whether it has ONBUILD instructions."""
    settings = _config(layers).get("config")
    return isinstance(settings, dict) and bool(settings.get("OnBuild"))


def _config(layers: Path) -> dict[str, Any]:
    digest = json.loads((layers / "manifest.json").read_bytes())["config"]["digest"]
    return dict(json.loads((layers / re.sub(r".*\W", "", digest)).read_bytes()))


def _check_platform(name: str, layers: Path) -> None:
    try:
        platform = "{os}/{architecture}".format_map(_config(layers))
    except (OSError, ValueError, LookupError, TypeError):
        raise InstallError(f"{name} is not a container image, or is in Docker's first format.") from None
    if platform != f"linux/{ARCHITECTURE}":
        raise InstallError(f"{name} is for {platform[:40]!r}, and this machine is {ARCHITECTURE}.")
