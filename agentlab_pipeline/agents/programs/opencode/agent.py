"""The recipe for OpenCode."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.serving import OUR_SERVER, Launch
from agentlab_pipeline.agents.programs.guidance import Capabilities
from agentlab_pipeline.agents.programs.install import from_npm_lock
from agentlab_pipeline.agents.programs.program import (
    MCP_START_S,
    Exit,
    ProgramAgent,
    json_lines,
    mcp_servers,
    output_limit,
    require_mcp_tools,
)
from agentlab_pipeline.agents.providers.keys import PLACEHOLDER_KEY
from agentlab_pipeline.core.cell import Brief, Cell
from agentlab_pipeline.workspace.sandbox import CommandResult
from agentlab_pipeline.workspace.sandbox.layout import HOME

# By wire. All three are built into the program.
_CLIENTS = {"anthropic": "@ai-sdk/anthropic", "chat": "@ai-sdk/openai-compatible", "responses": "@ai-sdk/openai"}
_PERMISSIONS = {"read": "read", "glob": "glob", "grep": "grep", "subagent": "task"}
# With a project's own settings on, it would write to a .opencode folder in the workspace.
_DISABLED = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE", "PROJECT_CONFIG")


class OpenCodeAgent(ProgramAgent):
    name = "opencode"
    # Raise it with the version in package/package.json.
    version = 1
    title = "OpenCode"
    wires = tuple(_CLIENTS)
    capabilities = Capabilities(
        instruction_files=("AGENTS.md",),
        skills_folders=(".agents/skills",),
        user_instruction_file=".config/opencode/AGENTS.md",
        user_skills_folder=".agents/skills",
        has_mcp_client=True,
    )
    conventions = Conventions(tool_prefix=f"mcp__{OUR_SERVER}__", subagent_tool=("task", "prompt"))
    # One permission covers both `write` and `edit`.
    optional_tools = tuple(_PERMISSIONS)
    failed_calls_script = Path(__file__).parent / "failed_calls.py"

    def launch(self, assignment: Assignment, base_url: str, wire: str) -> Launch:
        cell = assignment.cell
        command, mounts = from_npm_lock(Path(__file__).parent / "package", "opencode-linux-*/bin/opencode")
        env = {f"OPENCODE_DISABLE_{what}": "1" for what in _DISABLED}
        env["OPENCODE_EXPERIMENTAL_OUTPUT_TOKEN_MAX"] = str(output_limit(cell))
        # With a title given, it makes no call for one.
        arguments = [*command, "run", "--format=json", "--title=task"]
        text = json.dumps(_settings(cell, assignment.folder, base_url, wire))
        # It would expand these in an MCP server's arguments.
        settings = re.sub(r"\{(?=env:|file:)", r"\\u007b", text)
        files = {f"{HOME}/.config/opencode/opencode.json": settings}
        return Launch(arguments, env, assignment.first_message.encode(), mounts, files)

    def read_exit(self, result: CommandResult) -> Exit:
        """It exits with 1 after any error, even one that it recovered from, such as a full window."""
        *_, last = [{}, *json_lines(result.stdout)]
        if last.get("type") == "error":
            is_full = last["error"].get("name") == "ContextOverflowError"
            return Exit("context_overflow" if is_full else "crashed", json.dumps(last["error"]))
        if last.get("type") == "step_finish" and last["part"].get("reason") == "stop" and result.exit_code == 1:
            return Exit("finished", "")
        return super().read_exit(result)

    def check_tools(self, brief: Brief, offered: Sequence[str]) -> None:
        require_mcp_tools(brief, offered)


def _settings(cell: Cell, folder: str, base_url: str, wire: str) -> dict[str, Any]:
    model, brief = cell.model, cell.brief
    denied = ["webfetch", "websearch", *(own for tool, own in _PERMISSIONS.items() if tool not in brief.tools)]
    timeouts = dict.fromkeys(("timeout", "headerTimeout", "chunkTimeout"), False)
    return {
        "model": f"gateway/{model.id}",
        "enabled_providers": ["gateway"],
        "provider": {
            "gateway": {
                "npm": _CLIENTS[wire],
                "options": {"baseURL": base_url, "apiKey": PLACEHOLDER_KEY, **timeouts},
                "models": {model.id: {"limit": {"context": model.context_window, "output": output_limit(cell)}}},
            }
        },
        "permission": {"*": "allow", **dict.fromkeys(denied, "deny")},
        "instructions": [str(Path(folder, "AGENTS.md"))],
        "share": "disabled",
        "snapshot": False,
        # It names a tool SERVER_TOOL, so this gives mcp__SERVER__TOOL, as under the other agents.
        "mcp": {
            f"mcp__{name}_": {
                "type": "local",
                # It never reads a server's log, and one that filled the pipe would hang.
                "command": ["sh", "-c", 'exec "$@" 2> /dev/null', "sh", server.command, *server.args],
                "environment": server.env,
                "timeout": MCP_START_S * 1000,
            }
            for name, server in mcp_servers(brief).items()
        },
    }
