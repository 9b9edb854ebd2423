"""Tries a Harbor task before any trial, with its solution and with nothing, and records what its tests download."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from cachetools import TTLCache

from agentlab_pipeline.core.blobs import canonical_json, digest_of
from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.core.record import Record
from agentlab_pipeline.core.score import Outcome
from agentlab_pipeline.environments.digest import folder_digest
from agentlab_pipeline.images.account import account_in
from agentlab_pipeline.images.folder import alone
from agentlab_pipeline.images.image import Image
from agentlab_pipeline.scoring.checkers.harbor.protection import Protection
from agentlab_pipeline.scoring.checkers.harbor.run import TestRun, run_tests
from agentlab_pipeline.scoring.criteria import first_few
from agentlab_pipeline.tasks.harbor import SOLUTION, TESTS
from agentlab_pipeline.tasks.material import read_starter
from agentlab_pipeline.tasks.task import Task
from agentlab_pipeline.toolchain.cache import cache_folder
from agentlab_pipeline.workspace.container.layer import open_layer
from agentlab_pipeline.workspace.container.provisions import harbor_of
from agentlab_pipeline.workspace.container.scripts import SolutionRun, has_solution, run_solution
from agentlab_pipeline.workspace.container.starting import guidance_in, lay_in
from agentlab_pipeline.workspace.downloads import DownloadLog, Recording
from agentlab_pipeline.workspace.install.network import HOSTS_VARIABLE
from agentlab_pipeline.workspace.scratch import scratch_folder

# Raise it whenever the same layer and tests could get another reward.
ENGINE = "harbor-1"
_GIB = 2**30

log = logging.getLogger(__name__)


class Proof(Record):
    # None without a solution.
    reference: float | None
    untouched: float
    # The kinds of protected file that the solution changes.
    left_open: tuple[str, ...] = ()
    solution_downloads: int = 0


class Trying(NamedTuple):
    proof: Proof
    # Why the task cannot be used, if it cannot, and the output that shows it.
    problem: str | None = None
    output: str = ""


# So that each of a task's trials does not try it again. They expire, since a registry may only have been down.
_failures: TTLCache[Path, Trying] = TTLCache(5000, ttl=600)
_failures_lock = threading.Lock()


def tests_digest(task: Task) -> str:
    """Of all that decides a layer's reward."""
    harbor = harbor_of(task)
    settings = harbor.model_dump(mode="json", exclude={"agent_timeout_s", "mcp_servers", "unknown_keys"})
    folders = [(task.folder / script).parent for script in (TESTS, SOLUTION)]
    return digest_of(canonical_json([ENGINE, settings, *(one.is_dir() and folder_digest(one) for one in folders)]))


def refuse_what_is_lacking(task: Task, image: Image | None = None) -> None:
    harbor = harbor_of(task)
    needs = list(harbor.needs)
    if (asked := harbor.container.memory_bytes) > psutil.virtual_memory().total:
        needs.append(f"{asked / _GIB:,.0f} GiB of memory")
    # One user owns all the files, so those that only the tests may read would be the agent's too.
    if image and account_in(image, harbor.container.user).uid not in (0, account_in(image, harbor.tests_user).uid):
        needs.append("an agent with fewer rights than its tests")
    if needs:
        raise BadInputError(f"The Harbor task {task.name} needs what Agent Lab lacks: {', '.join(needs)}.")


def proven(task: Task, image: Image) -> tuple[Proof, Recording]:
    """Each machine tries a task once, unless that fails. Raises if it cannot tell good work from none."""
    with _entry(task, image) as (file, recording):
        if recording.is_whole:
            with suppress(OSError, ValueError):
                return Proof.model_validate_json(file.read_bytes()), recording
        with _failures_lock:
            tried = _failures.get(file)
        if tried is None:
            log.warning("Trying the tests of %s.", task.name)
            tried = _try_and_keep(task, image, file, recording)
    if tried.problem:
        raise SetupError(f"The Harbor task {task.name} cannot be used. {tried.problem} See: {task.check_command}")
    return tried.proof, recording


