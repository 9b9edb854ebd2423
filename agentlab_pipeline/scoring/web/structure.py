"""The structural checks of a web or Node project."""

from agentlab_pipeline.core.paths import all_folders, suffix_of
from agentlab_pipeline.core.score import Check
from agentlab_pipeline.scoring.criteria import failed, passed, skipped
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.scoring.source.code import JAVASCRIPT, TYPESCRIPT
from agentlab_pipeline.scoring.web.build import source_page
from agentlab_pipeline.scoring.web.pages import html_files
from agentlab_pipeline.scoring.web.project import Project, find_project
from agentlab_pipeline.scoring.web.recent_builds import build_once

NODE_SOURCE = JAVASCRIPT | TYPESCRIPT


def structure_checks(submission: Submission, needs_page: bool) -> dict[str, Check]:
    page = source_page(submission)
    project = find_project(submission.result, page.file if page else None)
    succeeds, compiles = _build_checks(submission, project)
    index_html = _index_html(submission) if needs_page else skipped("The task does not ask for an HTML page.")
    return {
        "index_html_exists": index_html,
        "package_json_exists": _package_json(submission, project, needs_page),
        "build_succeeds": succeeds,
        "typescript_compiles": compiles,
    }


def _index_html(submission: Submission) -> Check:
    pages = html_files(submission.result)
    if pages and pages[0].name.lower() == "index.html":
        return passed(f"Found {pages[0]}.")
    return failed(f"There is only {pages[0]}." if pages else "There is no HTML page.")


def _package_json(submission: Submission, project: Project, needs_page: bool) -> Check:
    path = project.folder / "package.json"
    if project.manifest_fault:
        return failed(f"{path} is not valid: {project.manifest_fault}.")
    if project.has_manifest:
        return passed(f"Found {path}.")
    needed = needs_page or (submission.task.reference / "package.json").is_file()
    if needed or _is_new_node_code(submission):
        return failed("There is no package.json.")
    return skipped("This is not a Node project.")


def _is_new_node_code(submission: Submission) -> bool:
    start = submission.start or {}
    if not submission.task.from_scratch:
        return "package.json" in start
    new = {*submission.result, *all_folders(submission.result)}.difference(start, all_folders(start))
    return any(suffix_of(path) in NODE_SOURCE for path in new)


def _build_checks(submission: Submission, project: Project) -> tuple[Check, Check]:
    if submission.task.kit:
        elsewhere = skipped("The functional checker builds a kit's project.")
        return elsewhere, elsewhere
    if submission.task.install or submission.task.image:
        # The offline cache lacks its packages, and npm can search for minutes before it says so.
        own = skipped("The project has its own environment, where its tests build what they need.")
        return own, own
    if project.has_build_script or project.typescript or "vite" in project.bundlers:
        build = build_once(submission, project)
        return build.succeeds, build.compiles
    return skipped("There is no build script."), skipped("There is no TypeScript.")
