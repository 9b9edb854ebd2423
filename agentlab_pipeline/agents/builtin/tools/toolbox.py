"""Starts a trial's sandbox, and the tools that its brief offers."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.builtin.tools import bash, browser, files, lint, search, subagent
from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.tool import Tool
from agentlab_pipeline.agents.limits import Limiter
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.workspace.sandbox import Mount

_TOOLS: dict[str, Callable[[ToolContext], Tool]] = {
    "bash": bash.bash,
    "read": files.read,
    "write": files.write,
    "edit": files.edit,
    "glob": search.glob,
    "grep": search.grep,
    "lint": lint.lint,
    "browser": browser.open_browser,
}
_MOUNTS = {"lint": lint.mounts, "browser": browser.mounts}


@contextmanager
def open_toolbox(
    assignment: Assignment,
    limiter: Limiter,
    *,
    only: Container[str] | None = None,
    mcp: bool = True,
    mounts: Sequence[Mount] = (),
) -> Iterator[tuple[ToolContext, list[Tool]]]:
    """An agent with tools of its own names the `only` ones that it lacks, and may start the MCP servers itself."""
    brief = assignment.cell.brief
    names = [name for name in brief.tools if name != subagent.NAME and (only is None or name in only)]
    if unknown := set(names) - _TOOLS.keys():
        raise BadInputError(f"The built-in agent has no tool named {', '.join(sorted(unknown))}.")
    root = assignment.provisions().root if assignment.task.image else None
    if root:
        files.require_programs(root)
    mounts = [*mounts, *(mount for name in names if name in _MOUNTS for mount in _MOUNTS[name](root))]
    with assignment.sandbox(mounts=mounts) as sandbox, ExitStack() as cleanup:
        context = ToolContext(sandbox, assignment, limiter, cleanup)
        if {"glob", "grep"} & set(names):
            search.require_ripgrep(context)
        tools = [_TOOLS[name](context) for name in names]
        if brief.mcp_servers and mcp:
            # The SDK takes a second to import.
            from agentlab_pipeline.agents.builtin.tools.mcp import open_mcp_tools

            tools += open_mcp_tools(context)
        yield context, tools
