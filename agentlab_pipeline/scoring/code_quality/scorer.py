"""Measures the code, and averages five shares of it that are in good shape."""

from statistics import fmean

from agentlab_pipeline.core.score import Better, Check, Outcome, Score
from agentlab_pipeline.scoring.code_quality.dependencies import declared_dependencies, remote_scripts
from agentlab_pipeline.scoring.code_quality.duplication import duplicated_lines
from agentlab_pipeline.scoring.code_quality.functions import Function, functions_in
from agentlab_pipeline.scoring.code_quality.naming import naming_consistency
from agentlab_pipeline.scoring.code_quality.separation import separation_of_concerns, share_of_lines
from agentlab_pipeline.scoring.criteria import measured
from agentlab_pipeline.scoring.scorer import NOT_A_PROJECT, Submission
from agentlab_pipeline.scoring.source.selection import Sources, pick_sources, within_limit
from agentlab_pipeline.scoring.source.tokens import tokenize
from agentlab_pipeline.tasks.task import Task

LONG_FUNCTION = 40
DEEP_NESTING = 3


class CodeQualityScorer:
    def version(self, task: Task) -> str:
        return "1"

    def score(self, submission: Submission) -> Score:
        if submission.task.whole_container:
            return Score(score=None, skipped=NOT_A_PROJECT)
        sources = pick_sources(submission)
        pieces = within_limit(sources.code)
        tokens = [tokenize(code) for code in pieces]
        lines = sum(len({token.line for token in piece}) for piece in tokens)
        criteria = {
            "lines_of_code": _measured(lines, "neither"),
            "source_files": _measured(len(sources.own), "neither"),
            "dependencies": _dependencies(submission, sources),
        }
        if not lines:
            return Score(score=0.0, criteria=criteria)

        functions = [function for code in pieces for function in functions_in(code)]
        copied = sum(map(len, duplicated_lines(tokens, min_lines=5, min_tokens=50)))
        # By lines, so that many one-line callbacks do not outweigh one huge function.
        shares = {
            "short_function_share": share_of_lines([(one.lines, one.lines <= LONG_FUNCTION) for one in functions]),
            "shallow_function_share": share_of_lines([(one.lines, one.depth <= DEEP_NESTING) for one in functions]),
            "naming_consistency": naming_consistency(list(zip(pieces, tokens, strict=True))),
            "unduplicated_share": 1 - copied / lines,
            "separation_of_concerns": separation_of_concerns(sources.own),
        }
        criteria |= _function_checks(functions) | {name: _measured(share, "higher") for name, share in shares.items()}
        return Score(
            score=fmean(share for share in shares.values() if share is not None),
            criteria=criteria,
            details={"files": [source.path for source in sources.own], "left_out": {**sources.left_out}},
        )


def _measured(value: float | None, better: Better, evidence: str = "") -> Check:
    if value is None:
        return Check(outcome=Outcome.SKIPPED, better=better, evidence="The code has nothing to measure this on.")
    return measured(value, better, evidence)


def _function_checks(functions: list[Function]) -> dict[str, Check]:
    longest = max(functions, key=lambda function: function.lines, default=None)
    deepest = max(functions, key=lambda function: function.depth, default=None)
    mean_length = fmean(function.lines for function in functions) if functions else None
    unmeasured = _measured(None, "lower")
    return {
        "functions": _measured(len(functions), "neither"),
        "mean_function_length": _measured(mean_length, "lower"),
        "max_function_length": _measured(longest.lines, "lower", longest.place) if longest else unmeasured,
        "max_nesting_depth": _measured(deepest.depth, "lower", deepest.place) if deepest else unmeasured,
    }


def _dependencies(submission: Submission, sources: Sources) -> Check:
    names = declared_dependencies(submission.result) | remote_scripts(sources.own)
    names |= {path for path, reason in sources.left_out.items() if reason == "vendored"}
    if submission.start is not None:
        names -= declared_dependencies(submission.start) | remote_scripts(sources.replaced)
    return _measured(len(names), "neither", ", ".join(sorted(names))[:500].encode(errors="replace").decode())
