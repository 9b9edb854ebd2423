"""Writes a suite's shared file, from the options that say how its tests run."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.environments.recipes.recipe import InstallError
from agentlab_pipeline.mining.command import checks_for
from agentlab_pipeline.mining.image import KEPT_KEYS, keep_dockerfile, setup_for
from agentlab_pipeline.mining.settings import MineSettings
from agentlab_pipeline.mining.suite_folder import SHARED_FILE, SuiteFolder, task_file_text
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.store.atomic import write_file
from agentlab_pipeline.tasks.image import TaskImage
from agentlab_pipeline.tasks.trees import read_commit
from agentlab_pipeline.workspace.install.image.build import ensure_image
from agentlab_pipeline.workspace.sandbox.root import Root
from agentlab_pipeline.workspace.sandbox.runtime import program_in


class Testing(NamedTuple):
    image: str | None = None
    dockerfile: str | None = None
    context: Path | None = None
    command: str | None = None
    report: str | None = None

    def check(self) -> None:
        if self.image and self.dockerfile:
            raise BadInputError("Give either --image or --dockerfile.")
        if self.context and not self.dockerfile:
            raise BadInputError("--context is for --dockerfile.")
        if (self.image or self.dockerfile or self.report) and not (self.command or "").strip():
            raise BadInputError("Give the command that runs the tests too, as in --command 'cargo test'.")


def write_shared_file(
    suite: SuiteFolder, given: Testing, repository: Path, commit: str, warn: Callable[[str], None]
) -> None:
    """It is written again only while the suite has no task, and nobody has edited it."""
    options, written = repr(tuple(given)), suite.work / "written"
    last_options, _, last_state = (written.read_text() if written.exists() else "").partition("\n")
    if os.path.lexists(suite.shared_file):
        if not any(given):
            return
        if last_state != _state(suite) or any(outcome.task for outcome in suite.outcomes().values()):
            if options != last_options:
                warn(f"{suite.shared_file} is there already, so it says how the tests run, and the options do not.")
            return
        suite.shared_file.unlink()
    keys = _image_keys(suite, given, repository, commit, warn) if given.image or given.dockerfile else {}
    keys |= {"checks": checks_for(given.command, given.report)} if given.command else {}
    suite.write_once(
        SHARED_FILE,
        repository=os.path.relpath(repository, suite.root),
        defaults=MineSettings().model_dump(),
        given={key: task_file_text({key: value}).strip() for key, value in keys.items() if value},
    )
    write_file(written, f"{options}\n{_state(suite)}".encode(errors="replace"))


def _state(suite: SuiteFolder) -> str:
    return digest_of(suite.shared_file.read_bytes() + suite.kept_dockerfile())


def _image_keys(
    suite: SuiteFolder, given: Testing, repository: Path, commit: str, warn: Callable[[str], None]
) -> dict[str, Any]:
    if given.dockerfile and (secrets := keep_dockerfile(suite, given.dockerfile, given.context, repository, commit)):
        warn(f"These secret files are left out of the image: {first_few(secrets)}.")
    keys = KEPT_KEYS if given.dockerfile else {"name": given.image}
    try:
        image = ensure_image(TaskImage.model_validate(keys).source(suite.root, (), ()))
    except InstallError as error:
        hint = "\nThe context is the repository's last commit. --context names a folder instead."
        lacks_a_file = given.dockerfile and not given.context and "no such file" in error.output
        raise SetupError(f"{error.reason}\n{error.output[-2000:].strip()}{hint if lacks_a_file else ''}") from None
    if not program_in(Root(image), "git"):
        warn("The image has no git, so agents cannot use the repository that each task gives them.")
    return {"image": keys, "setup": setup_for(image, read_commit(repository, commit))}
