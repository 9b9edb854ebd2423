"""What a submission declares about how it is built."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from pathlib import PurePosixPath

from pydantic import BaseModel, Field, ValidationError

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.paths import suffix_of
from agentlab_pipeline.scoring.source.code import TYPESCRIPT

BUNDLER = re.compile(r"\b(vite|webpack|rollup|esbuild|parcel|react-scripts)\b")
# A tool's own configuration, or declarations: neither makes the project a TypeScript one.
NOT_SOURCE = re.compile(r"\.(config|d)\.[cm]?ts$")
_MARKS = ("package.json", "tsconfig.json")
_TYPED = tuple(TYPESCRIPT)


class Manifest(BaseModel):
    scripts: dict[str, str] = {}
    dependencies: dict[str, str] = {}
    dev_dependencies: dict[str, str] = Field(default={}, alias="devDependencies")

    @property
    def packages(self) -> dict[str, str]:
        return self.dev_dependencies | self.dependencies


@dataclass(frozen=True)
class Project:
    # The submission's top folder, or the sub-folder that has the package.json.
    folder: PurePosixPath
    has_manifest: bool
    manifest: Manifest
    # Why the package.json cannot be read, in which case `manifest` is empty.
    manifest_fault: str | None
    # Relative to `folder`.
    typescript: tuple[str, ...]
    configures_vite: bool

    @property
    def bundlers(self) -> set[str]:
        declared = {name for name in self.manifest.packages if BUNDLER.fullmatch(name)}
        configured = {"vite"} if self.configures_vite else set()
        return declared | configured | set(BUNDLER.findall(" ".join(self.manifest.scripts.values())))

    @property
    def has_build_script(self) -> bool:
        return "build" in self.manifest.scripts


def find_project(files: Mapping[str, File], page: PurePosixPath | None = None) -> Project:
    """The nearest project at or above the page, or else the only one a level down."""
    top = PurePosixPath()
    marks = [PurePosixPath(path) for path in files if path.endswith(_MARKS) and path.count("/") == 1]
    below = list({mark.parent for mark in marks if mark.name in _MARKS})
    candidates = [*(page.parents if page else [top]), *(below if len(below) == 1 else [])]
    folder = next((folder for name in _MARKS for folder in candidates if str(folder / name) in files), top)
    file = files.get(str(folder / "package.json"))
    manifest, fault = _read_manifest(file) if file else (Manifest(), None)
    prefix = "" if folder == top else f"{folder}/"
    inside = [path.removeprefix(prefix) for path in files if path.startswith(prefix)]
    typed = (path for path in inside if path.endswith(_TYPED) and suffix_of(path) and not NOT_SOURCE.search(path))
    configures_vite = any(path.startswith("vite.config.") for path in inside)
    return Project(folder, file is not None, manifest, fault, tuple(sorted(typed)), configures_vite)


def _read_manifest(file: File) -> tuple[Manifest, str | None]:
    try:
        return Manifest.model_validate_json(TextIOWrapper(BytesIO(file.content), "utf-8-sig", "replace").read()), None
    except ValidationError as error:
        first = error.errors()[0]
        return Manifest(), ": ".join([*map(str, first["loc"]), first["msg"]])
