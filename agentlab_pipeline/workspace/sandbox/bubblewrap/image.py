"""A layout with an image, as arguments to bubblewrap and a plan for `inside/image.py`."""

import json
from contextlib import ExitStack
from pathlib import Path

from agentlab_pipeline.images.paths import on_host
from agentlab_pipeline.workspace.sandbox.bubblewrap.arguments import MADE_UP_ETC, layout_arguments, mount_arguments
from agentlab_pipeline.workspace.sandbox.bubblewrap.inside.image import STAGE
from agentlab_pipeline.workspace.sandbox.bubblewrap.replaced import lay_replacements
from agentlab_pipeline.workspace.sandbox.bubblewrap.root import chown_to_agent, is_real_root
from agentlab_pipeline.workspace.sandbox.layout import HOME, TOOLS, WORKSPACE, Layout
from agentlab_pipeline.workspace.sandbox.root import Root
from agentlab_pipeline.workspace.scratch import scratch_folder

NEEDS_OVERLAYS = (
    "An image needs Linux 5.11 or later, and AGENTLAB_SCRATCH on a local file system that is no overlay itself,"
    " such as a volume in Docker."
)
_APT_SETTINGS = "/etc/apt/apt.conf.d"


def image_arguments(layout: Layout, root: Root, cleanup: ExitStack) -> tuple[list[str], str]:
    layer = root.layer or cleanup.enter_context(scratch_folder())
    lay_replacements(root, layer)
    chown_to_agent(layer)
    chown_to_agent(layer.parent, alone=True)
    ours = [mount for mount in layout.mounts if mount.target.startswith(f"{TOOLS}/")]
    arguments = [*layout_arguments(layout._replace(mounts=ours, hidden=[]), cleanup)]
    arguments += ["--bind", str(layer.parent), f"{STAGE}/layer", "--dir", f"{STAGE}/root", "--dir", f"{STAGE}/fittings"]
    lower = {f"{STAGE}/lower/{number}": folder for number, folder in enumerate([root.image.root, *root.below])}
    arguments += [word for place, folder in lower.items() for word in ("--ro-bind", str(folder), place)]
    mounts = [(place, place) for place in ("/dev", TOOLS, *([] if root.workdir else [WORKSPACE]))]
    for number, mount in enumerate(mount for mount in layout.mounts if mount not in ours):
        arguments += mount_arguments(mount._replace(target=f"{STAGE}/mounts/{number}"), cleanup)
        mounts.append((f"{STAGE}/mounts/{number}", _at_home(mount.target, root)))
    plan = {
        "uid": root.account.uid,
        "gid": root.account.gid,
        "leaves_root": is_real_root(),
        "lower": list(lower),
        "layer": layer.name,
        "mounts": mounts,
        "workdir": root.workdir or WORKSPACE,
        "folders": ["/proc", "/tmp", root.workdir or WORKSPACE, root.home, *root.folders],
        "files": _fittings(root),
        # Agents' settings are written there.
        "links": {HOME: root.home},
    }
    return arguments, json.dumps(plan)


def _at_home(target: str, root: Root) -> str:
    return str(Path(root.home, Path(target).relative_to(HOME))) if Path(target).is_relative_to(HOME) else target


def _fittings(root: Root) -> dict[str, str]:
    """What a container's engine would write, and a setting that keeps apt from checking that it changed its user."""
    files = {"/etc/hosts": (MADE_UP_ETC / "hosts").read_text(), "/etc/hostname": "sandbox\n"}
    if on_host(root.image, _APT_SETTINGS).is_dir():
        files[f"{_APT_SETTINGS}/99one-user"] = 'APT::Sandbox::User "root";\n'
    return files
