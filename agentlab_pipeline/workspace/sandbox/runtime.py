"""The programs that Agent Lab brings into an image."""

from agentlab_pipeline.toolchain.programs import find_newest_node
from agentlab_pipeline.workspace.sandbox.layout import TOOLS, Mount
from agentlab_pipeline.workspace.sandbox.root import Root


def with_runtime(root: Root, *, with_node: bool) -> tuple[Root, list[Mount], dict[str, str]]:
    """The root with what it lacks, the mounts, and the links by their place."""
    return root, [Mount(find_newest_node(), f"{TOOLS}/bin/node")] if with_node else [], {}
