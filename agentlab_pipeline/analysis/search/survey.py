"""The opening trials, which no score helps to choose: the same random tasks for every configuration.

They start the search off, and they are what the ordinary findings may use.
"""

from collections.abc import Iterator

import numpy as np

from agentlab_pipeline.analysis.additive_model import Integers
from agentlab_pipeline.analysis.search.costs import Costs
from agentlab_pipeline.analysis.search.evidence import Evidence
from agentlab_pipeline.analysis.search.records import Choice, Progress, Search

# Of the allowance, or of the whole grid's cost if that is less.
SHARE = 0.1
# Trials for each configuration. Where the fewest would take over twice the share, a random part of them is surveyed.
_FEWEST, _MOST = 2, 30
# Trials for each configuration of such a part.
_IN_PART = 3
_REASON = "It is part of the opening survey, which no score helps to choose."


def survey(evidence: Evidence, costs: Costs) -> Iterator[Choice]:
    """What is left of it. It grows again when the allowance is doubled."""
    search, surveyed = evidence.search, evidence.purpose == "survey"
    order = search.configuration_order[search.most.sum(axis=1)[search.configuration_order] > 0]
    if not len(order):
        return
    tasks = search.task_order[search.most.sum(axis=0)[search.task_order] > 0]
    depth = len(tasks) * int(search.most.max())
    price, trials = costs.price[order].mean(), float(search.most.sum())
    trials = SHARE * (min(trials, evidence.progress.allowance / price) if price else trials)
    size, rows = len(order), int(np.clip(round(trials / len(order)), _FEWEST, _MOST))
    if min(_FEWEST, depth) * size > 2 * trials and trials < SHARE * search.most.sum():
        rows = min(_IN_PART, depth)
        size = min(size, max(2, round(trials / rows)))
    # What was begun is finished, so that every surveyed configuration has met the same tasks.
    begun_size = int(_places(order, search.shape[0])[evidence.configuration[surveyed]].max(initial=-1)) + 1
    row_of_trial = evidence.repeat * len(tasks) + _places(tasks, search.shape[1])[evidence.task]
    begun_rows = int(row_of_trial[surveyed].max(initial=-1)) + 1
    if (evidence.purpose == "narrow").any() and size * rows < 2 * begun_size * begun_rows:
        size, rows = begun_size, begun_rows
    for row in range(min(depth, max(rows, begun_rows))):
        repeat, task = row // len(tasks), int(tasks[row % len(tasks)])
        part = order[: max(size, begun_size)]
        for owner in part[(search.most[part, task] > repeat) & (evidence.open[part, task] > 0)].tolist():
            if (owner, task, repeat) not in evidence.taken:
                yield Choice(owner, task, repeat, "survey", _REASON, costs.of(owner, task))


def unbiased(search: Search, progress: Progress) -> list[bool]:
    """For each of the trials, whether a leaderboard or an effect may use it: whether it would have run at any score.

    Those are the survey's, those that the search did not choose, and all of them once the whole grid has run.
    """
    if not Evidence(search, progress).open.any():
        return [True] * len(progress.trials)
    surveyed = [trial for trial in progress.trials if trial.purpose == "survey"]
    owners, rows = {trial.configuration for trial in surveyed}, {(trial.task, trial.repeat) for trial in surveyed}
    # A survey that grew passed over what the search had already bought.
    return [
        trial.purpose is None or (trial.configuration in owners and (trial.task, trial.repeat) in rows)
        for trial in progress.trials
    ]


def _places(order: Integers, size: int) -> Integers:
    places = np.full(size, -1)
    places[order] = np.arange(len(order))
    return places
