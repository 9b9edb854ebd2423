"""A gate's decision in sentences, for the terminal, a pull request and JUnit alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from agentlab_pipeline.analysis.scale import Scale, scale_of
from agentlab_pipeline.analysis.wording import counted, figure, listed, percent
from agentlab_pipeline.findings.gate.judgement import Judgement

SYNTHETIC = "These results are synthetic. They say nothing of any real model, and their dollars are pretend."
_MOST_TASKS, _MOST_TESTS = 10, 3
_VERDICTS = {
    "better": "is better than",
    "no_worse": "is no worse than",
    "unclear": "may or may not be worse than",
    "worse": "is worse than",
}


@dataclass(frozen=True)
class Wording:
    judgement: Judgement
    # Marks up text that comes from a user or an agent.
    quote: Callable[[str], str] = str

    @property
    def _scale(self) -> Scale:
        return scale_of(self.judgement.metric)

    @property
    def _interval(self) -> str:
        return f"{self.judgement.confidence:.0%} interval"

    @property
    def headline(self) -> str:
        found = self.judgement
        treatment, baseline = self.quote(f"{found.axis}={found.treatment}"), self.quote(found.baseline)
        cost = ""
        if found.policy.fails(found.cost_verdict):
            cost = ", and costs too much" if found.cost_verdict == "dearer" else ", and may cost too much"
        outcome = f"Gate {'passed' if found.passed else 'failed'}{' (synthetic)' * found.synthetic}"
        relation = f"{_VERDICTS[found.verdict]} {baseline}"
        if found.verdict == "unclear" and (found.score.ci_high or 0) < 0:
            relation = f"{_VERDICTS['worse']} {baseline}, but perhaps within the margin"
        return f"{outcome}: {treatment} {relation}{cost}"

    @property
    def score(self) -> str:
        found, score, scale = self.judgement, self.judgement.score, self._scale
        means = f"from {scale.level(score.baseline_mean)} to {scale.level(score.treatment_mean)}"
        said = f"The {scale.noun.replace('_', ' ')} goes {means}: {scale.gap(score.difference, signed=True)}"
        if score.ci_low is None or score.ci_high is None:
            return f"{said}."
        said += f" ({self._interval} {scale.gaps(score.ci_low, score.ci_high)})."
        if found.verdict != "unclear":
            return said
        settle = found.to_settle
        more = counted(settle.tasks, "more task") if settle.tasks else counted(settle.repeats or 0, "more repeat")
        return (
            f"{said} That is unclear: a drop of up to {scale.gap(-score.ci_low)} is still possible."
            f" About {more} (${settle.usd:,.2f}) would settle it."
        )

    @property
    def cost(self) -> str:
        found, cost = self.judgement, self.judgement.cost
        said = f"A trial's cost goes from ${figure(cost.baseline_mean)} to ${figure(cost.treatment_mean)}"
        change, low, high = (found.cost_share(usd) for usd in (cost.difference, cost.ci_low, cost.ci_high))
        said += "" if change is None else f": {change:+.1%}"
        said += "." if low is None or high is None else f" ({self._interval} {max(low, -1):+.1%} to {high:+.1%})."
        if (limit := found.policy.max_cost_increase) is None:
            return said
        reading = {"within": "is within", "unclear": "may or may not be within", "dearer": "is over"}
        return f"{said} That {reading[str(found.cost_verdict)]} the limit of +{100 * limit:g}%."

    def sections(self) -> Iterator[tuple[str, list[str]]]:
        """Each has a heading and at least one line."""
        found, level = self.judgement, self._scale.level
        if worse := found.worse_tasks.height:
            better = (found.score.by_task["difference"] > 0).sum()
            lines = [
                f"{self.quote(task)}: {level(before)} to {level(after)}"
                for task, before, after, _ in found.worse_tasks.head(_MOST_TASKS).iter_rows()
            ]
            heading = f"Tasks that got worse: {worse:,} of {found.score.n_tasks:,} ({better:,} got better)"
            yield heading, _with_rest(lines, worse)
        if found.broken:
            lines = [
                f"{self.quote(each.task)}: up to {counted(each.count, 'test')}, in {percent(each.treatment_share)} of"
                f" trials against {percent(each.baseline_share)}"
                + f", such as {', '.join(map(self.quote, each.tests[:_MOST_TESTS]))}"
                * bool(each.tests)
                for each in found.broken[:_MOST_TASKS]
            ]
            yield "Old tests that broke", _with_rest(lines, len(found.broken))
        lacking = [self.quote(shortfall) for shortfall in found.shortfalls] + found.notes
        if found.not_compared:
            lacking.append(f"Without this score on both sides: {listed(map(self.quote, found.not_compared))}.")
        if lacking:
            yield "Not in the comparison", lacking

    @property
    def method(self) -> str:
        found = self.judgement
        unclear = "fails, since the gate is strict" if found.policy.strict else "passes, unless the gate is strict"
        return (
            f"From {counted(found.n_trials, 'trial')} on {counted(found.score.n_tasks, 'task')} of"
            f" {self.quote(found.grid)}. Each end of an interval is a one-sided"
            f" {(1 + found.confidence) / 2:.1%} bound. A drop of {self._scale.gap(found.policy.margin)} is tolerated."
            f" What is unclear {unclear}."
        )

    def lines(self) -> list[str]:
        """All but the headline, as plain text."""
        lines = [*[SYNTHETIC] * self.judgement.synthetic, self.score, self.cost]
        for heading, entries in self.sections():
            lines += ["", heading, *(f"  {entry}" for entry in entries)]
        return [*lines, "", self.method]


def _with_rest(lines: list[str], total: int) -> list[str]:
    return lines + [f"and {total - len(lines):,} more"] * (total > len(lines))
