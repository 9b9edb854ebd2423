"""Logged trials as a table: the settings that vary become its axes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from agentlab_pipeline.analysis.logs.find import Logs
from agentlab_pipeline.analysis.logs.logged import Logged
from agentlab_pipeline.analysis.table_file.read import MAX_AXES, Columns, Trials
from agentlab_pipeline.analysis.wording import counted, listed
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import pick

COST = "cost_usd"
DEFAULT = "default"
# No setting can have this name, since theirs have no space at the start.
_TASK = " task"


def table_of(logs: Logs, axes: Sequence[str], metric: str | None, cost: str | None) -> Trials:
    if len(logs.tools) > 1:
        raise BadInputError("These are both Harbor's and Inspect's results, whose scores are not alike. Give one kind.")
    trials = _with_task_names(list(logs.trials.values()))
    names = list(Counter(next(iter(trial.scores)) for trial in trials if trial.scores).keys())
    names = list(dict.fromkeys([*names, *(name for trial in trials for name in trial.scores)]))
    if not names:
        raise BadInputError(" ".join(["No trial has a score.", *_about_faults(trials, logs), *logs.notes]))
    metric = pick(metric, names, "a score of these trials") if metric else names[0]
    amounts = {name: [trial.amounts[name] for trial in trials] for name in trials[0].amounts}
    known = [name for name, values in amounts.items() if any(value is not None for value in values)]
    notes = [*logs.notes, *_about_faults(trials, logs)]
    if cost:
        cost = pick(cost, known, "an amount that these trials record")
    elif COST in known:
        cost = COST
    else:
        notes.append(
            "No trial records its cost, so there is no frontier."
            + " Try --cost output_tokens." * ("output_tokens" in known)
        )

    # Each of Inspect's tasks may bring its own solver, which is then no choice.
    always = ["agent", "model"] if "Harbor" in logs.tools else ["model"]
    settings = list(dict.fromkeys(name for trial in trials for name in trial.settings))
    axes = list(dict.fromkeys(pick(axis, settings, "a setting of these trials") for axis in axes)) or _axes(
        trials, settings, always
    )
    if len(axes) > MAX_AXES:
        raise BadInputError(f"{len(axes)} settings vary, and the limit is {MAX_AXES}. Choose some with --axes.")
    notes += [*_about_settings(trials, settings, axes), *_about_tasks(trials)]
    if len(names) > 1:
        notes.append(f"The score is {metric}. --metric chooses among {listed(names)}.")
    labels = pl.DataFrame({axis: _values(trials, axis) for axis in axes} | {_TASK: [trial.task for trial in trials]})
    # An agent that met its limit and left nothing to grade has failed.
    scores = [trial.scores.get(metric, 0.0 if trial.limit and not trial.scores else None) for trial in trials]
    spent = {
        name: [None if score is None else value for score, value in zip(scores, amounts[name], strict=True)]
        for name in known
    }
    numbers = pl.DataFrame(spent | {metric: scores}, schema=dict.fromkeys([*known, metric], pl.Float64))
    lacking = sum(score is None and not trial.fault for score, trial in zip(scores, trials, strict=True))
    notes += [f"Left out, for want of {metric}: {counted(lacking, 'trial')}."] * bool(lacking)
    uncosted = int((numbers[metric].is_not_null() & numbers[cost or metric].is_null()).sum())
    rows_without = {"metric": numbers[metric].null_count(), "cost": uncosted}
    return Trials(Columns(axes, metric, cost, _TASK), labels, numbers, notes, rows_without)


def _values(trials: Sequence[Logged], setting: str) -> list[str]:
    return [trial.settings.get(setting, DEFAULT) for trial in trials]


def _with_task_names(trials: list[Logged]) -> list[Logged]:
    """Datasets that have most of their tasks in common are versions of one, such as with and without skills."""
    datasets: defaultdict[str, set[str]] = defaultdict(set)
    for trial in trials:
        datasets[trial.task].add(trial.dataset)
    shared = {task for task, found in datasets.items() if len(found) > 1}
    are_versions = 2 * len(shared) > len(datasets)
    return [
        replace(
            trial,
            task=f"{trial.dataset}/{trial.task}" if trial.task in shared and not are_versions else trial.task,
            settings=trial.settings | ({"dataset": trial.dataset or DEFAULT} if are_versions else {}),
        )
        for trial in trials
    ]


def _axes(trials: Sequence[Logged], settings: Sequence[str], always: Sequence[str]) -> list[str]:
    """Those, and each setting that tells apart two trials of one task that the earlier axes do not."""
    axes = list(always)
    for setting in settings:
        if setting not in axes and (
            _splits(trials, setting, axes) or (setting == "agent" and _splits(trials, setting, []))
        ):
            axes.append(setting)
    return [setting for setting in settings if setting in axes]


def _splits(trials: Sequence[Logged], setting: str, axes: Sequence[str]) -> bool:
    groups = list(zip((trial.task for trial in trials), *(_values(trials, axis) for axis in axes), strict=True))
    return len(set(zip(groups, _values(trials, setting), strict=True))) > len(set(groups))


def _about_settings(trials: Sequence[Logged], settings: Sequence[str], axes: Sequence[str]) -> Iterator[str]:
    others = [name for name in settings if name not in axes and len(set(_values(trials, name))) > 1]
    if mixed := [name for name in others if _splits(trials, name, axes)]:
        yield f"Trials that differ in {listed(mixed)} are averaged together. Name more in --axes."
    if tied := [name for name in others if name not in (*mixed, "agent_version")]:
        yield f"These settings change only with the axes or the tasks, whose effects include theirs: {listed(tied)}."


def _about_tasks(trials: Sequence[Logged]) -> Iterator[str]:
    contents: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for trial in trials:
        contents[trial.dataset, trial.task].add(trial.content)
    if changed := sorted(task for (_, task), found in contents.items() if len(found) > 1):
        yield f"These tasks were not the same in all trials, and are paired by name all the same: {listed(changed)}."


def _about_faults(trials: Sequence[Logged], logs: Logs) -> Iterator[str]:
    def tally(kinds: Counter[str]) -> str:
        return f"{counted(kinds.total(), 'trial')} ({listed([f'{kind}: {n:,}' for kind, n in kinds.most_common()])})"

    if faults := Counter(trial.fault for trial in trials if trial.fault):
        differs = " Harbor's own mean counts each as 0." * ("Harbor" in logs.tools)
        yield f"In no mean, as no fault of the agent's: {tally(faults)}.{differs}"
    if limits := Counter(trial.limit for trial in trials if trial.limit):
        yield f"Counted, as the agent's own doing: {tally(limits)}."
