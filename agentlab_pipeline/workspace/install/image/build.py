"""Pulls or builds the image of a source, or finds it in the store."""

import logging
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.context import copy_context
from agentlab_pipeline.images.dockerfile import read_dockerfile
from agentlab_pipeline.images.folder import alone, work_folder
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.names import full_name
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image, pin_image, pinned_image, source_key
from agentlab_pipeline.workspace.install.builder import refusal
from agentlab_pipeline.workspace.install.image.buildah import (
    buildah_sandbox,
    config_in,
    failure,
    local_name,
    require_buildah,
    run_buildah,
)
from agentlab_pipeline.workspace.install.image.given import VARIABLES, given_options, write_given
from agentlab_pipeline.workspace.install.image.pull import has_triggers, pull
from agentlab_pipeline.workspace.install.image.registries import registries_for
from agentlab_pipeline.workspace.install.image.rewrite import rewrite
from agentlab_pipeline.workspace.install.image.stages import read_stages
from agentlab_pipeline.workspace.install.network import online_sandbox
from agentlab_pipeline.workspace.sandbox import WORKSPACE, Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner

TIMEOUT_S = 3600

log = logging.getLogger(__name__)


def ensure_image(
    source: ImageSource, *, rebuild: bool = False, renewed: set[str] | None = None, timeout_s: float = TIMEOUT_S
) -> Image:
    """Raises `InstallError` if it cannot be pulled or built. With `rebuild`, its bases are pulled again too.

    Calls that share one set as `renewed` pull or build each thing again only once.
    """
    key = source_key(source)
    if not rebuild and (image := pinned_image(key)):
        return image
    renewed = (set() if renewed is None else renewed) if rebuild else None
    with alone(key):
        if (renewed is None or key in renewed) and (image := pinned_image(key)):
            return image
        require_buildah()
        deadline = time.monotonic() + timeout_s
        if source.dockerfile is None:
            name = full_name(source.name or "")
            image = _unpacked(name, pull(name, renewed=renewed, deadline=deadline), deadline)
        else:
            image = _built(source, source.dockerfile, renewed, deadline)
        if source_key(source) != key:
            raise InstallError(f"{source.dockerfile} or its context changed during the build. Try again.")
        pin_image(key, image)
        if renewed is not None:
            renewed.add(key)
        return image


def _unpacked(name: str, layers: Path, deadline: float) -> Image:
    with alone(layers.name):
        if image := pinned_image(layers.name):
            return image
        with work_folder() as work:
            with buildah_sandbox(work, [layers], [], {}) as sandbox:
                result = run_buildah(sandbox, local_name(layers), [], deadline)
            if not result.ok:
                raise failure(f"Unpacking {name}", result)
            image = add_image(work / "root", config_in(result), origin=name, owner=workspace_owner())
        pin_image(layers.name, image)
        return image


def _built(source: ImageSource, path: Path, renewed: set[str] | None, deadline: float) -> Image:
    dockerfile = read_dockerfile(path)
    stages = read_stages(dockerfile, source.args, source.target)
    pulled = {name: pull(name, renewed=renewed, deadline=deadline) for name in stages.images()}
    images = {name: _unpacked(name, layers, deadline) for name, layers in pulled.items()}
    if triggered := [name for name in stages.bases() if has_triggers(pulled[name])]:
        raise InstallError(f"{triggered[0]} has ONBUILD instructions, which are not supported in a base.")
    bases = [images[name] for name in stages.bases()]
    registries = registries_for(*bases)
    declared = {word.partition("=")[0] for one in dockerfile.instructions if one.name == "ARG" for word in one.words()}
    ours = {name: value for name, value in (registries.env | VARIABLES).items() if name not in declared}
    log.info("Building the image of %s.", path)
    with work_folder() as work:
        (work / "context").mkdir()
        copied = copy_context(source, work / "context")
        write_given(work / "given", registries)
        names = {name: local_name(layers) for name, layers in pulled.items()}
        (work / "Dockerfile").write_bytes(rewrite(stages, dockerfile.escape, names, ours, work / "given").encode())
        options = [
            *(f"--build-arg={name}={value}" for name, value in (ours | source.args).items()),
            *given_options(f"{WORKSPACE}/given", bases),
            # The copy of the context has been through the real one.
            "--ignorefile=/dev/null",
            f"--file={WORKSPACE}/Dockerfile",
            f"{WORKSPACE}/context",
        ]

        def make(mounts: Sequence[Mount], env: Mapping[str, str]) -> Sandbox:
            return buildah_sandbox(work, list(pulled.values()), mounts, env)

        with online_sandbox(registries, make) as (sandbox, refused):
            result = run_buildah(sandbox, "localhost/built", options, deadline)
        if not result.ok:
            error = failure("Building the image", result, refused, list(ours))
            left_out = f"\nLeft out as secret, unless `include_secrets` names them: {', '.join(copied.secrets[:10])}"
            raise InstallError(error.reason, error.output + left_out * bool(copied.secrets))
        if refused:
            # As when a download is piped to a shell.
            log.warning("The image of %s was built, but may lack something: %s.", path, refusal(refused))
        config, owner = config_in(result), workspace_owner()
        return add_image(work / "root", config, origin=str(path), owner=owner, copied=copied.digests)
