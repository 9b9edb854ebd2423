"""Decides what is judged, has an engine read it, and applies the gate."""

from collections import Counter
from collections.abc import Sequence

from agentlab_pipeline.core.score import NEW_CODE, Score
from agentlab_pipeline.scoring.criteria import passed_if
from agentlab_pipeline.scoring.scorer import NOT_A_PROJECT, Submission
from agentlab_pipeline.scoring.sonar import report
from agentlab_pipeline.scoring.sonar.analysis import Analysis, Engine, Unreadable
from agentlab_pipeline.scoring.sonar.embedded import EmbeddedEngine
from agentlab_pipeline.scoring.sonar.gate import conditions, gate_score
from agentlab_pipeline.scoring.sonar.measures import Analysed, measure
from agentlab_pipeline.scoring.sonar.new_code import measure_new
from agentlab_pipeline.scoring.sonar.server.api import configured_server
from agentlab_pipeline.scoring.sonar.server.engine import ServerEngine
from agentlab_pipeline.scoring.source.code import Code, SourceFile, read_sources
from agentlab_pipeline.scoring.source.selection import (
    MOST_CHARACTERS,
    Sources,
    changed_anything,
    pick_sources,
    within_limit,
)
from agentlab_pipeline.tasks.task import Task

FEWEST_LINES = 50
# Below this share of the work, the scripts say too little about it.
SMALLEST_SHARE = 0.2
_TOO_LARGE = Analysis(error=Unreadable(message=f"Not read: past the limit of {MOST_CHARACTERS:,} characters of code."))


class SonarScorer:
    def version(self, task: Task) -> str:
        engine = chosen_engine()
        return f"{engine.revision}-{engine.name()}{'' if task.from_scratch else NEW_CODE}"

    def score(self, submission: Submission) -> Score:
        engine = chosen_engine()
        sources = pick_sources(submission)
        if reason := _why_skipped(submission, sources):
            return Score(score=None, skipped=reason, engine=engine.name())

        context = within_limit(_scripts(sources.provided))
        pieces = _analyse(engine, _scripts(sources.own), context)
        if submission.task.from_scratch:
            measures = measure(pieces)
            enough = measures.lines_of_code >= FEWEST_LINES
            evidence = f"{measures.lines_of_code} lines of code that parses; under {FEWEST_LINES} scores 0"
        else:
            measures = measure_new(pieces, _analyse(engine, _scripts(sources.replaced), context))
            enough = bool(pieces)
            evidence = f"{measures.lines_of_code} new lines" if enough else "nothing was changed"
        gate = conditions(measures)
        floor = passed_if(enough, evidence)
        return Score(
            score=gate_score(gate) if enough else 0.0,
            engine=engine.name(),
            criteria={"enough_code": floor, **report.checks(measures, gate if enough else [])},
            details={
                "findings": report.findings(measures),
                "files": [*dict.fromkeys(piece.code.path for piece in pieces)],
                "left_out": {**sources.left_out},
                "crashed_rules": [*sorted({rule for piece in pieces for rule in piece.analysis.crashed_rules})],
            },
        )


def chosen_engine() -> Engine:
    server = configured_server()
    return ServerEngine(server) if server else EmbeddedEngine()


def _scripts(files: Sequence[SourceFile]) -> list[Code]:
    return [code for source in files for code in source.code if code.is_script]


def _analyse(engine: Engine, scripts: list[Code], context: list[Code]) -> list[Analysed]:
    read = within_limit(scripts)
    results = dict(zip(read, engine.analyse(read, context), strict=True)) if read else {}
    return [Analysed(script, results.get(script, _TOO_LARGE)) for script in scripts]


def _why_skipped(submission: Submission, sources: Sources) -> str | None:
    """Goes by the reference if there is one, so that all of a task's results are skipped or none is."""
    task = submission.task
    if task.whole_container:
        return NOT_A_PROJECT
    has_reference = task.reference.is_dir()
    typical = list(read_sources(task.reference).values()) if has_reference else [*sources.own, *sources.provided]
    if reason := _other_language([code for source in typical for code in source.code]):
        return reason
    if has_reference and not any(source.code for source in typical):
        return "The task's solution has no code."
    if has_reference and not task.from_scratch:
        return None if _scripts(typical) else "The task's solution changes no JavaScript or TypeScript."
    if reason := _other_language(sources.code):
        return reason
    if not _scripts(sources.own) and not task.from_scratch and changed_anything(submission):
        return "The change adds no JavaScript or TypeScript."
    return None


def _other_language(pieces: list[Code]) -> str | None:
    readable = sum(code.filled_lines for code in pieces if code.is_script)
    others = Counter[str]()
    for code in pieces:
        others[code.language] += 0 if code.is_script else code.filled_lines
    mostly_other = readable < SMALLEST_SHARE * (readable + others.total())
    if mostly_other or readable < min(FEWEST_LINES, others.total()):
        return f"The work is in {others.most_common(1)[0][0]}, and Sonar here reads only JavaScript and TypeScript."
    return None
