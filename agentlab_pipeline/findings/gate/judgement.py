"""A gate's decision, and all that it rests on."""

import math
from dataclasses import asdict, dataclass

import polars as pl

from agentlab_pipeline.analysis.gate import (
    CostVerdict,
    Policy,
    Verdict,
    cost_verdict_of,
    gate_confidence,
    growth_to_settle,
    verdict_of,
)
from agentlab_pipeline.analysis.suite.effects import Comparison
from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.findings.gate.broken_tests import BrokenTests, broken_tests
from agentlab_pipeline.findings.gate.change import Change
from agentlab_pipeline.findings.gate.shortfalls import refuse_unfit_trials, unfinished, without_metric
from agentlab_pipeline.findings.study import COST_METRIC, load_study
from agentlab_pipeline.store.lab import Lab


@dataclass(frozen=True)
class ToSettle:
    # More than there are now. A grid of one task gets repeats, and any other tasks.
    tasks: int | None = None
    repeats: int | None = None
    usd: float | None = None


@dataclass(frozen=True)
class Judgement:
    grid: str
    axis: str
    baseline: str
    treatment: str
    metric: str
    policy: Policy
    confidence: float
    synthetic: bool
    n_trials: int
    score: Comparison
    cost: Comparison
    to_settle: ToSettle
    broken: list[BrokenTests]
    # Tasks that lack one side or the metric.
    not_compared: list[str]
    # Of a searched grid: which trials are left out.
    notes: list[str]
    shortfalls: list[str]

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.score, self.policy.margin)

    @property
    def cost_verdict(self) -> CostVerdict | None:
        limit = self.policy.max_cost_increase
        return None if limit is None else cost_verdict_of(self.cost, limit)

    @property
    def passed(self) -> bool:
        return not (self.policy.fails(self.verdict) or self.policy.fails(self.cost_verdict))

    @property
    def worse_tasks(self) -> pl.DataFrame:
        return self.score.by_task.filter(pl.col("difference") < 0)

    def cost_share(self, usd: float | None) -> float | None:
        """Of the baseline's cost. None where that is nothing."""
        return usd / self.cost.baseline_mean if usd is not None and self.cost.baseline_mean else None

    def document(self) -> dict[str, object]:
        named = ("grid", "axis", "baseline", "treatment", "metric", "verdict", "passed", "synthetic", "n_trials")
        cost = {"verdict": self.cost_verdict, "increase": self.cost_share(self.cost.difference), **_figures(self.cost)}
        return {
            **{name: getattr(self, name) for name in named},
            **_figures(self.score),
            "confidence": self.confidence,
            **asdict(self.policy),
            "n_tasks": self.score.n_tasks,
            **{f"{name}_to_settle": figure for name, figure in asdict(self.to_settle).items()},
            "cost": cost,
            "worse_tasks": self.worse_tasks.to_dicts(),
            "broken_tests": [asdict(each) for each in self.broken],
            "not_compared": self.not_compared,
            "shortfalls": self.shortfalls,
            "notes": self.notes,
        }


def judge(lab: Lab, change: Change, metric: str | None, policy: Policy) -> Judgement:
    """Raises where evidence is lacking, unless the change is surely worse or dearer without it."""
    refuse_unfit_trials(change)
    study = load_study(change.warehouse, change.grid)
    suite = study.suite
    metric = metric or suite.metric
    sides = (change.axis, change.baseline, change.treatment)
    shortfalls = [*unfinished(change), *without_metric(change, suite.results.experiment.trials, metric)]
    scored = change.trials.filter(status="scored")
    confidence = gate_confidence(suite.results.matrix(metric).n_tasks)
    try:
        score, cost = (suite.compare(*sides, each, confidence) for each in (metric, COST_METRIC))
    except AgentLabError as error:
        raise AgentLabError(" ".join([str(error), *shortfalls])) from None
    if score.ci_low is None or scored.height == 2:
        shortfalls.append("One trial a side gives no interval. Add tasks or repeats.")
    is_unclear = verdict_of(score, policy.margin) == "unclear"
    judgement = Judgement(
        change.grid.name,
        *sides,
        metric=metric,
        policy=policy,
        confidence=confidence,
        synthetic=suite.synthetic,
        n_trials=scored.height,
        score=score,
        cost=cost,
        to_settle=_to_settle(score, policy.margin, confidence, scored) if is_unclear else ToSettle(),
        broken=broken_tests(lab, change),
        not_compared=sorted(set(change.cells["task"]) - set(score.by_task["task"])),
        notes=study.search.note if study.search else [],
        shortfalls=shortfalls,
    )
    if shortfalls and judgement.verdict != "worse" and judgement.cost_verdict != "dearer":
        raise AgentLabError(" ".join(shortfalls))
    return judgement


def _to_settle(score: Comparison, margin: float, confidence: float, scored: pl.DataFrame) -> ToSettle:
    if (growth := growth_to_settle(score, margin, confidence)) is None:
        return ToSettle()
    has_one_task = (tasks := scored["task"].n_unique()) == 1
    units = scored.height / scored["cell_id"].n_unique() if has_one_task else tasks
    more = max(1, math.ceil(growth * units))
    usd = more * float(scored["cost_usd"].sum()) / units
    return ToSettle(repeats=more, usd=usd) if has_one_task else ToSettle(tasks=more, usd=usd)


def _figures(comparison: Comparison) -> dict[str, float | None]:
    names = ("difference", "ci_low", "ci_high", "baseline_mean", "treatment_mean")
    return {name: getattr(comparison, name) for name in names}
