"""A task: a folder with a `task.yaml`, or with Harbor's `task.toml`."""

import re
import shlex
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from agentlab_pipeline.core.axes import BUILT_IN_AXES
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.form import Form, MistakeError, Several, fold, pick, quoted
from agentlab_pipeline.core.shipped import TASK_FIXTURES
from agentlab_pipeline.core.yaml_file import JsonObject, YamlFile, read_yaml
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.images.store import find_image
from agentlab_pipeline.tasks.checks import Checks, PathPattern
from agentlab_pipeline.tasks.harbor import HARBOR_FILE, Harbor, read_harbor_task
from agentlab_pipeline.tasks.image import TaskImage
from agentlab_pipeline.tasks.install import COMMAND_FILE, LINK, NO_COMMAND_YET, SETUP, Install
from agentlab_pipeline.tasks.kit_name import KIT_FILE, find_kit, kit_source
from agentlab_pipeline.tasks.shared_keys import with_shared_keys
from agentlab_pipeline.tasks.wording import Text

TASK_FILE = "task.yaml"
TASK_FILES = (TASK_FILE, HARBOR_FILE)
NAME_PATTERN = r"^\w[\w .+-]*$"


class Starter(Form):
    """The files that the agent starts from: a folder, or a git repository at a commit."""

    folder: str | None = None
    """Relative to the task's folder."""
    git: str | None = None
    """A repository on this machine, relative to the task's folder. The agent gets its files and no history."""
    commit: Annotated[str, Field(pattern=r"^[0-9a-fA-F]{7,64}$")] | None = None
    """The commit's hash. A branch would move, and every cell with it."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return {"folder": typed} if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.folder is None) == (self.git is None) or (self.git is None) != (self.commit is None):
            raise MistakeError("a starter is either a `folder`, or `git` with a `commit`")
        return self


class Deletions(Form):
    """Starter files that are deleted."""

    reference: Several[str] = ()
    """Those that the reference solution deletes or moves."""
    hidden: Several[str] = ()
    """Old tests that the hidden ones replace. They are deleted before the tests run."""


class TaskFile(Form):
    """An Agent Lab task."""

    name: Annotated[str, Field(pattern=NAME_PATTERN, max_length=100)]
    """Part of every cell's id."""
    extends: str | None = None
    """A file of keys that several tasks share, relative to the task's folder. The task's own keys win."""
    checks: Checks | None = None
    """How the hidden tests run."""
    checker: str = "junit"
    """What judges a result: junit, gameplay, agentbench, or a checker that another package adds."""
    checker_options: JsonObject = Field(default={})
    """Settings that only that checker reads."""
    from_scratch: bool = True
    """False where the agent changes an existing project, which is the default for a `git` starter."""
    works: Several[str] = ()
    """The criteria that must all pass for a result to work."""
    extras: Several[str] = ()
    """The criteria that a simple prompt does not ask for, which `functional_core` leaves out."""
    prompt: Text | None = None
    """The simple English prompt, in place of the file `prompts/simple.en.md`."""
    starter: Starter | None = None
    """Defaults to the folder `starter`, if there is one."""
    git_init: bool = False
    """Whether the agent's workspace is a new git repository, with the starting files as its one commit."""
    include_secrets: Several[PathPattern] = ()
    """Secret files that the agent gets all the same, such as a test's throwaway key. Written as in .gitignore."""
    deletes: Deletions = Deletions()
    """The starter's files that the reference or the hidden tests do away with."""
    install: Install | None = None
    """Builds the environment from the project's own files, and gives `setup` and `checks.command` their defaults."""
    image: TaskImage | None = None
    """A container image, or a Dockerfile, that takes the place of this machine's programs in the task's sandboxes."""
    setup: str | None = None
    """A shell command that runs in the sandbox before the agent starts."""
    environment: str | None = None
    """A folder of dependencies, relative to the task's. Every sandbox of the task can read it at /opt/environment."""
    show_copies: Several[PathPattern] = ()
    """Paths that the agent sees although they look like a copy of the project or its fix. Written as in .gitignore."""
    kit: str | None = None
    """For the paired benchmark: a shipped kit, or a folder relative to the task's. A grid can choose another."""
    not_applicable: dict[str, str] = Field(default={})
    """The axes that mean nothing for this task, each with the reason."""

    @field_validator("not_applicable")
    @classmethod
    def _known_axes(cls, reasons: dict[str, str]) -> dict[str, str]:
        return {pick(axis, BUILT_IN_AXES, "a built-in axis", axis): reason for axis, reason in reasons.items()}

    @model_validator(mode="after")
    def _one_environment(self) -> Self:
        if self.install and self.environment not in (None, LINK):
            raise MistakeError("`install` builds the environment, so the task cannot name another", "environment")
        if self.image and (other := "install" if self.install else "kit" if self.kit else None):
            raise MistakeError(f"`{other}` installs for this machine's programs, so the task cannot have one", "image")
        return self


