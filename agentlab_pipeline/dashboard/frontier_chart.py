"""Score against cost, laid out in percent so that the picture fits any width with no script."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from agentlab_pipeline.core.table import Row

_TICKS = 4
# Costs that span more than this factor get a logarithmic axis.
_WIDE_SPAN = 20


class Mark(NamedTuple):
    row: Row
    x: float
    y: float
    top: float
    bottom: float


class Chart(NamedTuple):
    # The cheapest first.
    marks: list[Mark]
    # A value and its place.
    cost_ticks: list[tuple[float, float]]
    score_ticks: list[tuple[float, float]]
    logarithmic: bool

    @property
    def frontier(self) -> list[tuple[Mark, Mark]]:
        on_it = [mark for mark in self.marks if mark.row["on_frontier"] and not mark.row["tie_beaten"]]
        return list(pairwise(on_it))


def frontier_chart(rows: Sequence[Row]) -> Chart | None:
    """None where fewer than two rows have a cost."""
    priced = sorted((row for row in rows if row["cost"] is not None), key=lambda row: (row["cost"], -row["rank"]))
    if len(priced) < 2:
        return None
    least, most = priced[0]["cost"], priced[-1]["cost"]
    logarithmic = 0 < least * _WIDE_SPAN < most
    costs = _powers_of_ten(least, most) if logarithmic else round_steps(0, most)
    across = placing(costs, math.log if logarithmic else float)
    ends = [[row["score"] if row[end] is None else row[end] for row in priced] for end in ("ci_low", "ci_high")]
    scores = round_steps(min(ends[0]), max(ends[1]))
    down = placing(scores[::-1], float)
    marks = [
        Mark(row, across(row["cost"]), down(row["score"]), down(high), down(low))
        for row, low, high in zip(priced, *ends, strict=True)
    ]
    return Chart(marks, [(at, across(at)) for at in costs], [(at, down(at)) for at in scores], logarithmic)


def round_steps(low: float, high: float) -> list[float]:
    if low == high:
        low, high = 0, high or 1
    rough = (high - low) / _TICKS
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 2.5, 5, 10) if unit * factor >= rough)
    return [round(n * step, 12) for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _powers_of_ten(low: float, high: float) -> list[float]:
    return [10.0**power for power in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]


def placing(ticks: Sequence[float], scale: Callable[[float], float]) -> Callable[[float], float]:
    start, end = scale(ticks[0]), scale(ticks[-1])
    return lambda value: round(100 * (scale(value) - start) / (end - start), 2)
