"""What tasks with an image need of this machine. Each check raises `SetupError`, with what to do."""

import shutil
from pathlib import Path

from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.toolchain.programs import SYSTEM_PATH, program_version
from agentlab_pipeline.workspace.install.image.buildah import AS_ROOT, buildah_sandbox, require_buildah
from agentlab_pipeline.workspace.sandbox import Root, SandboxLimits
from agentlab_pipeline.workspace.sandbox.backend import chosen_backend
from agentlab_pipeline.workspace.sandbox.layout import Layout
from agentlab_pipeline.workspace.scratch import scratch_folder

# Each program's package. Those that run in a sandbox must be among the system's.
_ON_THE_HOST = {"skopeo": "skopeo", "patchelf": "patchelf"}
_IN_A_SANDBOX = {"buildah": "buildah", "unshare": "util-linux", "mount": "mount", "tar": "tar", "gzip": "gzip"}


def image_tools() -> str:
    found = {name: shutil.which(name) for name in _ON_THE_HOST}
    found |= {name: shutil.which(name, path=SYSTEM_PATH) for name in _IN_A_SANDBOX}
    if missing := [package for name, package in (_ON_THE_HOST | _IN_A_SANDBOX).items() if not found[name]]:
        raise SetupError(f"Installing them needs root: sudo apt-get install {' '.join(missing)}")
    require_buildah()
    versions = {name: program_version(Path(found[name] or "")) for name in ("buildah", "skopeo")}
    return " and ".join(f"{name} {'.'.join(map(str, version))}" for name, version in versions.items())


def image_sandbox() -> str:
    backend = chosen_backend()
    if not getattr(backend, "runs_images", False):
        raise SetupError("The sandbox that AGENTLAB_SANDBOX names cannot run one.")
    with scratch_folder() as folder, scratch_folder() as empty:
        # Not through `Sandbox`, which would first install the programs that it brings into an image.
        layout = Layout(folder, [], {}, [], SandboxLimits(), root=Root(Image(digest="", root=empty)))
        with backend.open(layout):
            pass
    with scratch_folder() as folder, buildah_sandbox(folder, [], [], {}) as sandbox:
        result = sandbox.run([*AS_ROOT, "true"])
    if not result.ok:
        raise SetupError(
            f"A build cannot make its own user namespace: {result.output.strip()}\n"
            "docs/sandbox.md says how root allows them."
        )
    return "can run an image and build one, with no need of root"