def try_again(task: Task, image: Image) -> tuple[Trying, Recording]:
    with _entry(task, image) as (file, recording):
        return _try_and_keep(task, image, file, recording), recording


@contextmanager
def starting_layer(task: Task, image: Image) -> Iterator[Path]:
    with scratch_folder() as layer:
        lay_in(task, image, layer, guidance_in(task, image) | read_starter(task).files)
        yield layer


@contextmanager
def _entry(task: Task, image: Image) -> Iterator[tuple[Path, Recording]]:
    refuse_what_is_lacking(task, image)
    folder = cache_folder() / "harbor-tasks" / digest_of(f"{image.digest} {tests_digest(task)}".encode())[:32]
    folder.mkdir(parents=True, exist_ok=True)
    with alone(f"harbor-{folder.name}"):
        yield folder / "proof.json", Recording(folder)


def _try_and_keep(task: Task, image: Image, file: Path, recording: Recording) -> Trying:
    file.unlink(missing_ok=True)
    tried = _try(task, image, recording)
    if tried.problem:
        with _failures_lock:
            _failures[file] = tried
    else:
        file.write_text(tried.proof.model_dump_json())
    return tried


def _try(task: Task, image: Image, recording: Recording) -> Trying:
    with starting_layer(task, image) as layer:
        idle = run_tests(task, image, layer, recording, records=True)
    proof = Proof(reference=None, untouched=idle.rewards.reward or 0)
    if not has_solution(task):
        if lost := _lost_downloads(idle.downloads) or idle.rewards.problem:
            return Trying(proof, f"It has no solution, so its tests must run on the image alone. {lost}", idle.output)
        return Trying(proof, "Doing nothing gets the whole reward." if proof.untouched == 1 else None, idle.output)

    with starting_layer(task, image) as layer:
        solution = run_solution(task, image, layer)
        with open_layer(layer) as opened:
            protection, entries = Protection(task, image), opened.entries()
            left_open = protection.kinds_changed(entries)
            opened.undo(protection.to_undo(entries, left_open))
        run = run_tests(task, image, layer, recording, records=True)
    proof = Proof(
        reference=run.rewards.reward or 0,
        untouched=proof.untouched,
        left_open=tuple(sorted(left_open)),
        solution_downloads=solution.downloaded,
    )
    return Trying(proof, _problem(proof, run, solution), run.output if solution.ran.ok else solution.ran.output)


def _problem(proof: Proof, run: TestRun, solution: SolutionRun) -> str | None:
    assert proof.reference is not None
    causes = [_lost_downloads(solution.downloads) or _lost_downloads(run.downloads)]
    if solution.left_a_process:
        causes.append("It leaves a process running, and the tests run after a restart.")
    # With either cause, a partial reward is our shortfall and not the task's.
    if proof.reference > proof.untouched and (proof.reference == 1 or not any(causes)):
        return None
    if proof.reference == 1 or (proof.reference and not any(causes)):
        return f"Doing nothing gets {proof.untouched:g}, and its solution {proof.reference:g}."
    failing = [name for name, check in run.tests.items() if check.outcome is Outcome.FAIL]
    causes += ["" if solution.ran.ok else f"{SOLUTION} failed.", run.rewards.problem]
    causes += [f"It fails {first_few(failing, 3)}." if failing else ""]
    got = "no reward that can be used" if run.rewards.reward is None else f"{proof.reference:g}"
    return f"Its solution gets {got}. {next(filter(None, causes), '')}".strip()


def _lost_downloads(downloads: DownloadLog) -> str:
    if downloads.refused:
        return f"It asked for {first_few(downloads.refused, 3)}, which is not a registry or in {HOSTS_VARIABLE}."
    return f"A download failed: {downloads.failed[0]}." if downloads.failed else ""
