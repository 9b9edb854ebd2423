"""Gets instructions, skills and MCP tools to a program, in the form that it reads. The workspace stays as it is."""

from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.gateway.serving import OUR_TOOLS
from agentlab_pipeline.agents.guidance_text import index_skills, quote_instructions
from agentlab_pipeline.core.cell import Brief
from agentlab_pipeline.core.transcript import TOOL_COMMAND
from agentlab_pipeline.workspace.guidance import instruction_text, instructions_in, skills_in
from agentlab_pipeline.workspace.sandbox import Mount
from agentlab_pipeline.workspace.sandbox.layout import HOME, TOOLS

_COMMAND = Mount(Path(__file__).parent / "inside/tool.cjs", f"{TOOLS}/bin/{TOOL_COMMAND}")


class Capabilities(NamedTuple):
    """What a program finds by itself. Whatever else a cell has is put before the prompt."""

    # In the workspace. It reads the first of the files that exists, and the skills in all the folders.
    instruction_files: tuple[str, ...] = ()
    skills_folders: tuple[str, ...] = ()
    # Where it also looks, outside the workspace: absolute, or from the home folder. These get what it would miss.
    user_instruction_file: str | None = None
    user_skills_folder: str | None = None
    # If so, its recipe configures `mcp_servers(brief)`. If not, their tools are a shell command.
    has_mcp_client: bool = False
    # Whether it passes over a skill that does not state its name and description, as the standard allows.
    needs_front_matter: bool = True
    # Whether a project that has its instruction file gives it that alone, and not the other as well.
    reads_own_file_alone: bool = False


class Guidance(NamedTuple):
    paragraphs: list[str]
    # As in a `Launch`.
    files: dict[str, str]
    mounts: list[Mount]


def adapt_guidance(assignment: Assignment, program: Capabilities) -> Guidance:
    guidance, workspace = Guidance([], {}, []), assignment.workspace
    _add_instructions(guidance, workspace, program)
    _add_skills(guidance, workspace.resolve(), assignment.folder, program)
    if not program.has_mcp_client:
        _add_tool_command(guidance, assignment.cell.brief)
    return guidance


def _add_instructions(guidance: Guidance, workspace: Path, program: Capabilities) -> None:
    own_file = next((name for name in program.instruction_files if (workspace / name).is_file()), None)
    if own_file and program.reads_own_file_alone:
        return
    own_text = instruction_text(workspace, own_file) if own_file else ""
    unread = quote_instructions({name: text for name, text in instructions_in(workspace).items() if text != own_text})
    if unread and program.user_instruction_file:
        guidance.files[str(Path(HOME, program.user_instruction_file))] = "\n\n".join(unread) + "\n"
    else:
        guidance.paragraphs.extend(unread)


def _add_skills(guidance: Guidance, workspace: Path, inside: str, program: Capabilities) -> None:
    found = {skill.folder.name for skill in skills_in(workspace, program.skills_folders)}
    listed = []
    for skill in skills_in(workspace):
        folder = (workspace / skill.folder).resolve()
        is_readable = skill.has_front_matter or not program.needs_front_matter
        if is_readable and skill.folder.name in found:
            continue
        if is_readable and program.user_skills_folder and folder.is_relative_to(workspace):
            guidance.mounts.append(Mount(folder, str(Path(HOME, program.user_skills_folder, skill.folder.name))))
        else:
            listed.append(skill)
    guidance.paragraphs.extend(index_skills(listed, inside))


def _add_tool_command(guidance: Guidance, brief: Brief) -> None:
    tools = [name for name in OUR_TOOLS if name in brief.tools]
    tools += [f"those of the MCP server {name}" for name in sorted(brief.mcp_servers)]
    if tools:
        guidance.mounts.append(_COMMAND)
        guidance.paragraphs.append(
            f"The shell command `{TOOL_COMMAND}` gives you more tools: {', '.join(tools)}. "
            f"Run it alone to list them with their arguments, and `{TOOL_COMMAND} NAME 'JSON'` to call one."
        )
