"""The `glob` and `grep` tools, both by ripgrep inside the sandbox."""

from pydantic import BaseModel, Field

from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.tool import ToolOutput, Word, tool
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.workspace.sandbox import CommandResult
from agentlab_pipeline.workspace.sandbox.runtime import ENV, RIPGREP

MOST_LINES = 300
NO_MATCH_STATUS = 1

_RIPGREP = (RIPGREP, "--no-config", "--no-ignore", "--hidden", "--sort=path")
# These come last, because the last glob that matches decides.
_LEFT_OUT = ("--glob=!node_modules/", "--glob=!.git/")
_WHERE = "Where to look; the project folder by default. node_modules is searched only if this is inside it."


class GlobArguments(BaseModel):
    pattern: Word = Field(description="Such as *.js or src/**/*.{ts,css}. With no slash it matches at any depth.")
    path: Word = Field(default=".", description=_WHERE)


class GrepArguments(BaseModel):
    pattern: Word = Field(description="A regular expression. Begin with (?i) to ignore case.")
    path: Word = Field(default=".", description=_WHERE)
    glob: Word = Field(default="*", description="Search only the files that match this.")


@tool("glob", "List the files whose paths match a pattern.", GlobArguments)
def glob(context: ToolContext, arguments: GlobArguments) -> ToolOutput:
    # Ripgrep anchors a pattern at its working folder.
    search = [*_ripgrep(context), "--files", f"--glob={_relative(context, arguments.pattern)}", *_LEFT_OUT]
    result = context.run([ENV, f"--chdir={arguments.path}", *search])
    folder = "" if arguments.path == "." else f"{arguments.path.rstrip('/')}/"
    return _listing(result, folder)


@tool("grep", "Find the lines in files that match a pattern.", GrepArguments)
def grep(context: ToolContext, arguments: GrepArguments) -> ToolOutput:
    shape = ("--line-number", "--with-filename", "--no-heading", "--max-columns=400", "--max-columns-preview")
    files = (f"--glob={_relative(context, arguments.glob)}", *_LEFT_OUT)
    what = (*files, f"--regexp={arguments.pattern}", "--", arguments.path)
    return _listing(context.run([*_ripgrep(context), *shape, *what]), "")


def require_ripgrep(context: ToolContext) -> None:
    """Without it both tools would fail in every trial, and the results would blame the model."""
    if not context.run([RIPGREP, "--version"]).ok:
        raise SetupError("The glob and grep tools need ripgrep. Install it: sudo apt-get install ripgrep")


def _ripgrep(context: ToolContext) -> tuple[str, ...]:
    """An image may have the root as its working folder, and so /proc and our own mounts in it."""
    return (*_RIPGREP, "--one-file-system") if context.sandbox.folder == "/" else _RIPGREP


def _relative(context: ToolContext, pattern: str) -> str:
    for start in (f"{context.sandbox.folder.rstrip('/')}/", "./"):
        if pattern.startswith(start):
            return f"/{pattern.removeprefix(start)}"
    return pattern


def _listing(result: CommandResult, folder: str) -> ToolOutput:
    if not result.stdout:
        found_nothing = result.exit_code == NO_MATCH_STATUS or b"No files were searched" in result.stderr
        return ToolOutput("Nothing matches.") if found_nothing else ToolOutput(result.output, is_error=True)
    lines = result.stdout.decode(errors="replace").removesuffix("\n").split("\n")
    more = ["[There are more. Narrow the search.]"] if len(lines) > MOST_LINES else []
    return ToolOutput("\n".join([folder + line.removeprefix("./") for line in lines[:MOST_LINES]] + more))