class Task(TaskFile):
    folder: Path
    harbor: Harbor | None = None

    @property
    def whole_container(self) -> bool:
        """Whether the agent works in the image itself, where a change anywhere counts."""
        return self.harbor is not None

    @property
    def image_source(self) -> ImageSource | None:
        answers = (self.hidden, self.reference, self.folder / "expected.json")
        return self.image.source(self.folder, answers, self.include_secrets) if self.image else None

    @property
    def built_image(self) -> Image | None:
        """None for a task without one."""
        if (source := self.image_source) is None:
            return None
        if (image := find_image(source)) is None:
            raise SetupError(
                f"The image of the task {self.name} is not built. If it was built elsewhere, copy that machine's"
                f" AGENTLAB_IMAGES to keep its cells. Or run: {self.check_command}"
            )
        return image

    @property
    def reference(self) -> Path:
        if self.kit and (in_kit := Path(self.kit, "references", self.name)).is_dir():
            return in_kit
        return self.folder / "reference"

    @property
    def hidden(self) -> Path:
        return self.folder / "hidden"

    @property
    def check_command(self) -> str:
        """Tasks that share their settings mostly need checking together."""
        return f"agentlab check-task {shlex.quote(str(self.folder.parent if self.extends else self.folder))}"

    @property
    def environment_folder(self) -> Path | None:
        if self.environment is None:
            return None
        folder = (self.folder / Path(self.environment).expanduser()).resolve()
        if any(
            secret.is_relative_to(folder) or folder.is_relative_to(secret) for secret in (self.hidden, self.reference)
        ):
            raise BadInputError(f"{self.folder / TASK_FILE}: the `environment` would show the agent the answers")
        if self.install and not folder.is_dir():
            raise SetupError(f"The environment of the task {self.name} is not built. Run: {self.check_command}")
        if not folder.is_dir():
            raise SetupError(f"The `environment` of the task {self.name} is missing: there is no folder {folder}.")
        return folder

    @property
    def source(self) -> str:
        """What `load_task` takes to find this task again, from any working folder."""
        shipped = self.folder.is_relative_to(TASK_FIXTURES)
        source = self.folder.relative_to(TASK_FIXTURES).as_posix() if shipped else str(self.folder)
        return f"{source}@{kit_source(Path(self.kit))}" if self.kit else source


@cache
def shipped_tasks() -> list[str]:
    found = [*TASK_FIXTURES.glob(f"*/{TASK_FILE}"), *TASK_FIXTURES.glob(f"*/*/{TASK_FILE}")]
    return sorted(path.parent.relative_to(TASK_FIXTURES).as_posix() for path in found)


def is_task(folder: Path) -> bool:
    return any((folder / name).is_file() for name in TASK_FILES)


