"""The recipe for OpenAI's Codex CLI."""

from pathlib import Path
from typing import Any

import tomlkit

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.gateway.conventions import Conventions
from agentlab_pipeline.agents.gateway.serving import OUR_SERVER, Launch
from agentlab_pipeline.agents.programs.guidance import Capabilities
from agentlab_pipeline.agents.programs.install import from_npm_lock
from agentlab_pipeline.agents.programs.program import (
    MCP_START_S,
    NEVER_MS,
    STREAM_RETRIES,
    Exit,
    ProgramAgent,
    json_lines,
    mcp_servers,
)
from agentlab_pipeline.agents.providers.keys import PLACEHOLDER_KEY
from agentlab_pipeline.workspace.sandbox import CommandResult
from agentlab_pipeline.workspace.sandbox.layout import HOME, environment_in

# These need an account or the network.
_FEATURES_OFF = ("apps", "plugins", "image_generation", "skill_mcp_dependency_install", "api_key_model_discovery")


class CodexAgent(ProgramAgent):
    name = "codex"
    # Raise it with the version in package/package.json.
    version = 1
    title = "Codex"
    wires = ("responses",)
    capabilities = Capabilities(
        instruction_files=("AGENTS.md",),
        skills_folders=(".agents/skills",),
        user_instruction_file=".codex/AGENTS.md",
        user_skills_folder=".agents/skills",
        has_mcp_client=True,
    )
    conventions = Conventions(
        tool_prefix=f"mcp__{OUR_SERVER}__",
        subagent_header="x-openai-subagent",
        subagent_id_header="thread-id",
        subagent_tool=("spawn_agent", "message"),
        side_phrases=("CONTEXT CHECKPOINT COMPACTION",),
    )
    optional_tools = ("subagent", "web_search")
    # These never reach a tool, so its records have no outcome for them.
    failed_call_pattern = (
        r"Script failed|unsupported (custom tool )?call|failed to parse|apply_patch verification failed"
    )
    failed_calls_script = Path(__file__).parent / "failed_calls.py"

    def launch(self, assignment: Assignment, base_url: str, wire: str) -> Launch:
        command, mounts = from_npm_lock(Path(__file__).parent / "package", "@openai/codex-linux-*/vendor/*/bin/codex")
        # The sandbox confines it, and its own cannot start in there.
        options = ("--json", "--skip-git-repo-check", "--strict-config", "--dangerously-bypass-approvals-and-sandbox")
        files = {f"{HOME}/.codex/config.toml": tomlkit.dumps(_settings(assignment, base_url))}
        env = {"CODEX_GATEWAY_KEY": PLACEHOLDER_KEY}
        return Launch([*command, "exec", *options, "-"], env, assignment.first_message.encode(), mounts, files)

    def read_exit(self, result: CommandResult) -> Exit:
        failures = [event["error"] for event in json_lines(result.stdout) if event.get("type") == "turn.failed"]
        if result.ok or not failures:
            return super().read_exit(result)
        message = str(failures[-1].get("message"))
        if "context window" in message:
            return Exit("context_overflow", message)
        return Exit("gave_up" if "Incomplete response" in message else "crashed", message)

    def cannot_honour(self, axis: str, value: str) -> str | None:
        if axis == "context_noise" and value[-1].isdigit():
            return "a share of a long window is more than the 1,048,576 characters that it takes as a prompt"
        return super().cannot_honour(axis, value)


def _settings(assignment: Assignment, base_url: str) -> dict[str, Any]:
    model, brief = assignment.cell.model, assignment.cell.brief
    # It gives a server only the variables that are named, and exits if a required one does not start.
    provisions = assignment.provisions()
    inherited = sorted({*environment_in(provisions.root), *provisions.env})
    server_settings = {"required": True, "startup_timeout_sec": MCP_START_S, "env_vars": inherited}
    return {
        "model": model.id,
        "model_context_window": model.context_window,
        "model_provider": "gateway",
        # The gateway adds the search tool where the cell has one.
        "web_search": "disabled",
        # It would cut a longer AGENTS.md at 32 KiB.
        "project_doc_max_bytes": 5_000_000,
        "check_for_update_on_startup": False,
        # A login shell would read an image's /etc/profile, which drops the image's PATH.
        **({"allow_login_shell": False} if provisions.root else {}),
        "model_providers": {
            "gateway": {
                "name": "gateway",
                "base_url": base_url,
                "env_key": "CODEX_GATEWAY_KEY",
                "wire_api": "responses",
                "request_max_retries": 0,
                "stream_max_retries": STREAM_RETRIES,
                "stream_idle_timeout_ms": NEVER_MS,
            }
        },
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "otel": {"metrics_exporter": "none"},
        "features": dict.fromkeys(_FEATURES_OFF, False),
        "agents": {"enabled": "subagent" in brief.tools},
        # A cell that adds a skill differs by that skill alone.
        "skills": {"bundled": {"enabled": False}},
        "mcp_servers": {name: server.model_dump() | server_settings for name, server in mcp_servers(brief).items()},
    }
