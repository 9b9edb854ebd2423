"""A cell's starting files in a container.

They are the guidance in the image's working folder, so that agents are told of it and axes can change it, and what
the axes add. The rest of the image is not copied.
"""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import AttemptError
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.paths import on_host
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import read_file, write_tree
from agentlab_pipeline.workspace.container.provisions import container_provisions, harbor_of, workdir_of
from agentlab_pipeline.workspace.guidance import INSTRUCTION_FILES, SKILLS_FOLDERS
from agentlab_pipeline.workspace.sandbox import Mount, Sandbox
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.snapshot import MOST_FILE_BYTES

_FILES = "/opt/sandbox/starting-files"
# A folder that is left empty would still show the name of a skill.
_CHANGE = f"""
while IFS= read -rd '' path; do rm -f -- "$path" || exit; rmdir -p -- "$(dirname -- "$path")" 2>/dev/null; done
cp -RPf {_FILES}/. .
"""


def file_in(image: Image, path: str) -> File | None:
    found = on_host(image, path)
    try:
        return read_file(found) if found.is_file() and found.stat().st_size <= MOST_FILE_BYTES else None
    except OSError:
        return None


def guidance_in(task: Task, image: Image) -> dict[str, File]:
    """With the skills of the task's `skills_dir`, which Harbor hands to each agent."""
    own = _own_guidance(image, workdir_of(task, image))
    folder = harbor_of(task).skills_folder
    return dict(_files_under(image, folder, SKILLS_FOLDERS[0]) if folder else ()) | own


def lay_in(task: Task, image: Image, layer: Path, files: Mapping[str, File]) -> None:
    """Makes the working folder's starting files these."""
    own = _own_guidance(image, workdir_of(task, image))
    written = {path: file for path, file in files.items() if own.get(path) != file}
    change_files(task, image, layer, written, own.keys() - files.keys())


def change_files(task: Task, image: Image, layer: Path, written: Mapping[str, File], deleted: Collection[str]) -> None:
    """From inside, so that the image's links and modes hold."""
    if not (written or deleted):
        return
    provisions = container_provisions(task, image, layer)._replace(start=None)
    with scratch_folder() as staged:
        write_tree(written, staged)
        with Sandbox(staged, mounts=[Mount(staged, _FILES)], provisions=provisions, with_node=False) as sandbox:
            done = sandbox.run(_CHANGE, stdin="".join(f"{path}\0" for path in deleted).encode())
    if not done.ok:
        raise AttemptError(f"Cannot write the cell's files into the image: {done.output[-500:].strip()}")


def _own_guidance(image: Image, workdir: str) -> dict[str, File]:
    files = {name: file for name in INSTRUCTION_FILES if (file := file_in(image, posixpath.join(workdir, name)))}
    for folder in SKILLS_FOLDERS:
        files.update(_files_under(image, posixpath.join(workdir, folder), folder))
    return files


def _files_under(image: Image, folder: str, place: str) -> Iterator[tuple[str, File]]:
    if (root := on_host(image, folder)).is_dir():
        for name in sorted(path.relative_to(root).as_posix() for path in root.rglob("*")):
            if file := file_in(image, f"{folder}/{name}"):
                yield f"{place}/{name}", file
