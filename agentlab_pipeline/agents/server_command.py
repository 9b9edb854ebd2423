"""How a cell's MCP servers are started, by whichever client."""

from agentlab_pipeline.core.cell import Brief, McpServer
from agentlab_pipeline.workspace.sandbox.runtime import RUNTIME

_WITH_RUNTIME = f'export PATH="$PATH:{RUNTIME}/bin"; exec "$@"'


def server_commands(brief: Brief) -> dict[str, McpServer]:
    """In an image that has no Node or Python, a server gets Agent Lab's. The agent's commands do not."""
    servers = dict(sorted(brief.mcp_servers.items()))
    if brief.image is None:
        return servers
    return {
        name: McpServer(command="/bin/sh", args=("-c", _WITH_RUNTIME, "sh", one.command, *one.args), env=one.env)
        for name, one in servers.items()
    }
