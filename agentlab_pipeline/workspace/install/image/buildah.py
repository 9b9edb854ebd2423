"""Runs buildah in a sandbox, to unpack an image or to build one.

Other people's code runs there, so nothing outside follows a path in its folder afterwards.
"""

import json
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from pydantic import ValidationError

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.folder import store_folder
from agentlab_pipeline.images.image import ImageConfig
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, find_program, program_version
from agentlab_pipeline.workspace.install.builder import printable, refusal
from agentlab_pipeline.workspace.install.proxy import Address
from agentlab_pipeline.workspace.sandbox import CommandResult, Mount, Provisions, Sandbox, SandboxLimits
from agentlab_pipeline.workspace.sandbox.layout import TOOLS

AS_ROOT = ("unshare", "-Urm", "python3", "-IS", f"{TOOLS}/inside/pretend_root.py")
LIMITS = SandboxLimits(memory_bytes=16 * 2**30, processes=4096, disk_bytes=100 * 2**30)
_OLDEST = (1, 28)
_SCRIPTS = "/opt/image"
_STEP = re.compile(r"^(?:\[\d+/\d+\] )?STEP \d+(?:/\d+)?: (.*)\n?", re.MULTILINE)


def require_buildah() -> None:
    if program_version(find_program("buildah", search_path=SYSTEM_PATH)) < _OLDEST:
        raise SetupError("buildah is older than 1.28. Debian 12 and Ubuntu 24.04 have a newer one.")


def local_name(layers: Path) -> str:
    """What buildah calls a pulled image."""
    return f"localhost/base-{layers.name[:16]}"


def buildah_sandbox(work: Path, pulled: Sequence[Path], mounts: Sequence[Mount], env: Mapping[str, str]) -> Sandbox:
    bases = [Mount(layers, f"/opt/bases/{local_name(layers).partition('/')[2]}") for layers in set(pulled)]
    # Buildah passes /sys on to each command, so there must be one.
    (empty := work / "sys").mkdir()
    own = [Mount(Path(__file__).with_name("inside"), _SCRIPTS), Mount(empty, "/sys")]
    provisions = Provisions([*own, *bases, *mounts], env, npm=False, nests=True)
    return Sandbox(work, provisions=provisions, hide=[store_folder()], limits=LIMITS, with_node=False)


def run_buildah(sandbox: Sandbox, image: str, options: Sequence[str], deadline: float) -> CommandResult:
    """With `options` it builds the image first. The files are left in `root` of the sandbox's workspace."""
    command = [*AS_ROOT, "bash", f"{_SCRIPTS}/build.sh", image, *options]
    return sandbox.run(command, timeout_s=max(0.001, deadline - time.monotonic()), max_output_bytes=2**23)


def config_in(result: CommandResult) -> ImageConfig:
    try:
        given = json.loads(result.stdout)["OCIv1"]["config"]
        return ImageConfig(
            env=dict(one.partition("=")[::2] for one in given.get("Env") or ()),
            workdir=given.get("WorkingDir") or "/",
            entrypoint=given.get("Entrypoint") or (),
            user=given.get("User") or "",
        )
    except (ValidationError, ValueError, LookupError, TypeError, AttributeError):
        raise InstallError("Buildah's description of the image cannot be read.") from None


def failure(
    what: str, result: CommandResult, refused: Sequence[Address] = (), ours: Sequence[str] = ()
) -> InstallError:
    """`ours` are the ARGs that were added to the Dockerfile."""
    text = printable(result.stderr[-100_000:].decode(errors="replace"))
    added = {f"ARG {name}" for name in ours}
    # Buildah's numbers count those too.
    lines = _STEP.sub(lambda step: "" if step[1] in added else f"STEP: {step[1]}\n", text).splitlines()
    output = "\n".join([*lines, *result.notes])[-4000:].strip()
    if result.timed_out:
        return InstallError(f"{what} took too long.", output)
    if refused:
        return InstallError(f"{what} failed: {refusal(refused)}.", output)
    last = next(filter(str.strip, reversed(lines)), f"exit status {result.exit_code}")
    if "building at STEP" in last and (steps := _STEP.findall(text)):
        step = steps[-1] if len(steps[-1]) <= 80 else f"{steps[-1][:77]}..."
        return InstallError(f"{what} failed at `{step}`: {last.rpartition(': ')[2][:100]}.", output)
    return InstallError(f"{what} failed: {last.removeprefix('Error: ')[:160].rstrip('.:')}.", output)
