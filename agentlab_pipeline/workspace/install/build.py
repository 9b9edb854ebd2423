"""Builds the environment for a tree of files, or finds it built."""

import logging
import traceback
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.environments.recipes.recipe import ENVIRONMENT, InstallError, Recipe, Runner
from agentlab_pipeline.environments.recipes.registry import choose_recipe
from agentlab_pipeline.tasks.install import COMMAND_FILE, LINK, NO_COMMAND_YET, SETUP, Install
from agentlab_pipeline.tasks.material import read_starter, starter_source
from agentlab_pipeline.tasks.patch import Patch, has_reference, hidden_patch, reference_patch
from agentlab_pipeline.tasks.task import Task, read_task_file
from agentlab_pipeline.tasks.trees import git
from agentlab_pipeline.workspace.install.builder import open_builder
from agentlab_pipeline.workspace.install.store import Store

__all__ = ["STORE", "Environment", "InstallError", "build_environment", "ensure_environment"]

# Beside the tasks that share it.
STORE = ".environments"
# Leaves plain files, folders and links that anyone can read and their owner can delete.
_TIDY = (
    f"find {ENVIRONMENT} -mindepth 1 ! -type l ! -type f ! -type d -delete"
    f" -o ! -type l \\( ! -perm -644 -o -perm /6022 -o -type d ! -perm -111 \\) -exec chmod u+rwX,go=rX,ug-s {{}} +"
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Environment:
    folder: Path
    # For `checks.command`. It runs the whole suite when "$@" is empty, and else what that names.
    command: str


def build_environment(
    files: Mapping[str, File],
    tests: Collection[str],
    settings: Install,
    store: Path,
    *,
    command: str | None = None,
    setup: str | None = None,
) -> Environment:
    """`files` is the tree with the fix, and `tests` the test files that it changed.

    `command` and `setup` are the task's own, if it has them. With a command, no runner needs to be found.
    """
    try:
        recipe = choose_recipe(files, tests, settings, f"{setup or ''}\n{command or ''}")
        runner, inputs = _runner(recipe, command), recipe.inputs()
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        # A key of a manifest may hold anything.
        raise InstallError("The project's manifests cannot be understood.", traceback.format_exc(-1)) from error
    shelf = Store(store)
    pins = _pins(recipe, inputs, shelf, settings.as_of)
    name = shelf.remembered(
        ["environment", pins], lambda: _install(recipe, shelf, pins), lambda name: (shelf.folder / name).is_dir()
    )
    return Environment(shelf.folder / name, runner.command)


def ensure_environment(task: Task) -> Environment | None:
    """Builds it if need be, and links the task's folder to it. Load the task again to get the command it found."""
    if task.install is None:
        return None
    link, found = task.folder / LINK, task.folder / COMMAND_FILE
    if link.exists() and not link.is_symlink():
        raise BadInputError(f"{link} is in the way of the environment that `install` builds. Move or delete it.")
    with read_task_file(task.folder).at("starter"):
        starter, as_of = read_starter(task).files, task.install.as_of or _starters_date(task)
    hidden, reference = hidden_patch(task), reference_patch(task) if has_reference(task) else Patch()
    command = task.checks.command if task.checks else ""
    takes_ours = command == NO_COMMAND_YET or (found.is_file() and found.read_text().strip() == command)
    environment = build_environment(
        hidden.over(reference.over(starter)),
        list(hidden.written),
        task.install.model_copy(update={"as_of": as_of}),
        task.folder.parent / STORE,
        command=None if takes_ours else command,
        setup=None if task.setup == SETUP else task.setup,
    )
    target = Path("..", STORE, environment.folder.name)
    if not link.is_symlink() or link.readlink() != target:
        _replace(link, lambda new: new.symlink_to(target))
    if takes_ours and command != environment.command:
        _replace(found, lambda new: new.write_text(f"{environment.command}\n"))
    return environment


def _runner(recipe: Recipe, own_command: str | None) -> Runner:
    try:
        return recipe.runner()
    except InstallError:
        if own_command is None:
            raise
        return Runner(own_command, lambda _: [])


def _pins(recipe: Recipe, inputs: object, store: Store, as_of: datetime | None) -> Any:
    always = ["pins", type(recipe).__name__, inputs]
    on_that_date = [*always, as_of and as_of.isoformat()]

    def recalled() -> Any:
        return store.recall(always) or store.recall(on_that_date)

    def resolve() -> Any:
        if known := recalled():
            return known
        with open_builder(recipe, store) as builder:
            resolution = recipe.resolve(builder, as_of)
        store.remember(on_that_date if resolution.dated else always, resolution.pins)
        return store.recall(on_that_date if resolution.dated else always)

    # A recipe gives up only once it has tried without the date, so a failure holds for every date.
    return recalled() or store.alone(always, resolve)


def _install(recipe: Recipe, store: Store, pins: Any) -> str:
    log.info("Installing the dependencies of %s.", recipe.name() or "the project")
    with open_builder(recipe, store) as builder:
        recipe.install(builder, pins)
        builder.run("Tidying the environment", _TIDY)
        return store.add(builder.environment)


def _starters_date(task: Task) -> datetime | None:
    if not (task.starter and task.starter.commit and (repository := starter_source(task))):
        return None
    seconds = git(repository, "show", "--no-patch", "--no-show-signature", "--format=%ct", f"{task.starter.commit}^0")
    return datetime.fromtimestamp(int(seconds), UTC)


def _replace(path: Path, write: Callable[[Path], object]) -> None:
    new = path.with_name(f".{uuid.uuid4().hex}")
    try:
        write(new)
        new.replace(path)
    except OSError as error:
        raise SetupError(f"Cannot write {path}: {error.strerror}.") from None
