"""`agentlab check-task` for a Harbor task."""

from collections.abc import Iterator

from agentlab_pipeline.scoring.checkers.checker import TaskCheck, repeatability
from agentlab_pipeline.scoring.checkers.harbor.proof import Proof, try_again
from agentlab_pipeline.scoring.checkers.harbor.scorer import run_control
from agentlab_pipeline.scoring.criteria import blocked, failed, first_few, passed, passed_if
from agentlab_pipeline.tasks.harbor import HARBOR_FILE
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.container.provisions import harbor_of, image_of

MOST_OUTPUT_LINES = 40


def check_harbor_task(task: Task, repeats: int) -> TaskCheck:
    """The first runs record what the tests download, and the further ones have only that, as a trial's do."""
    image = image_of(task)
    (proof, problem, output), recording = try_again(task, image)
    idle = passed_if(proof.untouched < (proof.reference or 1), f"The untouched image gets {proof.untouched:g}.")
    unknown = harbor_of(task).unknown_keys
    warnings = [f"These keys of {HARBOR_FILE} are not known, and are ignored: {first_few(unknown)}."] * bool(unknown)
    if problem:
        criteria = {"reference_passes": failed(problem), "doing_nothing_fails": idle}
        criteria["checks_repeat"] = blocked("The reference must pass first.")
        return TaskCheck(criteria, warnings, "\n".join(output.strip().splitlines()[-MOST_OUTPUT_LINES:]))
    firsts = {False: proof.untouched} | ({} if proof.reference is None else {True: proof.reference})
    flaky = {
        f"the reward of {'the solution' if solved else 'the untouched image'}"
        for solved, first in firsts.items()
        if any(
            (run_control(task, image, recording, solved=solved).rewards.reward or 0) != first
            for _ in range(repeats - 1)
        )
    }
    solved = "There is no solution to try." if proof.reference is None else f"Its solution gets {proof.reference:g}."
    criteria = {"reference_passes": passed(solved), "doing_nothing_fails": idle}
    return TaskCheck(criteria | {"checks_repeat": repeatability(flaky, repeats)}, [*_warnings(proof), *warnings])


def _warnings(proof: Proof) -> Iterator[str]:
    yield "Less protected: the tests run in the container that the agent changed, so a result could forge its reward."
    if proof.left_open:
        yield f"The solution changes these, so an agent's changes to them are not undone: {', '.join(proof.left_open)}."
    if proof.reference is None:
        yield "With no solution, nothing shows that the task can be solved here."
    elif proof.reference < 1:
        yield "Not even the solution gets the whole reward, which a result needs to count as solved."
    if proof.solution_downloads:
        yield "The solution downloads packages, which an agent cannot. The task may be harder here than in Harbor."
