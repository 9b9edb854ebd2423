"""Pulls or builds the image of a source, or finds it in the store."""

import logging
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.images.context import copy_context
from agentlab_pipeline.images.dockerfile import read_dockerfile
from agentlab_pipeline.images.folder import alone, work_folder
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.names import full_name
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import add_image, pin_image, pinned_image, source_key
from agentlab_pipeline.workspace.install.image.buildah import (
    buildah_sandbox,
    config_in,
    failure,
    local_name,
    run_buildah,
)
from agentlab_pipeline.workspace.install.image.pull import pull
from agentlab_pipeline.workspace.install.image.registries import registries_for
from agentlab_pipeline.workspace.install.image.rewrite import GIVEN, GIVEN_CONTEXT, MOUNT_FLAGS, rewrite
from agentlab_pipeline.workspace.install.image.stages import read_stages
from agentlab_pipeline.workspace.install.network import BUNDLE_VARIABLES, online_sandbox, trusted_certificates
from agentlab_pipeline.workspace.sandbox import WORKSPACE, Mount, Sandbox
from agentlab_pipeline.workspace.sandbox.backend import workspace_owner

TIMEOUT_S = 3600
_CERTIFICATES = f"{GIVEN}/certificates.pem"
# Apt would change to a user of its own, and notice that it had not.
_APT_SETTINGS = f'APT::Sandbox::User "root";\nAcquire::https::CAInfo "{_CERTIFICATES}";\n'
_VARIABLES = {
    **dict.fromkeys((*BUNDLE_VARIABLES, "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"), _CERTIFICATES),
    "APT_CONFIG": f"{GIVEN}/apt.conf",
}

log = logging.getLogger(__name__)


def ensure_image(source: ImageSource, *, rebuild: bool = False, timeout_s: float = TIMEOUT_S) -> Image:
    """With `rebuild`, its bases are pulled again too. Raises `InstallError` if it cannot be pulled or built."""
    key = source_key(source)
    if not rebuild and (image := pinned_image(key)):
        return image
    with alone(key):
        if not rebuild and (image := pinned_image(key)):
            return image
        deadline = time.monotonic() + timeout_s
        if source.dockerfile is None:
            name = full_name(source.name or "")
            image = _unpacked(name, pull(name, again=rebuild, deadline=deadline), deadline)
        else:
            image = _built(source, source.dockerfile, rebuild, deadline)
        if source_key(source) != key:
            raise InstallError(f"{source.dockerfile} or its context changed during the build. Try again.")
        pin_image(key, image)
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


def _built(source: ImageSource, path: Path, pull_again: bool, deadline: float) -> Image:
    dockerfile = read_dockerfile(path)
    stages = read_stages(dockerfile, source.args, source.target)
    pulled = {name: pull(name, again=pull_again, deadline=deadline) for name in stages.images()}
    images = {name: _unpacked(name, layers, deadline) for name, layers in pulled.items()}
    registries = registries_for(*(images[name] for name in stages.bases()))
    declared = {word.partition("=")[0] for one in dockerfile.instructions if one.name == "ARG" for word in one.words()}
    ours = {name: value for name, value in (registries.env | _VARIABLES).items() if name not in declared}
    log.info("Building the image of %s.", path)
    with work_folder() as work:
        for name in ("context", "given"):
            (work / name).mkdir()
        secrets = copy_context(source, work / "context")
        (work / "given/certificates.pem").write_bytes(trusted_certificates(registries))
        (work / "given/apt.conf").write_text(_APT_SETTINGS)
        names = {name: local_name(layers) for name, layers in pulled.items()}
        (work / "Dockerfile").write_bytes(rewrite(stages, dockerfile.escape, names, ours, work / "given").encode())

        def make(mounts: Sequence[Mount], env: Mapping[str, str]) -> Sandbox:
            return buildah_sandbox(work, list(pulled.values()), mounts, env)

        with online_sandbox(registries, make) as (sandbox, refused):
            result = run_buildah(sandbox, "localhost/built", _options(ours | source.args), deadline)
        if not result.ok:
            error = failure("Building the image", result, refused, list(ours))
            left_out = f"\nLeft out as secret, unless `include_secrets` names them: {', '.join(secrets[:10])}"
            raise InstallError(error.reason, error.output + left_out * bool(secrets))
        if not (root := work / "root").is_symlink():
            with suppress(OSError):
                (root / GIVEN.lstrip("/")).rmdir()
        return add_image(root, config_in(result), origin=str(path), owner=workspace_owner())


def _options(args: Mapping[str, str]) -> list[str]:
    return [
        *(f"--build-arg={name}={value}" for name, value in args.items()),
        f"--volume={WORKSPACE}/given:{GIVEN}:ro,{MOUNT_FLAGS}",
        f"--build-context={GIVEN_CONTEXT}={WORKSPACE}/given",
        # The copy of the context has been through the real one.
        "--ignorefile=/dev/null",
        f"--file={WORKSPACE}/Dockerfile",
        f"{WORKSPACE}/context",
    ]
