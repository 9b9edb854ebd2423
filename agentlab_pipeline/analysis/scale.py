"""How sentences name a metric and write its figures. A pass-or-fail score reads as a rate."""

from dataclasses import dataclass

from agentlab_pipeline.analysis.wording import figure, interval, percent


@dataclass(frozen=True)
class Scale:
    noun: str

    @property
    def name(self) -> str:
        return self.noun

    def level(self, number: float | None) -> str:
        return figure(number)

    def levels(self, low: float | None, high: float | None) -> str:
        return interval(low, high)

    def gap(self, number: float, *, signed: bool = False) -> str:
        return figure(number, signed=signed)

    def gaps(self, low: float, high: float) -> str:
        return interval(low, high)


class Rate(Scale):
    @property
    def name(self) -> str:
        return f"the {self.noun}"

    def level(self, number: float | None) -> str:
        return "" if number is None else percent(number)

    def levels(self, low: float | None, high: float | None) -> str:
        return "" if low is None or high is None else f"{percent(low)} to {percent(high)}"

    def gap(self, number: float, *, signed: bool = False) -> str:
        return f"{_points(number, signed)} points"

    def gaps(self, low: float, high: float) -> str:
        return f"{_points(low)} to {_points(high)}"


SOLVE_RATE = Rate("solve rate")


def scale_of(metric: str) -> Scale:
    return SOLVE_RATE if metric == "works" else Scale(metric)


def _points(share: float, signed: bool = False) -> str:
    return f"{round(100 * share, 1) + 0.0:{'+' * signed}.1f}"
