"""Which scorer judges each dimension of a task. Other packages add checkers through an entry point."""

from functools import cache
from pkgutil import resolve_name

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.registry import Registry
from agentlab_pipeline.core.score import Dimension
from agentlab_pipeline.scoring.checkers.checker import Checker
from agentlab_pipeline.scoring.scorer import Scorer
from agentlab_pipeline.tasks.task import TASK_FILE, Task

# Named, not imported, so that a process loads only the scorers that it uses.
_CHECKERS = {
    "agentbench": "agentlab_pipeline.scoring.checkers.pages.scorer:AgentBenchScorer",
    "gameplay": "agentlab_pipeline.scoring.checkers.gameplay.scorer:GameplayScorer",
    "harbor": "agentlab_pipeline.scoring.checkers.harbor.scorer:HarborScorer",
    "junit": "agentlab_pipeline.scoring.checkers.hidden_tests.scorer:JUnitScorer",
}
_OTHERS = {
    "sonar": "agentlab_pipeline.scoring.sonar.scorer:SonarScorer",
    "structural": "agentlab_pipeline.scoring.structural:StructuralScorer",
    "code_quality": "agentlab_pipeline.scoring.code_quality.scorer:CodeQualityScorer",
    "transcript": "agentlab_pipeline.scoring.transcript.scorer:TranscriptScorer",
}
_load_checker = cache(Registry[object]("checker", "agentlab.checkers", _CHECKERS).load)


def scorer_for(task: Task, dimension: Dimension) -> Scorer:
    return checker_for(task) if dimension == "functional" else resolve_name(_OTHERS[dimension])()


def checker_for(task: Task) -> Checker:
    try:
        checker = _load_checker(task.checker)
    except BadInputError as error:
        raise BadInputError(f"{task.folder / TASK_FILE}: {error}") from None
    if not isinstance(checker, Checker):
        raise SetupError(f"The checker {task.checker} must be a subclass of {Checker.__module__}.Checker.")
    return checker
