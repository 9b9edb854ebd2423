"""What is kept from a task's agent, in sentences for its author."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from agentlab_pipeline.environments.leaks.leak import Leak
from agentlab_pipeline.environments.visible import SECRET_FILE
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.tasks.material import read_starter
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.workspace.covers.mounts import Cover, covers_of
from agentlab_pipeline.workspace.task_sandbox import checks_need_copies

_some = partial(first_few, most=8)


def leak_warnings(task: Task) -> list[str]:
    covers = covers_of(task)
    starter = read_starter(task)
    secrets = sorted(starter.withheld)
    secrets += [f"{cover.label} in the environment" for cover in covers.covers if cover.leak.what == SECRET_FILE]
    copies = [_described(cover) for cover in covers.covers if cover.leak.what != SECRET_FILE]
    copies += _in_the_layer(covers.in_the_layer)
    warnings = []
    if secrets:
        warnings.append(
            f"These secret files are withheld from the agent: {_some(secrets)}."
            " If the tests need one that git does not ignore, name it in `include_secrets`."
        )
    if ignored := [path for path in starter.ignored if path not in starter.withheld]:
        warnings.append(f"Git ignores these files, so they are not in the starter: {_some(ignored)}.")
    if starter.outward:
        warnings.append(f"These links lead out of the starter, so they are not in it: {_some(starter.outward)}.")
    if copies:
        warnings.append(
            f"These would show the agent the answer, so they are hidden: {_some(copies)}."
            " If one has nothing to do with this project, name it in `show_copies`."
        )
    if checks_need_copies(task, covers):
        warnings.append(
            "Some tests fail without what is hidden. Scoring gets it, but the agent may be unable to run the tests, and"
            " a result could pass by calling it. Install a release that is older than the starter in its place:"
            " see docs/environments.md."
        )
    return warnings


def _in_the_layer(leaks: Iterable[Leak]) -> list[str]:
    """Many files of one copy are named as one."""
    groups = defaultdict(list)
    for leak in leaks:
        groups[leak.what, *leak.path.split("/")[: min(3, leak.path.count("/"))]].append(f"/{leak.path}")
    return [
        f"{paths[0] if len(paths) == 1 else f'{len(paths)} paths in {posixpath.commonpath(paths)}'} ({what})"
        for (what, *_), paths in groups.items()
    ]


def _described(cover: Cover) -> str:
    instead = {"empty": "", "metadata": "", "undone": ", which is undone"}.get(cover.leak.stand_in)
    return f"{cover.label} ({cover.leak.what}{'; the starter stands in' if instead is None else instead})"
