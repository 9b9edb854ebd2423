"""Has the real Inspect AI and Harbor's own models write results, with the means that they give for them.

    PEERS_PYTHON write_results.py FOLDER

`results/` holds what inspect_ai 0.3.298 and harbor 0.26.0 wrote.
"""

import json
import os
import random
import sys
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

os.environ["HARBOR_TELEMETRY"] = "0"

import inspect_ai
from harbor.metrics.mean import Mean
from harbor.models.agent.context import AgentContext
from harbor.models.job.result import JobResult, JobStats
from harbor.models.task.id import LocalTaskId
from harbor.models.trial.config import AgentConfig, TaskConfig, TrialConfig
from harbor.models.trial.result import AgentInfo, ExceptionInfo, ModelInfo, TimingInfo, TrialResult
from harbor.models.verifier.result import VerifierResult
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelCost, ModelOutput, ModelUsage, get_model, set_model_info
from inspect_ai.model import ModelInfo as InspectModel
from inspect_ai.scorer import match
from inspect_ai.solver import generate, solver

NOW = datetime(2026, 1, 5, tzinfo=UTC)
CHANCE = random.Random(1)


@solver
def troubled():
    async def solve(state, _):
        if state.sample_id == 1 and state.epoch == 2:
            raise ConnectionError("the provider is down")
        return state

    return solve


def answering(skill):
    def answer(*_):
        output = ModelOutput.from_content("mockllm", "yes" if CHANCE.random() < skill else "no")
        output.usage = ModelUsage(input_tokens=1000, input_tokens_cache_read=500, output_tokens=100, total_tokens=1600)
        return output

    return answer


def inspect_means():
    means = {}
    price = ModelCost(input=1, output=10, input_cache_read=0.1, input_cache_write=1)
    set_model_info("mockllm/priced", InspectModel(cost=price))
    for name, effort, skill, form in [
        ("priced", "low", 0.3, "eval"),
        ("priced", "high", 0.9, "eval"),
        ("other", "low", 0.5, "json"),
    ]:
        samples = [Sample(input=f"Question {number}", target="yes") for number in range(4)]
        task = inspect_ai.Task(samples, solver=[troubled(), generate()], scorer=match(), name="quiz", epochs=2)
        model = get_model(f"mockllm/{name}", custom_outputs=answering(skill))
        options = {"reasoning_effort": effort, "fail_on_error": False, "display": "none", "max_samples": 1}
        (log,) = inspect_ai.eval(task, model, log_dir="inspect", log_format=form, **options)
        # A traceback names this machine's folders.
        log = inspect_ai.log.read_eval_log(log.location)
        for sample in log.samples:
            sample.events, sample.error = (
                [],
                sample.error and sample.error.model_copy(update={"traceback": "", "traceback_ansi": ""}),
            )
        inspect_ai.log.write_eval_log(log)
        means[f"mockllm/{name} {effort}"] = log.results.scores[0].metrics["accuracy"].value
    return means


def harbor_trial(agent, effort, task, number, exception=None, graded=True):
    trial_name = f"{task}__{agent}{effort}{number}"
    config = AgentConfig(name=agent, model_name="acme/model-1", kwargs={"reasoning_effort": effort})
    return TrialResult(
        task_name=task,
        trial_name=trial_name,
        trial_uri=f"file:///jobs/{trial_name}",
        task_id=LocalTaskId(path=Path(task)),
        source="chores",
        task_checksum=task,
        config=TrialConfig(task=TaskConfig(path=Path(task)), trial_name=trial_name, agent=config),
        agent_info=AgentInfo(
            name=agent, version=f"{len(agent)}.0", model_info=ModelInfo(name="model-1", provider="acme")
        ),
        agent_result=AgentContext(n_input_tokens=900, n_output_tokens=100, cost_usd=0.5 if agent == "codex" else None),
        verifier_result=VerifierResult(rewards={"reward": float(CHANCE.random() < 0.6)}) if graded else None,
        exception_info=exception
        and ExceptionInfo(exception_type=exception, exception_message="", exception_traceback="", occurred_at=NOW),
        agent_execution=TimingInfo(started_at=NOW, finished_at=NOW + timedelta(seconds=90)),
        finished_at=NOW,
    )


def harbor_means():
    jobs, means = defaultdict(list), {}
    for agent, effort in [("codex", "low"), ("codex", "high"), ("terminus-2", "low")]:
        trials = [harbor_trial(agent, effort, task, 1) for task in ("sweep", "dust")]
        trials.append(harbor_trial(agent, effort, "mop", 1, "AgentTimeoutError", graded=effort == "high"))
        means[f"{agent} {effort}"] = Mean().compute(
            [one.verifier_result.rewards if one.reward_valid else None for one in trials]
        )["mean"]
        jobs[agent] += trials
    jobs["outage"] = [
        harbor_trial("codex", "low", "dust", 2, "ApiOverloadedError"),
        harbor_trial("codex", "low", "mop", 2, "EnvironmentStartTimeoutError", graded=False),
    ]
    for name, trials in jobs.items():
        for trial in trials:
            Path("harbor", name, trial.trial_name).mkdir(parents=True)
            Path("harbor", name, trial.trial_name, "result.json").write_text(trial.model_dump_json() + "\n")
        job = JobResult(
            id=trials[0].id, started_at=NOW, n_total_trials=len(trials), stats=JobStats.from_trial_results(trials)
        )
        Path("harbor", name, "result.json").write_text(job.model_dump_json(exclude={"trial_results"}) + "\n")
    return means


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    os.chdir(sys.argv[1])
    Path("means.json").write_text(json.dumps({"inspect": inspect_means(), "harbor": harbor_means()}, indent=1) + "\n")
