"""What the pipeline adds to a search of 2,000 configurations on 500 tasks. Its trials are planted, and run no agent.

Run: python benchmarks/large_search.py (under a minute)
"""

import contextlib
import os
import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import yaml

sys.path.insert(0, str(Path(__file__).parent.parent))

from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.pipeline.searching.searcher import Searcher
from tests.support.grids import own_task, write
from tests.support.searches import Launched
from tests.support.stored import Result, without_fsync

SIZES, TASKS, TRIALS = (10, 10, 20), 500, 500
T = TypeVar("T")


def timed(what: str, work: Callable[[], T]) -> T:
    began = time.process_time()
    done = work()
    print(f"{time.process_time() - began:6.1f} CPU s  {what}", flush=True)
    return done


def result(cell: Cell, repeat: int) -> Result:
    rate = 0.2 + 0.06 * int(cell.axes["x0"][1:])
    return Result(float(random.Random(f"{cell.id} {repeat}").random() < rate))


def main() -> None:
    for number in range(TASKS):
        own_task(f"suite/t{number:03}", f"prompt: Fix bug {number}.\nfrom_scratch: false")
    axes = {f"x{at}": {f"v{n}": {"prompt": f"Rule {at}.{n}"} for n in range(size)} for at, size in enumerate(SIZES)}
    path = write("big.yaml", yaml.safe_dump({"task": "./suite", "design": "search", "axes": axes}))
    search = timed("plan and register", lambda: Launched(path, 1000, result))
    searcher = Searcher(search.lab, search.launched, search.at)
    with without_fsync():
        while len(search.ran) < TRIALS:
            for request in searcher.step(100, set(), {}).requests:
                search.store(request)
    step = timed(f"choose, make and store 8 trials, after {TRIALS}", lambda: searcher.step(8, set(), {}))
    timed("refresh the warehouse", lambda: refresh_warehouse(search.lab))
    print(f"{len(search.grid.members):,} cells for {len(search.ran) + len(step.requests):,} trials")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["AGENTLAB_HOME"] = str(Path(folder, "home"))
        main()
