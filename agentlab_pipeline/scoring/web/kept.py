"""A page's files, kept with its score where they had to be built, so that showing it never builds again."""

import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.workspace.snapshot import read_snapshot

KEPT_SITE = "site.zip"
MOST_BYTES = 16 * 2**20
_NEVER_LOADED = (".ts", ".tsx", ".md", ".map", "package-lock.json")


def page_files(files: Mapping[str, File], root: PurePosixPath | None = None) -> dict[str, bytes]:
    """What a page can load, by POSIX path from `root`. The smallest come first, until MOST_BYTES is reached."""
    prefix = f"{root}/" if root and root.parts else ""
    found = [path for path in files if path.startswith(prefix) and not path.endswith(_NEVER_LOADED)]
    kept, room = {}, MOST_BYTES
    for size, path in sorted((len(files[path].content), path) for path in found):
        name = path.removeprefix(prefix)
        if size <= room and "/." not in f"/{name}":
            kept[name] = files[path].content
            room -= size
    return kept


def keep_if_built(root: Path, submission: Submission) -> None:
    if not root.is_relative_to(submission.files):
        with zipfile.ZipFile(submission.evidence / KEPT_SITE, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in page_files(read_snapshot(root)).items():
                archive.writestr(name, content)


def kept_files(evidence: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(evidence / KEPT_SITE) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
