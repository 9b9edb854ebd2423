"""How many configurations a search had in the running as it spent, laid out in percent."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.frontier_chart import placing, round_steps

# A longer search is drawn from evenly spaced steps.
_MOST_POINTS = 200


class NarrowingChart(NamedTuple):
    # Each is x1, y1, x2 and y2.
    lines: list[tuple[float, float, float, float]]
    # A value and its place.
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    # Free trials are counted in place of dollars.
    in_dollars: bool


def narrowing_chart(steps: Sequence[Row]) -> NarrowingChart | None:
    """None until there is a line to draw."""
    if len(steps) < 2:
        return None
    along = "spent_usd" if steps[-1]["spent_usd"] else "n_results"
    shown = [*steps[: -1 : len(steps) // _MOST_POINTS + 1], steps[-1]]
    xs = round_steps(0, max(step[along] for step in shown))
    ys = round_steps(0, max(4, *(step["in_the_running"] for step in shown)))
    across, down = placing(xs, float), placing(ys[::-1], float)
    # Each count holds until the next.
    changes = [next(same) for _, same in groupby(shown, lambda step: step["in_the_running"])] + [shown[-1]]
    lines = []
    for before, after in pairwise((across(step[along]), down(step["in_the_running"])) for step in changes):
        lines += [(*before, after[0], before[1]), (after[0], before[1], *after)]
    return NarrowingChart(
        lines, [(x, across(x)) for x in xs], [(y, down(y)) for y in ys if y % 1 == 0], along == "spent_usd"
    )
