"""The page that a submission offers, built first if it needs building."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from agentlab_pipeline.core.blobs import File
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.web.pages import Page, best_page, html_files, read_page
from agentlab_pipeline.scoring.web.project import Project, find_project
from agentlab_pipeline.scoring.web.recent_builds import build_once
from agentlab_pipeline.tasks.patch import Patch
from agentlab_pipeline.tasks.trees import write_tree
from agentlab_pipeline.workspace.scratch import scratch_folder
from agentlab_pipeline.workspace.snapshot import kept_if_new, read_snapshot

OUTPUT_FOLDERS = ("dist", "build", "out")


@dataclass(frozen=True)
class Site:
    # The folder to serve.
    root: Path
    # The page's POSIX path from `root`, or None if there is no page.
    entry: str | None
    # How the page was found or built.
    note: str
    # Why the page cannot be judged, where that is not the agent's fault.
    skipped: str | None = None


@contextmanager
def built_site(submission: Submission) -> Iterator[Site]:
    """A static page is served as it is, and starts no sandbox."""
    page = source_page(submission)
    project = find_project(submission.result, page.file if page else None)
    if not _needs_building(project, page):
        yield _site(submission.files, page, "served as it is")
        return
    build = build_once(submission, project)
    with scratch_folder() as scratch:
        folder = scratch / "built"
        write_tree(kept_if_new(submission.result), folder)
        Patch(build.written).apply(folder)
        built = read_snapshot(folder)
        page = _built_page(built, set(build.written), page.file if page else None)
        site = _site(folder, page, build.note)
        if page and page.unusable_scripts and (based := _under_its_base(built, page)):
            write_tree(based[0], scratch / "based")
            page, site = based[1], _site(scratch / "based", based[1], build.note)
        yield site if page and not page.unusable_scripts else replace(site, skipped=build.unjudged)


def source_page(submission: Submission) -> Page | None:
    """The page before any build."""
    files = submission.result
    if submission.entry is None:
        return best_page(files, html_files(files))
    entry = PurePosixPath(submission.entry)
    if str(entry) not in files:
        pages = ", ".join(map(str, html_files(files)[:5])) or "none"
        raise BadInputError(f"The folder has no page {submission.entry}. Its pages: {pages}.")
    return read_page(files, entry)


def _needs_building(project: Project, page: Page | None) -> bool:
    if project.bundlers:
        return project.has_build_script or "vite" in project.bundlers
    if project.typescript and project.has_build_script:
        return True
    incomplete = page is None or bool(page.unusable_scripts)
    return incomplete and (project.has_build_script or (page is not None and bool(project.typescript)))


def _built_page(built: Mapping[str, File], written: set[str], source: PurePosixPath | None) -> Page | None:
    """Prefers a page that the build wrote, then one that it would have written had it not been there already."""
    pages = [page for page in html_files(built) if source is None or page.name in (source.name, "index.html")]
    pages.sort(key=lambda page: source is not None and page.name != source.name)
    fresh = [page for page in pages if str(page) in written]
    output = [page for page in pages if page.parent.name in OUTPUT_FOLDERS]
    return best_page(built, [*fresh, *output, *([source] if source and str(source) in built else []), *pages])


def _under_its_base(built: Mapping[str, File], page: Page) -> tuple[dict[str, File], Page] | None:
    """A page built for an address such as /tetris/ works only from a folder of that name. Moves its files there."""
    script, home = PurePosixPath(page.unusable_scripts[0]), page.file.parent
    if not script.is_absolute() or ".." in script.parts or len(str(script)) > 200:
        return None
    for base in script.parents[:-1]:
        if str(home / script.relative_to(base)) in built:
            folder = PurePosixPath(*base.parts[1:])
            beside = (path for path in map(PurePosixPath, built) if path.is_relative_to(home))
            moved = {str(folder / path.relative_to(home)): built[str(path)] for path in beside}
            return moved, read_page(moved, folder / page.file.name)
    return None


def _site(folder: Path, page: Page | None, how: str) -> Site:
    if page is None:
        return Site(folder, None, "There is no HTML page.")
    return Site(folder / page.root, page.entry, f"{page.file}: {how}.")
