"""The tools of a brief's MCP servers, each offered as `mcp__server__tool`."""

import json
import re
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import types
from pydantic import JsonValue

from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.mcp.connection import Connection, ServerError
from agentlab_pipeline.agents.builtin.tools.tool import Tool, ToolOutput
from agentlab_pipeline.agents.providers.client import ToolSpec
from agentlab_pipeline.agents.server_command import server_commands
from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import AttemptError

# What every provider accepts as a tool's name.
_LONGEST_NAME = 64
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


def open_mcp_tools(context: ToolContext) -> list[Tool]:
    portal = context.cleanup.enter_context(start_blocking_portal())
    # All are started before any is waited for.
    servers = [
        context.cleanup.enter_context(closing(_Server(name, partial(Connection, server, context, portal))))
        for name, server in server_commands(context.assignment.cell.brief).items()
    ]
    tools: dict[str, Tool] = {}
    for server in servers:
        for tool, description in server.list_tools():
            name = _name_for(server.name, tool.name, tools)
            spec = ToolSpec(name, description, {"type": "object", "properties": {}, **tool.input_schema})
            tools[name] = Tool(spec, partial(server.call, tool.name))
    return list(tools.values())


class _Server:
    def __init__(self, name: str, connect: Callable[[], Connection]) -> None:
        self.name, self._connect = name, connect
        self._connection = connect()

    def list_tools(self) -> list[tuple[types.Tool, str]]:
        """Each tool and its description. The server's own instructions go with the first."""
        try:
            client, tools = self._connection.wait_until_ready()
        except ServerError as error:
            raise AttemptError(f"The MCP server {self.name} did not start in the sandbox: {error}") from error
        about = f"\n\nAbout the {self.name} server: {client.instructions}" if client.instructions else ""
        return [(tool, (tool.description or tool.name) + (about if tool is tools[0] else "")) for tool in tools]

    def call(self, tool: str, arguments: Mapping[str, JsonValue]) -> ToolOutput:
        # The agent shares the sandbox, and may have killed the server along with a process of its own.
        if self._connection.has_ended:
            self._connection.close()
            self._connection = self._connect()
        try:
            result = self._connection.call(tool, dict(arguments))
        except ServerError as error:
            return ToolOutput(f"The MCP server {self.name} failed: {error}", is_error=True)
        parts = [_text_of(block) for block in result.content]
        if not parts and result.structured_content is not None:
            parts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return ToolOutput("\n".join(parts), is_error=bool(result.is_error))

    def close(self) -> None:
        self._connection.close()


def _name_for(server: str, tool: str, taken: Mapping[str, Tool]) -> str:
    server_part, tool_part = (_NOT_IN_A_NAME.sub("_", part) for part in (server, tool))
    name = f"mcp__{server_part}__{tool_part}"
    if len(name) <= _LONGEST_NAME and name not in taken:
        return name
    return (
        f"mcp__{server_part[:20]}__{tool_part}"[: _LONGEST_NAME - 9] + f"_{digest_of(f'{server} {tool}'.encode())[:8]}"
    )


def _text_of(block: types.ContentBlock) -> str:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.EmbeddedResource) and isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    if isinstance(block, types.ResourceLink):
        return f"{block.name}: {block.uri}"
    return f"[{block.type} left out: tool results are text]"
