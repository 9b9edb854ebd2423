"""Keeps the searches that were launched in the UI going, with a run for each trial that they choose."""

import logging
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

import dagster as dg

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.defs.instance.partitions import cell_id_of
from agentlab_pipeline.defs.runs.recovery import UNFINISHED
from agentlab_pipeline.defs.runs.tags import GRID_TAG, LAUNCHED_AT_TAG, PARTITION_TAG, REPEAT_TAG
from agentlab_pipeline.findings.search.view import Key
from agentlab_pipeline.pipeline.running.request import TrialRequest
from agentlab_pipeline.pipeline.searching.searcher import Searcher, Step
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.last_stop import last_stop
from agentlab_pipeline.store.ledger.launches import Launch

log = logging.getLogger(__name__)

# Where the instance sets no limit on the runs of cells.
_WORKERS = 8
# A run that was killed has failed too, so a trial gets a second.
_MOST_RUNS = 2
_LOOK_AGAIN_S = 60


def next_search_requests(instance: dg.DagsterInstance, lab: Lab) -> tuple[list[TrialRequest], list[str]]:
    """With a sentence on each search."""
    requests, said = [], []
    for launch in lab.ledger.launches.due("search"):
        try:
            step = _step(instance, lab, launch)
        except AgentLabError as error:
            log.warning("The search of %s cannot go on: %s", launch.grid, error)
            step = Step(stop="halted", reason=str(error))
        if step.stop:
            # Setting an allowance ends either wait.
            lab.ledger.launches.postpone(launch, _LOOK_AGAIN_S if step.stop == "halted" else None)
        requests += step.requests
        said.append(f"{launch.grid}: {step.reason or 'It waits for its trials.'}")
    return requests, said


def _step(instance: dg.DagsterInstance, lab: Lab, launch: Launch) -> Step:
    of_grid = {GRID_TAG: launch.grid}
    of_launch = of_grid | {LAUNCHED_AT_TAG: str(launch.launched_at)}
    # In this order, so that a run which ends meanwhile is seen once at least.
    busy = set(_trials(instance.get_runs(dg.RunsFilter(statuses=UNFINISHED, tags=of_grid))))
    ended = [dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED]
    runs = instance.get_runs(dg.RunsFilter(statuses=ended, tags=of_launch))
    if launch.launched_at < last_stop(lab.home) or not all(run.is_failure for run in runs):
        lab.ledger.launches.withdraw(grid=launch.grid, reason="search", launched_at=launch.launched_at)
        return Step(reason="It was cancelled. Launch it again to go on.")
    failed = {key: _why(lab, key) for key, count in Counter(_trials(runs)).items() if count >= _MOST_RUNS}
    return _searcher(lab, launch.grid, launch.launched_at).step(_workers(instance), busy, failed)


@lru_cache(maxsize=16)
def _searcher(lab: Lab, name: str, launched_at: float) -> Searcher:
    """Kept from tick to tick, which saves reading every trial again."""
    launched = lab.grids.as_of(lab.grids.get(name), launched_at)
    if not (launched and launched.search):
        raise AgentLabError(f"{name} was no search when it was launched. Launch it again.")
    return Searcher(lab, launched, launched_at)


def _trials(runs: Iterable[dg.DagsterRun]) -> list[Key]:
    tagged = (run.tags for run in runs if PARTITION_TAG in run.tags and run.tags.get(REPEAT_TAG, "").isdecimal())
    return [(cell_id_of(tags[PARTITION_TAG]), int(tags[REPEAT_TAG])) for tags in tagged]


def _why(lab: Lab, key: Key) -> str:
    trial = lab.trials.history(key[0]).newest_trials.get(key[1])
    return (trial and trial.error) or "Its runs failed, and their pages say why."


def _workers(instance: dg.DagsterInstance) -> int:
    """How many runs of cells the instance starts at once."""
    queue = instance.get_concurrency_config().run_queue_config
    if queue is None:
        return _WORKERS
    limits = [
        each["limit"] for each in queue.tag_concurrency_limits if each["key"] == PARTITION_TAG and "value" not in each
    ]
    return int(min((limit for limit in (*limits, queue.max_concurrent_runs) if limit >= 0), default=_WORKERS))