def find_task(source: str, base: Path) -> Path:
    """The task's folder. A shipped task's name wins over a folder's, so that `./name` can say which is meant."""
    shipped = shipped_tasks()
    if source not in shipped:
        path = base / Path(source).expanduser()
        folder = path.parent if path.name in TASK_FILES else path
        if is_task(folder):
            return folder.resolve()
        if "/" in source and folder.is_dir():
            raise MistakeError(f"the folder {quoted(source)} has no {TASK_FILE}")
        if source.startswith(("/", "./", "../", "~")) and not folder.exists():
            raise MistakeError(f"there is no task folder {folder.resolve()}. Was it moved, renamed or deleted?")
    return TASK_FIXTURES / pick(source, shipped, f"a shipped task or a folder with a {TASK_FILE}")


def split_at_kit(source: str, base: Path) -> tuple[str, str | None]:
    """A folder's own name may hold an `@` too."""
    for at in reversed([at for at, letter in enumerate(f"{source}@") if letter == "@"] if "@" in source else []):
        with suppress(MistakeError):
            find_task(source[:at], base)
            return source[:at], source[at + 1 :]
    return source, None


def load_task(source: str) -> Task:
    """Load a shipped task by name, or a task folder by path. `TASK@KIT` gives it another kit than its own."""
    try:
        return read_task(source, Path())
    except MistakeError as mistake:
        raise BadInputError(str(mistake)) from None


def why_gone(source: str) -> str | None:
    """For the source that a grid or a cell has stored: says so if the task's folder, or its kit's, has left."""
    task, kit = split_at_kit(source, Path())
    if Path(task).is_absolute() and not is_task(Path(task)):
        what, folder = "task", re.sub(r"@(/.*|[^/@]*)$", "", task)
    elif kit and Path(kit).is_absolute() and not Path(kit, KIT_FILE).is_file():
        what, folder = "kit", kit
    else:
        return None
    return (
        f"The {what} folder {folder} was moved, renamed or deleted. Put it back, or give the grid its new path, and"
        " run or `add` the grid again. Finished trials are kept."
    )


def read_task_file(folder: Path) -> YamlFile:
    """With the keys of the file that it extends."""
    return with_shared_keys(read_yaml(folder / TASK_FILE))


def _add_found_command(keys: object, folder: Path) -> None:
    if not isinstance(keys, dict):
        return
    spelled = {fold(key): key for key, value in keys.items() if value is not None}
    checks = keys.get(spelled.get("checks"), {})
    if "install" not in spelled or keys.get(spelled.get("checker"), "junit") != "junit" or not isinstance(checks, dict):
        return
    given = {key: value for key, value in checks.items() if value is not None}
    if "command" not in map(fold, given):
        found = (folder / COMMAND_FILE).read_text().strip() if (folder / COMMAND_FILE).is_file() else ""
        keys[spelled.get("checks", "checks")] = given | {"command": found or NO_COMMAND_YET}


def read_task(source: str, base: Path, kit: Path | None = None) -> Task:
    source, named = split_at_kit(source, base)
    folder = find_task(source, base)
    if not (folder / TASK_FILE).is_file():
        if named or kit:
            raise MistakeError(f"the Harbor task {folder.name} takes no kit")
        return Task(folder=folder, **read_harbor_task(folder))
    document = read_task_file(folder)
    _add_found_command(document.data, folder)
    file = document.validate(TaskFile)
    if file.install:
        file = file.model_copy(update={"environment": LINK, "setup": SETUP if file.setup is None else file.setup})
    kit = find_kit(named, base) if named else kit
    if file.kit:
        with document.at("kit"):
            file = file.model_copy(update={"kit": str(kit or find_kit(file.kit, folder))})
    elif kit:
        raise MistakeError(f"the task {file.name} takes no kit")
    existing = file.starter and file.starter.git and "from_scratch" not in file.model_fields_set
    return Task(folder=folder, **dict(file) | ({"from_scratch": False} if existing else {}))
