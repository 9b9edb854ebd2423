"""Runs a Harbor task's tests on one layer."""

from pathlib import Path
from typing import NamedTuple

from agentlab_pipeline.core.score import Check
from agentlab_pipeline.core.terminal_codes import without_terminal_codes
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.scoring.checkers.harbor.reward import VERIFIER, Rewards, read_rewards, read_tests
from agentlab_pipeline.tasks.harbor import TESTS
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import container_provisions, harbor_of
from agentlab_pipeline.workspace.container.scripts import KEPT_OUTPUT_BYTES, run_script, script_sandbox
from agentlab_pipeline.workspace.downloads import DownloadLog, Recording
from agentlab_pipeline.workspace.install.image.registries import registries_for


class TestRun(NamedTuple):
    rewards: Rewards
    tests: dict[str, Check]
    output: str
    downloads: DownloadLog


def run_tests(task: Task, image: Image, layer: Path, recording: Recording, *, records: bool = False) -> TestRun:
    """They write to the layer. Only a layer that no agent has touched may be given with `records`."""
    harbor, provisions = harbor_of(task), container_provisions(task, image, layer, for_tests=True)
    registries = registries_for(image) if records and harbor.tests_may_download else None
    with script_sandbox(task, TESTS, provisions, recording, registries) as (sandbox, log):
        # The image's services have started, and may have run the agent's code.
        sandbox.run(f"rm -f {VERIFIER}/{{reward.json,reward.txt,ctrf.json}}")
        ran = run_script(sandbox, TESTS, harbor.tests_env, harbor.tests_timeout_s)
        rewards, tests = read_rewards(sandbox), read_tests(sandbox)
    if ran.timed_out:
        rewards = Rewards(None, problem=f"The tests did not end in {harbor.tests_timeout_s:g} s.")
    printed = without_terminal_codes(ran.stdout[-KEPT_OUTPUT_BYTES:].decode(errors="replace"))
    return TestRun(rewards, tests, "\n".join([printed, *ran.notes]), log)
