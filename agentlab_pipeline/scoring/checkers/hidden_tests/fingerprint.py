"""Tells whether a task is still the one that `check-task` saw."""

from collections.abc import Mapping

from agentlab_pipeline.core.blobs import File, canonical_json, digest_of
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.environments.digest import environment_digest
from agentlab_pipeline.tasks.expected import EXPECTED_FILE, Expected, check_again
from agentlab_pipeline.tasks.material import load_material
from agentlab_pipeline.tasks.patch import has_reference, hidden_patch, reference_patch
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import links_as_files


def fingerprint(task: Task) -> str:
    """Changes with anything that decides which tests there are, how they run, or what they meet."""
    commit = task.starter and task.starter.commit
    settings = {"checks", "setup", "deletes", "include_secrets", "git_init", "install"}
    return _digest(
        task.model_dump(mode="json", include=settings, exclude_defaults=True),
        _contents(hidden_patch(task).written),
        _contents(reference_patch(task).written) if has_reference(task) else None,
        commit or _contents((material := load_material(task)).starter | links_as_files(material.links)),
        environment_digest(task),
        *([image.digest] if (image := task.built_image) else []),
    )


def refuse_if_changed(task: Task, expected: Expected) -> str:
    """A renamed test would fail every trial, and a starter with the fix pass it. Returns the task's fingerprint."""
    now = fingerprint(task)
    if expected.fingerprint not in (None, now if expected.format > 1 else _format_1_fingerprint(task)):
        raise BadInputError(
            f"The checks, starter, reference, environment or image of the task {task.name} have changed since"
            f" {task.folder / EXPECTED_FILE} was written. {check_again(task)}"
        )
    return now


def _format_1_fingerprint(task: Task) -> str:
    settings = task.model_dump(mode="json", include={"checks", "setup", "environment"}, exclude_defaults=True)
    return _digest(settings, _contents(hidden_patch(task).written), task.starter and task.starter.commit)


def _contents(files: Mapping[str, File]) -> dict[str, str]:
    """Without modes, which installers and some checkouts do not keep."""
    return {path: digest_of(file.content) for path, file in files.items()}


def _digest(*parts: object) -> str:
    return digest_of(canonical_json(list(parts)))[:16]
