"""How an axis value says what it adds: prompt text, workspace files and MCP servers."""

import os
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.cell import McpServer
from agentlab_pipeline.core.form import Form, MistakeError, Several, as_list, quoted
from agentlab_pipeline.core.paths import typed_path
from agentlab_pipeline.tasks.given_files import Given, given_from_folder
from agentlab_pipeline.tasks.trees import read_file
from agentlab_pipeline.tasks.wording import Wording
from agentlab_pipeline.workspace.brief import Addition

_LONGEST_FILE_NAME = 255


def _inside_workspace(typed: str) -> str:
    path = PurePosixPath(typed)
    too_long = any(len(part.encode()) > _LONGEST_FILE_NAME for part in path.parts)
    if path.is_absolute() or ".." in path.parts or ".git" in path.parts or "\0" in typed or too_long:
        raise MistakeError(f"{quoted(typed)} is not a path inside the workspace")
    return path.as_posix()


WorkspacePath = Annotated[str, AfterValidator(_inside_workspace)]


class FileSource(Form):
    """A file or folder to copy, or the text itself. Bare text is a path."""

    path: str | None = None
    """Relative to the grid file."""
    text: str | None = None

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return {"path": typed} if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.text is None):
            raise MistakeError("give either `path` or `text`")
        return self

    def read(self, base: Path, destination: str) -> Given:
        source = base / typed_path(self.path or "")
        if self.text is None and _is_folder(source):
            given = given_from_folder(source)
            files, withheld = (
                {PurePosixPath(destination, path).as_posix(): file for path, file in part.items()}
                for part in (given.files, given.withheld)
            )
            return Given(files, withheld)
        if destination == ".":
            raise MistakeError("only a folder can be copied to `.`")
        return Given({destination: read_file(source) if self.text is None else File(self.text.encode())})


def _is_folder(source: Path) -> bool:
    if not os.path.exists(source):  # noqa: PTH110 - unlike Path.exists, it accepts any text
        raise MistakeError(f"{quoted(str(source))} does not exist. To give the content itself, write {{text: ...}}")
    return source.is_dir()


def _by_destination(typed: object) -> object:
    """Paths alone keep their last name in the workspace."""
    if isinstance(typed, dict):
        return typed
    sources = as_list(typed)
    by_name = {PurePosixPath(path).name: path for path in sources if isinstance(path, str)}
    if len(by_name) < len(sources):
        raise MistakeError("expected paths with different names, or `destination: source` lines")
    return by_name


class ServerForm(Form):
    """An MCP server, started inside the sandbox and spoken to over standard input and output."""

    command: str = Field(min_length=1)
    args: Several[str] = ()
    env: dict[str, str] = Field(default={})


class ValueForm(Form):
    """What one value of an axis adds. Bare text is prompt text, and an empty value adds nothing."""

    prompt: Wording = Wording()
    """A paragraph at the end of the prompt."""
    files: Annotated[
        dict[WorkspacePath, FileSource],
        BeforeValidator(_by_destination, json_schema_input_type=dict[str, FileSource] | list[str] | str),
    ] = Field(default={})
    """Workspace paths, each with its source. They replace the starter's files."""
    remove: Several[WorkspacePath] = ()
    """Files or folders of the starter to leave out."""
    mcp_servers: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,32}$")], ServerForm] = Field(default={})

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return {"prompt": typed} if typed is None or isinstance(typed, str) else typed

    def load(self, base: Path) -> Addition:
        files: dict[str, File] = {}
        withheld: set[str] = set()
        for destination, source in self.files.items():
            try:
                given = source.read(base, destination)
            except MistakeError as mistake:
                raise MistakeError(str(mistake), "files", destination) from None
            files |= given.files
            withheld.update(given.withheld)
        servers = {name: McpServer(**dict(server)) for name, server in self.mcp_servers.items()}
        return Addition(
            self.prompt.by_language(), files, self.remove, servers, withheld=tuple(sorted(withheld - set(files)))
        )
