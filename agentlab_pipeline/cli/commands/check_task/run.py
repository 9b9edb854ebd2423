"""Checks one task, or a suite's side by side, and prints what was found."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from agentlab_pipeline.cli.commands.check_task.images import TaskImages
from agentlab_pipeline.cli.options import cores
from agentlab_pipeline.cli.output import print_json, say, warn
from agentlab_pipeline.cli.stopping import on_signals
from agentlab_pipeline.core.errors import AgentLabError, StoppedError
from agentlab_pipeline.core.stopping import Stop, stopped_by
from agentlab_pipeline.pipeline.checking.check_task import check_task
from agentlab_pipeline.scoring.checkers.checker import TaskCheck
from agentlab_pipeline.tasks.expected import EXPECTED_FILE
from agentlab_pipeline.tasks.install import LINK
from agentlab_pipeline.tasks.suite import find_tasks
from agentlab_pipeline.tasks.task import Task, load_task
from agentlab_pipeline.workspace.install.build import ensure_environment


def check_tasks(source: str, repeats: int, jobs: int | None, as_json: bool, *, rebuild: bool) -> bool:
    """Returns whether all are well."""
    prepare = TaskImages(rebuild).prepare
    if (sources := find_tasks(source, Path()).sources) != [source]:
        return _check_suite(sources, repeats, jobs or cores(), as_json, prepare)
    task, check = _checked(source, repeats, prepare)
    if as_json:
        print_json(_document(task, check))
    else:
        _print(task, check)
    return check.ok


def _checked(source: str, repeats: int, prepare: Callable[[Task], None]) -> tuple[Task, TaskCheck]:
    link = (task := load_task(source)).folder / LINK
    before = link.readlink() if task.install and link.is_symlink() else None
    prepare(task)
    ensure_environment(task)
    if before and link.readlink() != before:
        warn(f"The task {task.name} has another environment, so it has new cells, with no trials yet.")
    # A build may find the task's command, so the task is read again.
    task = load_task(source)
    return task, check_task(task, repeats)


def _check_suite(sources: list[str], repeats: int, jobs: int, as_json: bool, prepare: Callable[[Task], None]) -> bool:
    stop, documents = Stop(), []

    def check_one(source: str) -> dict[str, Any]:
        stop.raise_if_set()
        try:
            with stopped_by(stop):
                return _document(*_checked(source, repeats, prepare)) | {"folder": source, "error": None}
        except StoppedError:
            raise
        except AgentLabError as error:
            return {"task": Path(source).name, "ok": False, "folder": source, "error": str(error)}

    with on_signals(lambda _: stop.set()), ThreadPoolExecutor(jobs, "check") as pool:
        for document in pool.map(check_one, sources):
            documents.append(document)
            if not as_json:
                _print_line(document)
    failing = sum(not document["ok"] for document in documents)
    if as_json:
        print_json({"ok": not failing, "tasks": documents})
    else:
        advice = " Check one by itself to see its tests' output." * bool(failing)
        say(f"{len(documents) - failing:,} of {len(documents):,} tasks pass.{advice}")
    return not failing


def _document(task: Task, check: TaskCheck) -> dict[str, Any]:
    return {
        "task": task.name,
        "ok": check.ok,
        "criteria": {name: one.model_dump(include={"outcome", "evidence"}) for name, one in check.criteria.items()},
        "must_fix": check.expected and check.expected.must_fix,
        "must_keep": check.expected and check.expected.must_keep,
        "warnings": check.warnings,
        "output": check.output,
    }


def _print_line(document: dict[str, Any]) -> None:
    if document["ok"]:
        notes = f"  (warnings: {len(document['warnings'])})" * bool(document["warnings"])
        say(f"pass  {document['task']}{notes}", "green")
    else:
        failed = (
            f"{name}: {one['evidence']}"
            for name, one in document.get("criteria", {}).items()
            if one["outcome"] == "fail"
        )
        say(f"fail  {document['task']}  {document['error'] or ' '.join(failed)}", "red")


def _print(task: Task, check: TaskCheck) -> None:
    if check.output:
        say(f"With the reference, the output ends:\n{check.output}\n")
    for name, one in check.criteria.items():
        say(f"{one.outcome:<8} {name:<20} {one.evidence}", "green" if one.outcome == "pass" else "red")
    for warning in check.warnings:
        warn(warning)
    if check.expected:
        counts = f"{len(check.expected.must_fix)} to fix and {len(check.expected.must_keep)} to keep passing"
        say(f"{task.folder / EXPECTED_FILE} {'now' if check.recorded else 'already'} lists the tests: {counts}.")
