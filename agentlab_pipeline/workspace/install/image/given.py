"""What each RUN is given so that package managers work: certificates, apt's settings and variables.

The image keeps none of it. inside/build.sh removes the places that it is mounted on.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from agentlab_pipeline.environments.recipes.recipe import Registries
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host
from agentlab_pipeline.workspace.install.java import TRUST_STORE, java_variables, trust_store
from agentlab_pipeline.workspace.install.network import BUNDLE_VARIABLES, PROXY_URL, trusted_certificates

# Where a RUN sees the folder, and its name as a build context.
GIVEN, GIVEN_CONTEXT = "/.agentlab-build", "agentlab-given"
# The sandbox's mounts have these, and the kernel refuses a mount of them that would drop either.
MOUNT_FLAGS = "nosuid,nodev"
_CERTIFICATES = f"{GIVEN}/certificates.pem"
VARIABLES = {
    **dict.fromkeys((*BUNDLE_VARIABLES, "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO"), _CERTIFICATES),
    "APT_CONFIG": f"{GIVEN}/apt.conf",
    **java_variables(GIVEN),
}
_APT_FOLDER = "/etc/apt/apt.conf.d"
_APT_SETTINGS = {
    # Apt would change to a user of its own, and notice that it had not.
    "APT::Sandbox::User": "root",
    "Acquire::https::CAInfo": _CERTIFICATES,
    "Acquire::http::Proxy": PROXY_URL,
    "Acquire::https::Proxy": PROXY_URL,
}


def write_given(folder: Path, registries: Registries) -> None:
    folder.mkdir()
    (folder / "certificates.pem").write_bytes(certificates := trusted_certificates(registries))
    (folder / TRUST_STORE).write_bytes(trust_store(certificates))
    (folder / "apt.conf").write_text("".join(f'{name} "{value}";\n' for name, value in _APT_SETTINGS.items()))


def given_options(folder: str, bases: Sequence[Image]) -> list[str]:
    """For buildah, which sees the folder at that path."""
    options = [f"--volume={folder}:{GIVEN}:ro,{MOUNT_FLAGS}", f"--build-context={GIVEN_CONTEXT}={folder}"]
    # sudo drops the variables. In an image without apt, the mount would leave its folders behind.
    if bases and all(os.path.isdir(on_host(base, _APT_FOLDER)) for base in bases):  # noqa: PTH112 - any error is "no"
        options.append(f"--volume={folder}/apt.conf:{_APT_FOLDER}/zz-agentlab-build:ro,{MOUNT_FLAGS}")
    return options
