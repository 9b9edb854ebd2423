"""Chooses the trials that remove the most doubt about the pick for their cost."""

from collections.abc import Iterator

import numpy as np

from agentlab_pipeline.analysis.additive_model import Floats, Integers
from agentlab_pipeline.analysis.search.model import worth
from agentlab_pipeline.analysis.search.ranking import Ranking
from agentlab_pipeline.analysis.search.records import Choice
from agentlab_pipeline.analysis.wording import percent

# How many doubts and tasks are weighed at once, at least.
_DOUBTS, _TASKS = 40, 48
# A task's first trial compares nothing. It is valued as if this many others had joined it.
_PARTNERS = 2.0
# A task that is little known may turn out to be a good one: the bonus at most.
_CURIOSITY = 0.6


def narrowing(ranking: Ranking, wanted: int) -> Iterator[Choice]:
    """The best first. Each is chosen as if those before it, and those in flight, had given the expected result."""
    evidence, model, costs = ranking.evidence, ranking.model, ranking.costs
    first, second, stake = _open_doubts(ranking, max(_DOUBTS, wanted))
    if not len(stake):
        return
    rivals, position = np.unique(np.concatenate([first, second]), return_inverse=True)
    first, second, size = position[: len(stake)], position[len(stake) :], len(rivals)
    doubt = ranking.ease_variance
    information = model.link.information(
        model.link.mean(model.ability.mean[rivals, None] + model.ease.mean, doubt), doubt
    )
    appeal = curiosity(doubt) / (costs.weight[rivals, None] * costs.multiple)
    counts, room = evidence.counts[rivals], evidence.open_to_narrow[rivals]
    gain = (room > 0) * information * (worth(counts + 1, model.alike) - worth(counts, model.alike))
    tasks = _promising(
        ranking, gain * appeal, np.bincount(position, np.tile(stake, 2)).astype(float), max(_TASKS, wanted)
    )
    information, appeal, counts, room, gain = (each[:, tasks] for each in (information, appeal, counts, room, gain))

    loadings = np.vstack([model.ability.loadings[rivals], model.ease.loadings[tasks]])
    partnered = 1 / (1 / model.ease.own[tasks].clip(1e-9) + _PARTNERS * information.mean(axis=0))
    covariance = loadings @ loadings.T + np.diag(np.concatenate([model.ability.own[rivals], partnered]))
    spread = covariance[first, first] + covariance[second, second] - 2 * covariance[first, second]
    scale = np.sqrt(stake / spread)[:, None]

    def observe(row: int, column: int, amount: float) -> None:
        shift = covariance[row] + covariance[size + column]
        covariance[...] -= np.outer(shift, shift / (1 / amount + shift[row] + shift[size + column]))

    for owner, task in zip(evidence.configuration[~evidence.finished], evidence.task[~evidence.finished], strict=True):
        for row, column in np.argwhere(np.outer(rivals == owner, tasks == task)).tolist():
            observe(row, column, information[row, column])
    chosen = np.zeros_like(room)
    for _ in range(wanted):
        links = (covariance[first] - covariance[second]) * scale
        squares, variances = np.einsum("ij,ij->j", links, links), covariance.diagonal()
        removed = squares[:size, None] + squares[size:] + 2 * links[:, :size].T @ links[:, size:]
        unknown = variances[:size, None] + variances[size:] + 2 * covariance[:size, size:]
        value = removed * appeal * gain / (1 + gain * unknown)
        row, column = divmod(int(value.argmax()), len(tasks))
        if value[row, column] <= 0:
            return
        owner, task = int(rivals[row]), int(tasks[column])
        repeat = evidence.open_slots(owner, task)[chosen[row, column]].repeat
        yield Choice(owner, task, repeat, "narrow", reason_for(ranking, owner, task), costs.of(owner, task))
        observe(row, column, gain[row, column])
        chosen[row, column] += 1
        more = np.diff(worth(counts[row, column] + chosen[row, column] + np.arange(2), model.alike))[0]
        gain[row, column] = information[row, column] * more * (chosen[row, column] < room[row, column])


def curiosity(ease_variance: Floats) -> Floats:
    return 1 + _CURIOSITY * ease_variance / (ease_variance + 2)


def _open_doubts(ranking: Ranking, most: int) -> tuple[Integers, Integers, Floats]:
    """The weightiest of those that a trial can still bear on."""
    first, second, stake = ranking.doubts()
    can_run = ranking.evidence.open_to_narrow.sum(axis=1) > 0
    kept = np.flatnonzero(can_run[first] | can_run[second])
    kept = kept[np.argsort(-stake[kept], kind="stable")[:most]]
    return first[kept], second[kept], stake[kept]


def _promising(ranking: Ranking, value: Floats, stake: Floats, most: int) -> Integers:
    """The best of the tasks that have a trial, and the next new ones. Those come in the seed's order."""
    order, started = ranking.evidence.search.task_order, ranking.evidence.counts.sum(axis=0) > 0
    order = order[value.sum(axis=0)[order] > 0]
    old, new = order[started[order]], order[~started[order]]
    merit = (value[:, old] * stake[:, None]).sum(axis=0)
    return np.concatenate([old[np.argsort(-merit, kind="stable")[:most]], new[: most // 2]])


def reason_for(ranking: Ranking, configuration: int, task: int) -> str:
    role = "It leads" if configuration == ranking.pick else "It is in the running"
    results = ranking.model.cells.mean[ranking.model.cells.task == task]
    kind = "is new" if not len(results) else "has told others apart" if np.ptp(results) else "pairs it with others"
    where = f", and this task {kind}" if ranking.evidence.search.shape[1] > 1 else ""
    return f"{role} ({percent(ranking.chances[configuration])} likely to be the answer){where}."
