"""The `read`, `write` and `edit` tools. Paths are opened only inside the sandbox, so no link leads to the host."""

from pydantic import BaseModel, Field

from agentlab_pipeline.agents.builtin.tools.context import ToolContext
from agentlab_pipeline.agents.builtin.tools.tool import ToolOutput, Word, tool
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.workspace.sandbox import CommandResult, Root
from agentlab_pipeline.workspace.sandbox.runtime import program_in

LINES_PER_READ = 2000
LARGEST_EDITED_BYTES = 5_000_000

# Opening a pipe or a device could wait for ever.
_NEEDS_A_FILE = '[ -f "$1" ] || { echo "$1 does not exist, or is not a regular file." >&2; exit 1; }'
_WRITE = f'if [ -e "$1" ]; then {_NEEDS_A_FILE}; else mkdir -p -- "$(dirname -- "$1")" || exit; fi; cat > "$1"'


class ReadArguments(BaseModel):
    path: Word
    offset: int = Field(default=1, ge=0, le=10**9, description="The first line to show, counting from 1.")
    limit: int = Field(default=LINES_PER_READ, ge=1, le=10**9, description="How many lines to show.")


class WriteArguments(BaseModel):
    path: Word
    content: str


class EditArguments(BaseModel):
    path: Word
    old_text: str = Field(min_length=1, description="Must match exactly, and only once unless replace_all is true.")
    new_text: str
    replace_all: bool = False


@tool("read", "Show a text file, with line numbers.", ReadArguments)
def read(context: ToolContext, arguments: ReadArguments) -> ToolOutput:
    first = max(1, arguments.offset)
    after = first + arguments.limit
    result = context.run(
        ["sh", "-c", f'{_NEEDS_A_FILE}; exec sed -n "{first},{after}p;{after}q" < "$1"', "read", arguments.path]
    )
    if not result.ok:
        return ToolOutput(result.output, is_error=True)
    if b"\0" in result.stdout:
        return ToolOutput(f"{arguments.path} is not a text file.", is_error=True)
    if not result.stdout:
        return ToolOutput(f"{arguments.path} has no line {first}." if first > 1 else f"{arguments.path} is empty.")
    text = result.stdout.decode(errors="replace")
    if result.omitted_bytes:
        return ToolOutput(text)
    lines = text.removesuffix("\n").split("\n")
    shown = [f"{number}\t{line}" for number, line in enumerate(lines[: arguments.limit], first)]
    more = [f"[There is more, from offset {after}.]"] if len(lines) > arguments.limit else []
    return ToolOutput("\n".join(shown + more))


@tool("write", "Create a file, and any missing folders, or replace all that it holds.", WriteArguments)
def write(context: ToolContext, arguments: WriteArguments) -> ToolOutput:
    content = arguments.content.encode()
    return save(context, arguments.path, content, f"Wrote {len(content)} bytes to {arguments.path}.")


@tool("edit", "Replace a piece of text in a file.", EditArguments)
def edit(context: ToolContext, arguments: EditArguments) -> ToolOutput:
    path, old, new = arguments.path, arguments.old_text.encode(), arguments.new_text.encode()
    result = load(context, path)
    if not result.ok:
        return ToolOutput(result.output, is_error=True)
    if len(result.stdout) > LARGEST_EDITED_BYTES:
        return ToolOutput(f"{path} is over {LARGEST_EDITED_BYTES} bytes, too large to edit.", is_error=True)
    if old not in result.stdout and b"\r\n" in result.stdout:
        old, new = (text.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n") for text in (old, new))
    matches = result.stdout.count(old)
    if not matches:
        return ToolOutput(f"old_text is not in {path}.", is_error=True)
    if matches > 1 and not arguments.replace_all:
        return ToolOutput(f"old_text is in {path} {matches} times. Add context, or set replace_all.", is_error=True)
    if len(result.stdout) + matches * (len(new) - len(old)) > LARGEST_EDITED_BYTES:
        return ToolOutput(f"The edit would take {path} over {LARGEST_EDITED_BYTES} bytes.", is_error=True)
    return save(context, path, result.stdout.replace(old, new), f"Replaced {matches} in {path}.")


def require_programs(root: Root) -> None:
    """Without them these tools would fail in every trial, and the results would blame the model."""
    if missing := [name for name in ("sh", "cat", "dirname", "head", "mkdir", "sed") if not program_in(root, name)]:
        raise SetupError(f"An agent cannot work in the image, whose PATH has no {', '.join(missing)}.")


def load(context: ToolContext, path: str) -> CommandResult:
    """A file's bytes, up to one more than can be edited."""
    most = LARGEST_EDITED_BYTES + 1
    return context.run(
        ["sh", "-c", f'{_NEEDS_A_FILE}; exec head -c {most} < "$1"', "read", path], max_output_bytes=2 * most
    )


def save(context: ToolContext, path: str, content: bytes, success: str = "") -> ToolOutput:
    result = context.run(["sh", "-c", _WRITE, "write", path], stdin=content)
    return ToolOutput(success) if result.ok else ToolOutput(result.output, is_error=True)
