"""The `install` of a task file: Agent Lab builds the environment from the project's own files."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import AfterValidator, Field, field_validator

from agentlab_pipeline.core.form import Form, MistakeError, Several, one_of, pick, quoted

LANGUAGES = ("python", "javascript", "go")
# In the task's folder: the link to its environment, and the test command that was found.
LINK = "environment"
COMMAND_FILE = "found-command.sh"
# In the environment's `bin`.
SETUP = "setup-workspace"
# The command until the first build.
NO_COMMAND_YET = "echo 'The test command is not known yet. Run: agentlab check-task' >&2; exit 1"


def _inside(path: str) -> str:
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or ".." in parts:
        raise MistakeError(f"{quoted(path)} is not a path inside the project")
    return "/".join(parts)


ProjectPath = Annotated[str, AfterValidator(_inside)]
# A leading hyphen would make it an option of the installer.
Name = Annotated[str, Field(pattern=r"^[\w@][^\r\n]*$")]
Version = Annotated[str, Field(pattern=r"^\d+(\.\d+){0,2}$")]


class Install(Form):
    """Builds the environment from the project's own files. `auto` is the defaults, and each key corrects a guess."""

    as_of: datetime | None = None
    """Where no lock file decides, take the releases of this time. By default the starter commit's date, or else now."""
    language: Annotated[str, one_of(LANGUAGES, "a language that can be installed")] | None = None
    """python, javascript (also for TypeScript) or go. By default that of the hidden tests."""
    project: ProjectPath | None = None
    """The project's folder in the starter. By default the nearest one above the hidden tests that has a manifest."""
    packages: Several[Name] = ()
    """Further Python or npm packages, such as `pytest<8` or `jsdom@22`. They win over the project's own versions."""
    extras: Several[Name] | None = None
    """The Python extras to install. By default those that are named for tests."""
    groups: Several[Name] | None = None
    """The Python dependency groups to install. By default those that are named for tests, or else `dev`."""
    requirements: Several[ProjectPath] | None = None
    """The Python requirements files to install, from the project's folder. By default those named for tests."""
    python: Version | None = None
    """The version of a Python on this machine, such as 3.12. By default the system's, if the project allows it."""
    node: Version | None = None
    """A version of Node to install, such as 22. By default the sandbox's own is used."""
    script: Name | None = None
    """The script of package.json that runs the tests. By default `test`."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        if isinstance(typed, str):
            pick(typed, ["auto"], "a way to install")
            return {}
        return typed

    @field_validator("as_of")
    @classmethod
    def _with_a_zone(cls, time: datetime | None) -> datetime | None:
        return time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))
