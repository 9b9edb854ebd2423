"""The recipe for Claude Code."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.serving import OUR_SERVER, Launch
from agentlab_pipeline.agents.programs.guidance import Capabilities
from agentlab_pipeline.agents.programs.install import from_npm_lock
from agentlab_pipeline.agents.programs.program import (
    NEVER_MS,
    Exit,
    ProgramAgent,
    mcp_servers,
    output_limit,
    require_mcp_tools,
)
from agentlab_pipeline.agents.providers.keys import PLACEHOLDER_KEY
from agentlab_pipeline.agents.providers.parameters import searches_the_web
from agentlab_pipeline.core.cell import Brief, Cell
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.images.paths import real_path
from agentlab_pipeline.workspace.guidance import skills_in
from agentlab_pipeline.workspace.sandbox import CommandResult

PACKAGE = Path(__file__).parent / "package"

# It reads no skills from the home folder while the user's settings are off, but does from an added folder.
_MORE_SKILLS = "/opt/skills"
_TOOL_NAMES = {name: name.title() for name in ("bash", "read", "write", "edit", "glob", "grep")} | {"subagent": "Agent"}
_LONG_WINDOW = 1_000_000
_NEVER_MS = str(NEVER_MS)
# Whichever model it picks for a sub-agent or a chore, it gets the cell's.
_MODEL_VARIABLES = [
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("HAIKU", "SONNET", "OPUS", "FABLE")),
]
_ENVIRONMENT = {
    "ANTHROPIC_API_KEY": PLACEHOLDER_KEY,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_TELEMETRY": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_UPDATES": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    # A cell that adds a skill differs by that skill alone.
    "CLAUDE_CODE_DISABLE_BUNDLED_SKILLS": "1",
    # The gateway retries and keeps the time.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "API_TIMEOUT_MS": _NEVER_MS,
    "API_FORCE_IDLE_TIMEOUT": "0",
    "CLAUDE_ENABLE_BYTE_WATCHDOG": "0",
    "CLAUDE_ENABLE_STREAM_WATCHDOG": "0",
    "CLAUDE_ASYNC_AGENT_STALL_TIMEOUT_MS": _NEVER_MS,
    "CLAUDE_CODE_PRINT_BG_WAIT_CEILING_MS": "0",
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
    # Every tool is there from the first request on.
    "ENABLE_TOOL_SEARCH": "false",
    "MCP_CONNECTION_NONBLOCKING": "0",
    "MCP_TIMEOUT": "120000",
    "MCP_CONNECT_TIMEOUT_MS": "120000",
}


class ClaudeCodeAgent(ProgramAgent):
    name = "claude-code"
    # Raise it with the CLI's version in package/package.json.
    version = 1
    title = "Claude Code"
    wires = ("anthropic",)
    capabilities = Capabilities(
        instruction_files=("CLAUDE.md", "AGENTS.md"),
        skills_folders=(".claude/skills",),
        user_skills_folder=f"{_MORE_SKILLS}/.claude/skills",
        has_mcp_client=True,
        needs_front_matter=False,
        reads_own_file_alone=True,
    )
    conventions = Conventions(
        tool_prefix=f"mcp__{OUR_SERVER}__",
        subagent_header="x-claude-code-agent-id",
        subagent_tool=("Agent", "prompt"),
        search_tool=("WebSearch", "query"),
        side_phrases=("Your task is to create a detailed summary of the conversation",),
        is_native=True,
    )
    optional_tools = (*_TOOL_NAMES, "web_search")

    def launch(self, assignment: Assignment, base_url: str, wire: str) -> Launch:
        cell, prompt = assignment.cell, assignment.first_message
        # A leading slash would make the prompt a command.
        stdin = (f" {prompt}" if prompt.startswith("/") else prompt).encode()
        env = _environment(cell) | {"ANTHROPIC_BASE_URL": base_url.removesuffix("/v1")}
        if assignment.task.image:
            # Otherwise it refuses to skip permissions as root.
            env["IS_SANDBOX"] = "1"
        command, mounts = from_npm_lock(PACKAGE, "@anthropic-ai/claude-code-linux-*/claude")
        arguments = _arguments(cell, assignment.workspace, self.capabilities_for(assignment).skills_folders)
        return Launch([*command, *arguments], env, stdin, mounts)

    def capabilities_for(self, assignment: Assignment) -> Capabilities:
        found, root = self.capabilities, assignment.provisions().root if assignment.task.whole_container else None
        # It takes the skills in the home folder for the user's, and reads no instructions in the root.
        if root and real_path(root.image, root.home) == assignment.folder:
            found = found._replace(skills_folders=())
        return found._replace(instruction_files=()) if assignment.folder == "/" else found

    def read_exit(self, result: CommandResult) -> Exit:
        summary = None
        with suppress(ValueError, IndexError):
            summary = json.loads(result.stdout.splitlines()[-1])
        if not (summary and isinstance(summary, dict)):
            return Exit("crashed", result.output.strip())
        message = str(summary.get("result") or summary.get("errors") or result.output.strip())
        if not summary.get("is_error"):
            return Exit("finished", message)
        is_full = summary.get("terminal_reason") in ("prompt_too_long", "blocking_limit", "rapid_refill_breaker")
        return Exit("context_overflow" if is_full else "gave_up", message)

    def check_tools(self, brief: Brief, offered: Sequence[str]) -> None:
        if missing := [name for name in _own_tools(brief) if name not in offered]:
            raise AttemptError(f"Claude Code did not offer the model {', '.join(missing)}.")
        require_mcp_tools(brief, offered)


def _arguments(cell: Cell, workspace: Path, skills_folders: tuple[str, ...]) -> list[str]:
    tools = _own_tools(cell.brief)
    servers = {name: server.model_dump() for name, server in mcp_servers(cell.brief).items()}
    has_more_skills = len(skills_in(workspace)) > len(skills_in(workspace, skills_folders))
    has_skills = has_more_skills or any(workspace.glob(".claude/skills/*/SKILL.md"))
    effort = _setting(cell.brief, "output_config").get("effort")
    return [
        *("--print", "--output-format=json", "--no-session-persistence"),
        # Nobody is there to grant permissions, and the sandbox confines it.
        *("--permission-mode=bypassPermissions", "--setting-sources=project", "--strict-mcp-config"),
        f"--model={_model(cell)}",
        f"--tools={','.join([*tools, 'Skill'] if has_skills else tools)}",
        f"--mcp-config={json.dumps({'mcpServers': servers})}",
        *([] if has_skills else ["--disable-slash-commands"]),
        *([f"--add-dir={_MORE_SKILLS}"] if has_more_skills else []),
        *([f"--effort={effort}"] if effort else []),
    ]


def _environment(cell: Cell) -> dict[str, str]:
    thinking = _setting(cell.brief, "thinking")
    variables = _ENVIRONMENT | dict.fromkeys(_MODEL_VARIABLES, _model(cell))
    variables["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(output_limit(cell))
    variables["CLAUDE_CODE_MAX_CONTEXT_TOKENS"] = str(cell.model.context_window)
    if thinking.get("type") != "adaptive":
        variables["MAX_THINKING_TOKENS"] = str(thinking.get("budget_tokens", 0))
    return variables


def _own_tools(brief: Brief) -> list[str]:
    """The brief's tools that Claude Code has itself, by its names for them."""
    searches = ["WebSearch"] if searches_the_web(brief.request) else []
    return [_TOOL_NAMES[name] for name in brief.tools if name in _TOOL_NAMES] + searches


def _model(cell: Cell) -> str:
    """Without the suffix, it takes a window of a million tokens for one of 200,000."""
    return cell.model.id + ("[1m]" if cell.model.context_window >= _LONG_WINDOW else "")


def _setting(brief: Brief, name: str) -> dict[str, Any]:
    value = brief.request.get(name)
    return value if isinstance(value, dict) else {}
