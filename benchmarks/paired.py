"""The paired interval's coverage, and what preparing a further trial of the antd kit costs against the first."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from agentlab_pipeline.core.shipped import GRID_DEFINITIONS
from agentlab_pipeline.core.stopping import Stop
from agentlab_pipeline.grid.plan import plan_grid
from agentlab_pipeline.pipeline.running.workspace_stage import prepare_workspace, starting_files_of
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.toolchain.node_tools import NPM_TOOL_SET, node_tools
from agentlab_pipeline.toolchain.offline_npm import offline_npm_cache
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.kits.prepare import kit_mounts_and_env
from tests.support.paired_simulation import KINDS, coverage

RUNS = 10_000


def kilobytes(folder: Path) -> int:
    return int(subprocess.check_output(["du", "-sk", folder]).split()[0])


def preparations(folder: Path) -> list[tuple[str, float, int]]:
    """Each cell of the paid grid, with the seconds and kilobytes that it took. The kit's cache starts empty."""
    (folder / "cache").mkdir()
    for needed_by_any_trial in (node_tools(NPM_TOOL_SET), offline_npm_cache()):
        (folder / "cache" / needed_by_any_trial.name).symlink_to(needed_by_any_trial)
    os.environ["AGENTLAB_CACHE"] = str(folder / "cache")
    plan, costs = plan_grid(GRID_DEFINITIONS / "agentbench.yaml"), []
    for cell in plan.cells:
        workspace, task = folder / cell.id, load_task(cell.task_source)
        workspace.mkdir()
        before, began = kilobytes(folder), time.perf_counter()
        prepare_workspace(
            plan.blobs, cell, task, Checkout(starting_files_of(plan.blobs, cell, task), workspace), Stop()
        )
        kit_mounts_and_env(task, cell.brief, workspace)
        costs.append((cell.brief.task, time.perf_counter() - began, kilobytes(folder) - before))
    return costs


def main() -> None:
    for kind in KINDS:
        print(f"coverage, {kind}: {coverage(kind, RUNS):.1%} (target: 93% to 97%)")
    with tempfile.TemporaryDirectory() as folder:
        (_, first_s, first_kb), *further = preparations(Path(folder))
    print(f"the first trial: {first_s:.1f} s and {first_kb / 1000:,.0f} MB")
    seconds, size_kb = max(cost[1] for cost in further), max(cost[2] for cost in further)
    print(f"the dearest of {len(further)} others: {seconds:.2f} s and {size_kb / 1000:.2f} MB,", end=" ")
    print(f"or 1/{first_s / seconds:,.0f} and 1/{first_kb / size_kb:,.0f} of that (target: under 1/20)")


if __name__ == "__main__":
    main()
