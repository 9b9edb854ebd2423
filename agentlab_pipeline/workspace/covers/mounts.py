"""The mounts that cover a task's answer: in its environment, and in its image or among the machine's packages."""

import base64
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.environments.leaks.answer import read_answer
from agentlab_pipeline.environments.leaks.folder import Folder
from agentlab_pipeline.environments.leaks.leak import CHECKOUT, Leak
from agentlab_pipeline.environments.leaks.packages import Release
from agentlab_pipeline.environments.leaks.search import Search
from agentlab_pipeline.environments.visible import SEARCH_VERSION, environment_leaks, image_leaks, is_shown
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.toolchain.cache import cache_folder, fill_once
from agentlab_pipeline.toolchain.node_tools import pinned_npm
from agentlab_pipeline.toolchain.offline_npm import offline_npm_cache, offline_packages
from agentlab_pipeline.toolchain.programs import is_shared
from agentlab_pipeline.workspace.covers.stand_ins.make import STARTER_INSIDE, code_in, write_stand_in
from agentlab_pipeline.workspace.sandbox import WORKSPACE, Mount
from agentlab_pipeline.workspace.sandbox.layout import TOOLS
from agentlab_pipeline.workspace.sandbox.node import NPM_CACHE

ENVIRONMENT_INSIDE = "/opt/environment"
# Each takes up to six of bubblewrap's 9,000 arguments.
MOST_COVERS = 1000
_IN_THE_LAYER = ("workspace", "empty")
# Below /usr and /usr/local.
_SYSTEM_PACKAGES = {
    "python": ("lib*/python3*/*-packages",),
    "node": ("lib/node_modules", "share/nodejs"),
    "go": ("share/gocode", "lib/go*/src/vendor", "share/go*/src/vendor", "share/go*/src/cmd/vendor"),
}


class Cover(NamedTuple):
    leak: Leak
    # On this machine.
    real: Path
    # Where a sandbox shows it.
    places: list[str]
    # As `show_copies` and warnings name it.
    label: str


@dataclass(frozen=True)
class Covers:
    covers: list[Cover]
    search: Search
    # Changes with anything that the stand-ins depend on.
    state: str
    # What an image's layer deletes, or makes a link into the workspace. These take no mounts.
    in_the_layer: Sequence[Leak] = ()

    @property
    def can_be_lifted(self) -> bool:
        """Never a whole copy of the project, which the tests could take for the result."""
        return bool(self.covers) or any(leak.what != CHECKOUT for leak in self.in_the_layer)

    def replaced(self, *, lifted: bool) -> dict[str, str | None]:
        """For `Root.replaced`."""
        return {
            f"/{leak.path}": f"{WORKSPACE}/{leak.source}".rstrip("/") if leak.stand_in == "workspace" else None
            for leak in self.in_the_layer
            if leak.what == CHECKOUT or not lifted
        }

    def mounts(self) -> list[Mount]:
        if not self.covers:
            return []
        made = fill_once(cache_folder() / "stand-ins" / self.state[:32], self._fill)
        mounts = [Mount(made / str(n), place) for n, cover in enumerate(self.covers) for place in cover.places]
        return [*mounts, Mount(made / "starter", STARTER_INSIDE)]

    def _fill(self, folder: Path) -> None:
        for number, cover in enumerate(self.covers):
            write_stand_in(cover.leak, cover.real, self.search, folder / str(number))
        forwarded = any(cover.leak.stand_in == "python" for cover in self.covers)
        write_tree(code_in(self.search.answer.starter, "") if forwarded else {}, folder / "starter")


def environment_places(folder: Path) -> list[str]:
    """Where it is mounted: at its real path too, since a virtual environment's scripts name that."""
    taken = any(folder.is_relative_to(place) for place in (WORKSPACE, ENVIRONMENT_INSIDE))
    # Under /usr, only the system's own folders are there to mount on.
    taken = taken or (folder.is_relative_to("/usr") and not is_shared(folder))
    return [ENVIRONMENT_INSIDE] if taken else [ENVIRONMENT_INSIDE, str(folder)]


def covers_of(task: Task) -> Covers:
    search = Search(read_answer(task))
    leaks, state = environment_leaks(task, search)
    root = task.environment_folder
    covers = list(_covers(leaks, root, environment_places(root), "")) if root else []
    theirs = (*_in_the_system(search), *_in_the_npm_cache(search)) if search.answer.starter and not task.image else ()
    covers += [
        cover for cover in theirs if not is_shown(task, cover.label) and not (root and root in cover.real.parents)
    ]
    in_image, image_state = image_leaks(task, search)
    in_the_layer = [leak for leak in in_image if leak.stand_in in _IN_THE_LAYER]
    if (mounted := [leak for leak in in_image if leak.stand_in not in _IN_THE_LAYER]) and (image := task.built_image):
        covers += _covers(mounted, image.root, [""], "/")
    if len(covers) > MOST_COVERS:
        raise SetupError(
            f"The environment of the task {task.name} holds its answer in {len(covers):,} places, which is too many to"
            f" hide. Remove them. The first is {covers[0].real}."
        )
    listed = [[os.fspath(cover.real), cover.real.stat().st_ctime_ns, cover.leak.model_dump()] for cover in covers]
    parts = [SEARCH_VERSION, (state or search.answer.digest()) + image_state, listed]
    return Covers(covers, search, digest_of(canonical_json(parts)), in_the_layer)


def _covers(leaks: list[Leak], root: Path, places: list[str], label: str) -> Iterator[Cover]:
    return (Cover(leak, root / leak.path, [f"{at}/{leak.path}" for at in places], label + leak.path) for leak in leaks)


def _in_the_system(search: Search) -> Iterator[Cover]:
    """Copies among the machine's packages. A private package cannot be there."""
    project = search.project
    kinds: set[str] = {package.release.ecosystem for package in project.packages if not package.release.private}
    kinds |= {"python"} if project.modules else set()
    patterns = [
        f"{prefix}{pattern}" for kind in kinds for pattern in _SYSTEM_PACKAGES[kind] for prefix in ("", "local/")
    ]
    roots = {path.resolve() for pattern in patterns for path in Path("/usr").glob(pattern)}
    places = {root: str(root) for root in sorted(roots) if is_shared(root)}
    if "node" in kinds:
        places[pinned_npm()] = f"{TOOLS}/npm"
    for root, place in places.items():
        yield from _covers(search.by_name(_system_folder(root, root.stat().st_ctime_ns)), root, [place], f"{place}/")


@cache
def _system_folder(root: Path, _changed_ns: int) -> Folder:
    return Folder(root)


def _in_the_npm_cache(search: Search) -> Iterator[Cover]:
    for package in search.project.packages:
        if package.release.ecosystem != "node" or package.release.private:
            continue
        for version, integrity in offline_packages().get(package.release.name, {}).items():
            release = Release("node", package.release.name, version)
            algorithm, _, encoded = integrity.partition("-")
            digest = base64.b64decode(encoded).hex()
            path = f"content-v2/{algorithm}/{digest[:2]}/{digest[2:4]}/{digest[4:]}"
            real = offline_npm_cache() / path
            if real.is_file() and search.is_archive_of_answer(path, real.read_bytes()):
                leak = Leak(path=path, what=f"a copy of {release}")
                yield Cover(leak, real, [f"{NPM_CACHE}/{path}"], f"npm-cache/{release.name}")
