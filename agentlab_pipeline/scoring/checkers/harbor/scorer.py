"""The functional score of a Harbor task: its reward."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import JsonValue

from agentlab_pipeline.core.blobs import changed_from
from agentlab_pipeline.core.errors import SetupError
from agentlab_pipeline.core.score import LESS_PROTECTED, Check, Outcome, Score
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.images.store import stored_image
from agentlab_pipeline.scoring.checkers.checker import Checker
from agentlab_pipeline.scoring.checkers.harbor.proof import ENGINE, Proof, proven, starting_layer, tests_digest
from agentlab_pipeline.scoring.checkers.harbor.protection import Protection
from agentlab_pipeline.scoring.checkers.harbor.reward import REWARD
from agentlab_pipeline.scoring.checkers.harbor.run import TestRun, run_tests
from agentlab_pipeline.scoring.criteria import measured
from agentlab_pipeline.scoring.scorer import Submission
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.layer import open_layer
from agentlab_pipeline.workspace.container.provisions import image_of
from agentlab_pipeline.workspace.container.scripts import run_solution
from agentlab_pipeline.workspace.container.starting import change_files
from agentlab_pipeline.workspace.downloads import Recording
from agentlab_pipeline.workspace.scratch import scratch_folder

OUTPUT_FILE = "output.txt"
MOST_LISTED = 200


class HarborScorer(Checker):
    def version(self, task: Task) -> str:
        return f"{ENGINE}-{tests_digest(task)[:12]}"

    def prepare(self, task: Task) -> None:
        proven(task, image_of(task))

    def score(self, submission: Submission) -> Score:
        task, image = submission.task, _image_of(submission)
        proof, recording = proven(task, image)
        with _layer_of(submission, image) as layer:
            with open_layer(layer) as opened:
                if submission.layer:
                    opened.unpack(submission.layer)
                undone = Protection(task, image).to_undo(opened.entries(), proof.left_open)
                opened.undo(undone)
            run = run_tests(task, image, layer, recording)
        (submission.evidence / OUTPUT_FILE).write_text(run.output)
        if run.rewards.reward is None:
            refuse_unless_tests_work(task, image, proof, recording)
        return _score(run, [path for path in undone if "/__pycache__/" not in path])


def run_control(task: Task, image: Image, recording: Recording, *, solved: bool) -> TestRun:
    """As a trial's tests run: with recorded downloads alone."""
    with starting_layer(task, image) as layer:
        if solved:
            run_solution(task, image, layer)
        return run_tests(task, image, layer, recording)


def refuse_unless_tests_work(task: Task, image: Image, proof: Proof, recording: Recording) -> None:
    """A missing reward counts against the agent only if the tests, run again now without its changes, write one."""
    for solved in (False, *([True] if proof.reference is not None else [])):
        if (control := run_control(task, image, recording, solved=solved).rewards).reward is not None:
            return
    raise SetupError(
        f"The tests of the task {task.name} give no reward on this machine, so the result cannot be judged."
        f" {control.problem} See: {task.check_command}"
    )


def _image_of(submission: Submission) -> Image:
    """A trial is judged in the image that it ran in, whatever the task builds today."""
    image = stored_image(submission.image) if submission.image else submission.task.built_image
    if image is None:
        raise SetupError(
            f"The image {submission.image}, in which the trial ran, is not on this machine. Restore a backup"
            " that holds it, or point AGENTLAB_IMAGES at the folder that has it."
        )
    return image


@contextmanager
def _layer_of(submission: Submission, image: Image) -> Iterator[Path]:
    """Empty for a trial, which has its own. A plain folder's files are put in the working folder."""
    with scratch_folder() if submission.layer else starting_layer(submission.task, image) as layer:
        if not submission.layer:
            change_files(submission.task, image, layer, changed_from(submission.start or {}, submission.result), ())
        yield layer


def _score(run: TestRun, undone: list[str]) -> Score:
    reward = run.rewards.reward or 0
    evidence = f"{run.rewards.problem} They do write one without the agent's changes." * bool(run.rewards.problem)
    criteria = {
        REWARD: Check(outcome=Outcome.PASS if reward == 1 else Outcome.FAIL, value=reward, evidence=evidence),
        **{f"{REWARD}: {name}": measured(value) for name, value in run.rewards.named.items() if name != REWARD},
        **{f"test: {name}": check for name, check in run.tests.items()},
    }
    details: dict[str, JsonValue] = {
        LESS_PROTECTED: True,
        "undone": [*undone[:MOST_LISTED]],
        "not_downloaded": [*run.downloads.missed],
        "output": OUTPUT_FILE,
    }
    return Score(score=reward, engine=ENGINE, criteria=criteria, core=reward, works=reward == 1, details=details)
