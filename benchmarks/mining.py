"""What it costs to mine and check a task, in plain runs of its tests.

    python benchmarks/mining.py REPOSITORY SUITE [--limit N]

SUITE has been mined from REPOSITORY, so its environments are built. Its newest tasks are mined again, one at a time,
into a new folder that shares those environments. Then each one's command runs by itself, on the reference.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from agentlab_pipeline.scoring.checkers.hidden_tests.run import run_tests
from agentlab_pipeline.scoring.checkers.hidden_tests.suite import Suite
from agentlab_pipeline.scoring.checkers.hidden_tests.work import Work
from agentlab_pipeline.tasks.task import load_task

AGENTLAB = Path(sys.executable).with_name("agentlab")


def plain_run_s(folder: str) -> float:
    suite = Suite(load_task(folder))
    return statistics.median(run_tests(suite, Work(suite.reference)).seconds for _ in range(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--limit", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.suite.resolve().parent) as out:
        shutil.copy(options.suite / "suite.yaml", out)
        Path(out, ".environments").symlink_to(options.suite.resolve() / ".environments")
        began = time.monotonic()
        command = [AGENTLAB, "mine", options.repository, "--out", out, f"--limit={options.limit}", "--jobs=1", "--json"]
        mined = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        whole_s = time.monotonic() - began
        plain = [plain_run_s(task["folder"]) for task in mined["tasks"]]
    ratios = [task["mining_s"] / seconds for task, seconds in zip(mined["tasks"], plain, strict=True)]
    print(f"{len(plain)} tasks of {mined['candidates']} candidates; a plain run takes {statistics.median(plain):.2f} s")
    print(f"plain runs for a task: median {statistics.median(ratios):.1f}, most {max(ratios):.1f}")
    print(f"the whole command, with its start and its rejected commits: {whole_s / sum(plain):.1f}")


if __name__ == "__main__":
    main()
