"""The image of a mined suite. A Dockerfile and its context are kept in the suite, so that its cells stay the same."""

import posixpath
import shlex
import shutil
from collections.abc import Collection
from pathlib import Path

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.paths import typed_path
from agentlab_pipeline.environments.leaks.image.contents import contents_of
from agentlab_pipeline.environments.leaks.image.sources import dependency_folders
from agentlab_pipeline.images.context import copy_context
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host, real_path
from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.mining.suite_folder import KEPT_IMAGE, SuiteFolder
from agentlab_pipeline.tasks.trees import read_commit, write_tree
from agentlab_pipeline.workspace.sandbox import WORKSPACE
from agentlab_pipeline.workspace.scratch import scratch_folder

KEPT_KEYS = {"dockerfile": f"{KEPT_IMAGE}/Dockerfile", "context": f"{KEPT_IMAGE}/context"}


def keep_dockerfile(
    suite: SuiteFolder, dockerfile: str, context: Path | None, repository: Path, commit: str
) -> list[str]:
    """Copies it and what it names. The context is by default the commit. Returns the secret files that are left out."""
    files, draft = read_commit(repository, commit), suite.work / "image"
    shutil.rmtree(draft, ignore_errors=True)
    (draft / "context").mkdir(parents=True)
    with scratch_folder() as tree:
        write_tree(files, tree)
        if not (path := typed_path(dockerfile)).is_file():
            if (inside := posixpath.normpath(dockerfile)) not in files or files[inside].link:
                raise BadInputError(f"There is no file {dockerfile}, here or in the repository.")
            path = tree / inside
        source = ImageSource(dockerfile=path.resolve(), context=(context or tree).resolve(), withheld=(suite.root,))
        secrets = copy_context(source, draft / "context").secrets
        shutil.copyfile(path, draft / "Dockerfile")
    # The copy has been through the real one.
    (draft / "Dockerfile.dockerignore").touch()
    shutil.rmtree(suite.root / KEPT_IMAGE, ignore_errors=True)
    draft.rename(suite.root / KEPT_IMAGE)
    return secrets


def setup_for(image: Image, tracked: Collection[str]) -> str:
    """Links what the image installed in its WORKDIR into the workspace, where the project's tools look for it."""
    workdir = real_path(image, image.config.workdir)
    if f"{workdir}/".startswith(f"{WORKSPACE}/") and any(on_host(image, workdir).glob("*")):
        raise BadInputError(
            f"The image's WORKDIR is {workdir}, where a sandbox shows the workspace, so nothing there could be used."
            " Give it another, such as /app."
        )
    folders = dependency_folders(contents_of(image), workdir[1:], tracked) if workdir != "/" else []
    lines = []
    for folder in folders:
        place, parent = shlex.quote(folder), posixpath.dirname(folder)
        link = f"ln -s {shlex.quote(f'{workdir}/{folder}')} {place}"
        lines.append(f"[ -e {place} ] || {f'{{ mkdir -p {shlex.quote(parent)} && {link}; }}' if parent else link}")
    return "\n".join(lines)
