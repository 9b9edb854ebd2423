"""How long a further trial takes to start in a built image, against the same task without one.

A start is from the request for a trial until the model has the output of the agent's first command. The three kinds
take turns, in one process. Run it from the project's root, after `make test-setup`.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

import yaml

from agentlab_pipeline.images.source import ImageSource
from agentlab_pipeline.pipeline.planning.register import add_grid
from agentlab_pipeline.pipeline.running.agent_stage import run_agents
from agentlab_pipeline.pipeline.running.missing import missing_trials
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.workspace.install.image.build import ensure_image
from tests.support.harbor import harbor_task
from tests.support.images import BASE, PATH, debian_files, serving_images
from tests.support.mock_provider import MockProvider, Received, Say, call
from tests.support.tiny_task import tiny_task

TRIALS = 21


def main() -> None:
    with tempfile.TemporaryDirectory() as name, MockProvider() as mock:
        os.chdir(folder := Path(name))
        os.environ |= {"AGENTLAB_HOME": f"{name}/home", "AGENTLAB_IMAGES": f"{name}/images"}
        with serving_images(folder, folder / "registry") as registry:
            os.environ["CONTAINERS_REGISTRIES_CONF"] = str(registry.settings)
            registry.push(BASE, [debian_files() / "base.tar"], Env=[f"PATH={PATH}"])
            ensure_image(ImageSource(name=BASE))
        tasks = {"no image": tiny_task("plain"), "image": tiny_task("in-image", f"image: {BASE}")}
        tasks["Harbor task"] = harbor_task()
        answered = []

        def script(request: Received) -> Say:
            answered.append(time.monotonic())
            return Say("Done.") if request.turn else call("bash", command="echo 42 > answer.txt")

        mock.script = script
        requests = {}
        for kind, task in tasks.items():
            grid = {"task": str(task), "repeats": TRIALS, "axes": {"model": ["m"]}, "models": {"m": mock.model()}}
            (file := folder / f"{task.name}.yaml").write_text(yaml.safe_dump(grid))
            registered = add_grid(file, 1000)
            requests[kind] = missing_trials(open_lab(), registered)
        times: dict[str, list[tuple[float, float]]] = {kind: [] for kind in tasks}
        for turn in range(TRIALS):
            for kind in tasks:
                began = time.monotonic()
                assert not any(run_agents(open_lab(), requests[kind][turn]).values())
                times[kind].append((answered[-1] - began, time.monotonic() - began))
    medians = {kind: [*map(statistics.median, zip(*spans[1:], strict=True))] for kind, spans in times.items()}
    for kind, (start, stored) in medians.items():
        ratios = start / medians["no image"][0], stored / medians["no image"][1]
        print(f"{kind:<12} started {start:.3f} s ({ratios[0]:.2f})   stored {stored:.3f} s ({ratios[1]:.2f})")


if __name__ == "__main__":
    main()
