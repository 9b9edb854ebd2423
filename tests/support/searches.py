"""Runs a search through the real store and ledger, with planted results in place of agents and scorers."""

import random
import time

from agentlab_pipeline.pipeline.planning.register import add_grid
from agentlab_pipeline.pipeline.running.scoring_stage import scorer_versions
from agentlab_pipeline.pipeline.searching.searcher import Searcher
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.records import TrialKey
from agentlab_pipeline.tasks.task import load_task
from tests.support.grids import own_task, write
from tests.support.stored import Result, record_spend, store_trial, without_fsync

RATES = {"a": 0.1, "b": 0.3, "c": 0.3, "d": 0.9}


def search_grid(tasks=12, more="", name="g", design="search"):
    """Eight configurations. The hint d is much the best, and the linter only costs."""
    for number in range(tasks):
        own_task(f"suite/t{number:02}", f"prompt: Fix bug {number}.\nfrom_scratch: false")
    hints = ", ".join(f"{hint}: {{prompt: Hint {hint}.}}" for hint in RATES)
    axes = f"axes: {{hint: {{{hints}}}, linter: [on, off]}}"
    return write(f"{name}.yaml", f"task: ./suite\ndesign: {design}\n{axes}\n{more}\n")


def planted(cell, repeat):
    solved = random.Random(f"{cell.id} {repeat}").random() < RATES[cell.axes["hint"]]
    return Result(float(solved), cost_usd=0.5 + 0.5 * (cell.axes["linter"] == "on"))


class Launched:
    """Each call of `go` is a process that has only what is stored."""

    def __init__(self, path, allowance=None, result_of=planted):
        self.lab, self.result_of, self.ran = open_lab(), result_of, []
        self.name, self.at = add_grid(path, allowance).name, time.time()
        self.launched = self.grid

    @property
    def grid(self):
        return self.lab.grids.get(self.name)

    def go(self, workers=4, most=None):
        """Trials end in the order that they began. Returns the last step, which is a stop unless `most` have ended."""
        searcher, running, ended = Searcher(self.lab, self.launched, self.at), {}, {}
        with without_fsync():
            while True:
                step = searcher.step(workers, set(running), ended)
                running |= {(each.cell_id, each.repeat): each for each in step.requests}
                assert len(running) <= workers and bool(running) != bool(step.stop)
                if step.stop or len(ended) == most:
                    return step
                key = next(iter(running))
                ended[key] = self.store(running.pop(key)).error or "It ended."

    def store(self, request):
        lab, grid = self.lab, self.grid
        cell = grid.apply_to(lab.trials.cell(request.cell_id))
        key = TrialKey(cell.id, lab.trials.history(cell.id).newest_epoch, request.repeat)
        if (stored := lab.trials.trial(key)) and stored.finished:
            return Result()
        result = self.result_of(cell, request.repeat)
        versions = scorer_versions(load_task(cell.task_source))
        store_trial(lab, cell, key, result, versions, record_spend(lab, grid, key, result), f"grid:{self.name}")
        lab.ledger.record_change(cell.id)
        self.ran.append((cell, request.repeat))
        return result

    @property
    def choices(self):
        return [(t.cell_id, t.repeat, t.purpose, t.reason) for each in self.grid.rounds for t in each.trials]
