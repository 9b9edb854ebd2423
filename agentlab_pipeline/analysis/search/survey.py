"""The opening trials, which no score helps to choose: the same random tasks for every configuration.

They start the search off, and they are what the ordinary findings may use.
"""

from collections.abc import Iterator

import numpy as np

from agentlab_pipeline.analysis.additive_model import Integers
from agentlab_pipeline.analysis.search.costs import Costs, costs_of
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.records import Choice, Progress, Search

# Of the allowance, or of the whole grid's cost if that is less.
SHARE = 0.1
# Trials for each configuration. Where the fewest would take over twice the share, a random part of them is surveyed.
_FEWEST, _MOST = 2, 30
# Trials for each configuration of such a part.
_IN_PART = 3
_REASON = "It is part of the opening survey, which no score helps to choose."


class _Layout:
    """The survey is a corner of a table with a row for each repeat of each task, and a column per configuration."""

    def __init__(self, evidence: Evidence) -> None:
        search, surveyed = evidence.search, evidence.purpose == "survey"
        self.order = search.configuration_order[search.most.sum(axis=1)[search.configuration_order] > 0]
        self.tasks = search.task_order[search.most.sum(axis=0)[search.task_order] > 0]
        self._column, self._row = _places(self.order, search.shape[0]), _places(self.tasks, search.shape[1])
        columns, rows = self.place(evidence.configuration[surveyed], evidence.task[surveyed], evidence.repeat[surveyed])
        self.begun_size, self.begun_rows = int(columns.max(initial=-1)) + 1, int(rows.max(initial=-1)) + 1

    def place(self, configuration: Integers, task: Integers, repeat: Integers) -> tuple[Integers, Integers]:
        return self._column[configuration], repeat * len(self.tasks) + self._row[task]

    def planned(self, evidence: Evidence, costs: Costs) -> tuple[int, int]:
        """Its columns and rows."""
        search = evidence.search
        # Its size goes by its own trials' costs, since what the others cost depends on who was dropped.
        paid = evidence.cost[(evidence.purpose == "survey") & evidence.finished & (evidence.cost >= 0)]
        price, whole = paid.mean() if len(paid) else costs.price[self.order].mean(), float(search.most.sum())
        trials = SHARE * (min(whole, evidence.progress.allowance / price) if price else whole)
        size, depth = len(self.order), len(self.tasks) * int(search.most.max())
        rows = int(np.clip(round(trials / size), _FEWEST, _MOST))
        if min(_FEWEST, depth) * size > 2 * trials and trials < SHARE * whole:
            rows = min(_IN_PART, depth)
            size = min(size, max(2, round(trials / rows)))
        # What was begun is finished, so that every surveyed configuration has met the same tasks.
        return max(size, self.begun_size), min(depth, max(rows, self.begun_rows))


def survey(evidence: Evidence, costs: Costs) -> Iterator[Choice]:
    """What is left of it. It grows with the allowance."""
    search, layout = evidence.search, _Layout(evidence)
    if not len(layout.order):
        return
    size, rows = layout.planned(evidence, costs)
    part = layout.order[:size]
    for row in range(rows):
        repeat, task = row // len(layout.tasks), int(layout.tasks[row % len(layout.tasks)])
        for owner in part[(search.most[part, task] > repeat) & (evidence.open[part, task] > 0)].tolist():
            if (owner, task, repeat) not in evidence.taken:
                yield Choice(owner, task, repeat, "survey", _REASON, costs.of(owner, task))


def unbiased(search: Search, progress: Progress) -> list[bool]:
    """For each of the trials, whether a leaderboard or an effect may use it: whether it would have run at any score.

    Those are the survey's, those that the search did not choose, and all of them once the whole grid has run.
    """
    evidence = Evidence(search, progress)
    if not progress.trials or not evidence.open.any():
        return [True] * len(progress.trials)
    layout, costs = _Layout(evidence), costs_of(evidence)
    whole = next(survey(evidence, costs), None) is None
    size, depth = layout.planned(evidence, costs) if whole else (layout.begun_size, layout.begun_rows)
    # By place and not by purpose, since a survey that grew passed over what the search had already bought.
    columns, rows = layout.place(*np.array([trial[:3] for trial in progress.trials]).T)
    surveyed = (columns < size) & (rows < depth)
    return [bool(within) or trial.purpose is None for trial, within in zip(progress.trials, surveyed, strict=True)]


def _places(order: Integers, size: int) -> Integers:
    places = np.full(size, -1)
    places[order] = np.arange(len(order))
    return places
