"""The `lint` tool: ESLint's recommended rules, which are not the ones that score the result."""

from pathlib import Path

from pydantic import BaseModel, Field

from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.tool import ToolOutput, Word, tool
from agentlab_pipeline.toolchain.node_tools import node_tools
from agentlab_pipeline.workspace.sandbox import Mount, Root
from agentlab_pipeline.workspace.sandbox.runtime import NODE

_PROGRAM = Path(__file__).parent / "inside"
_MOUNTED = "/opt/lint"


class LintArguments(BaseModel):
    path: Word = Field(default=".", description="A file or folder. Leave it out for the whole project.")


def mounts(_: Root | None) -> list[Mount]:
    return [
        Mount(node_tools(_PROGRAM) / "node_modules", f"{_MOUNTED}/node_modules"),
        Mount(_PROGRAM, f"{_MOUNTED}/program"),
    ]


@tool(
    "lint",
    "Run ESLint on JavaScript, TypeScript and the scripts inside HTML pages, and list the problems.",
    LintArguments,
)
def lint(context: ToolContext, arguments: LintArguments) -> ToolOutput:
    """Lint problems are ordinary output. Only a failure of the linter is an error."""
    result = context.run([NODE, f"{_MOUNTED}/program/main.mjs", arguments.path])
    return ToolOutput(result.output.strip(), is_error=not result.ok)
