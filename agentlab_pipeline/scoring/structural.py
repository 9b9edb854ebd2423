"""The structural dimension: is the project all there, and does it build?"""

import re

from agentlab_pipeline.core.paths import all_folders
from agentlab_pipeline.core.score import Score
from agentlab_pipeline.scoring.criteria import share_passed
from agentlab_pipeline.scoring.registry import checker_for
from agentlab_pipeline.scoring.scorer import NOT_A_PROJECT, Submission
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.toolchain.offline_npm import offline_packages_version

VERSION = 1
_NOTHING_APPLIES = "No structural check applies to these files."
_NODE_FILE = re.compile(r"package\.json|tsconfig\.json|vite\.config\..*|.*\.[cm]?[jt]sx?", re.DOTALL)


class StructuralScorer:
    """The score is the share of the checks that pass, among those that apply. All are about web or Node projects."""

    def version(self, task: Task) -> str:
        return f"{VERSION}-{offline_packages_version()}"

    def score(self, submission: Submission) -> Score:
        task = submission.task
        if task.whole_container:
            return Score(score=None, skipped=NOT_A_PROJECT)
        needs_page = checker_for(task).needs_page or (task.reference / "index.html").is_file()
        if not (needs_page or submission.entry or _has_node_files(submission)):
            return Score(score=None, skipped=_NOTHING_APPLIES)
        from agentlab_pipeline.scoring.web.structure import structure_checks

        criteria = structure_checks(submission, needs_page)
        score = share_passed(criteria.values())
        return Score(score=score, skipped=_NOTHING_APPLIES if score is None else None, criteria=criteria)


def _has_node_files(submission: Submission) -> bool:
    if "package.json" in (submission.start or ()) or (submission.task.reference / "package.json").is_file():
        return True
    paths = (*submission.result, *all_folders(submission.result))
    return any(_NODE_FILE.fullmatch(path.rpartition("/")[2]) for path in paths)
