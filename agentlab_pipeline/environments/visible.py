"""What is covered in a task's environment and image, and the digest of what the agent then sees there."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.paths import folders_of
from agentlab_pipeline.core.secret_files import has_secret_name, is_secret_file
from agentlab_pipeline.environments.digest import environment_digest, is_cache
from agentlab_pipeline.environments.leaks.answer import read_answer
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.leak import Leak
from agentlab_pipeline.environments.leaks.search import Search, outermost
from agentlab_pipeline.images.content import is_noise
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import SETTLED_AFTER_S
from agentlab_pipeline.toolchain.cache import recall, remember

# Raise it when the search or a stand-in changes, so that nothing cached is used. It is in no cell's id.
SEARCH_VERSION = 2
SECRET_FILE = "a secret file"
# Deeper files, and those of installed packages, are other people's samples.
_DEEPEST_SECRET = 2


class EnvironmentLeaks(NamedTuple):
    leaks: list[Leak]
    # Changes with anything that they and their stand-ins depend on.
    state: str


class SeenEnvironment(NamedTuple):
    digest: str
    # Whether that is the digest of the folder as it is.
    whole: bool


def seen_environment(task: Task) -> SeenEnvironment | None:
    """None without an environment. Caches are in no digest, so covering them changes none."""
    digest = environment_digest(task)
    if digest is None:
        return None
    leaks = environment_leaks(task, Search(read_answer(task))).leaks
    covered = [[leak.path, leak.stand_in, leak.source] for leak in leaks if not _is_in_a_cache(leak.path)]
    return SeenEnvironment(digest_of(canonical_json([digest, covered])) if covered else digest, not covered)


def seen_image(task: Task) -> str | None:
    """The digest of what changes the agent's view of its image, if anything does."""
    if task.harbor and (settings := task.harbor.container.model_dump(mode="json", exclude_defaults=True)):
        return digest_of(canonical_json(settings))
    leaks = image_leaks(task, Search(read_answer(task))).leaks if task.image and not task.harbor else []
    covered = [[leak.path, leak.stand_in, leak.source] for leak in leaks if not is_noise(leak.path)]
    return digest_of(canonical_json(covered)) if covered else None


def image_leaks(task: Task, search: Search) -> EnvironmentLeaks:
    """A Harbor task's image is its starter, and is shown whole."""
    answer = search.answer
    if task.harbor or not (answer.changed or answer.hidden) or (image := task.built_image) is None:
        return EnvironmentLeaks([], "")
    parts = [SEARCH_VERSION, image.digest, image.root.stat().st_ino, answer.digest(), task.show_copies]
    subject, state = f"{task.name}\0{image.root}", digest_of(canonical_json(parts))
    if (leaks := _recalled(subject, state)) is None:
        # It brings NumPy, which a task without an image does not need.
        from agentlab_pipeline.environments.leaks.image.search import leaks_in_image

        leaks = leaks_in_image(image, search, partial(is_shown, task) if task.show_copies else lambda _: False)
        _remember(subject, state, leaks)
    return EnvironmentLeaks(leaks, state)


def environment_leaks(task: Task, search: Search) -> EnvironmentLeaks:
    root = task.environment_folder
    if root is None:
        return EnvironmentLeaks([], "")
    settled_ns = time.time_ns() - int(SETTLED_AFTER_S * 1e9)
    folder = Folder(root)
    state = f"{SEARCH_VERSION} {folder.signature()} {search.answer.digest()}"
    subject = f"{task.name}\0{root}"
    leaks = _recalled(subject, state)
    if leaks is None:
        leaks = search.thoroughly(folder)
        if folder.last_change_ns() < settled_ns:
            _remember(subject, state, leaks)
    leaks = [leak for leak in leaks if not is_shown(task, leak.path)]
    named = GitIgnoreSpec.from_lines(task.include_secrets)
    leaks += [Leak(path=path, what=SECRET_FILE) for path in secret_files_in(folder) if not named.match_file(path)]
    return EnvironmentLeaks(outermost(leaks), state)


def is_shown(task: Task, path: str) -> bool:
    shown = _patterns(task.show_copies)
    return shown.match_file(path) or shown.match_file(f"{path}/")


@lru_cache(maxsize=64)
def _patterns(lines: tuple[str, ...]) -> GitIgnoreSpec:
    return GitIgnoreSpec.from_lines(lines)


def _remember(subject: str, state: str, leaks: list[Leak]) -> None:
    remember("leaks", subject, state, "\n".join(["found", *(leak.model_dump_json() for leak in leaks)]))


def _recalled(subject: str, state: str) -> list[Leak] | None:
    if known := recall("leaks", subject, state):
        with suppress(ValueError):
            return [Leak.model_validate_json(line) for line in known.split("\n")[1:]]
    return None


def secret_files_in(folder: Folder) -> Iterator[str]:
    for path in folder.files:
        if path.count("/") < _DEEPEST_SECRET and has_secret_name(path):
            installed = f"{path.rpartition('/')[0]}/__init__.py" in folder.files
            if not installed and is_secret_file(path, folder.read(path)):
                yield path


def _is_in_a_cache(path: str) -> bool:
    parts = (one.rpartition("/") for one in (*folders_of(path), path))
    return any(is_cache(parent + slash, name) for parent, slash, name in parts)
