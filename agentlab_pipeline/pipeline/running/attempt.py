"""Runs one admitted attempt, and stores it whatever happens."""

import logging
from collections.abc import Iterable
from contextlib import ExitStack
from importlib.metadata import version

from agentlab_pipeline.agents.agent import AgentClock, Assignment
from agentlab_pipeline.agents.registry import agent_of
from agentlab_pipeline.agents.small_window import refuse_small_window
from agentlab_pipeline.core.blobs import Blobs, digest_of, get_tree
from agentlab_pipeline.core.cell import Brief
from agentlab_pipeline.core.transcript import Notice
from agentlab_pipeline.core.usage import Usage
from agentlab_pipeline.environments.npm import names_npm
from agentlab_pipeline.pipeline.running.causes import outside_cause
from agentlab_pipeline.pipeline.running.disk import refuse_after_full_disk
from agentlab_pipeline.pipeline.running.request import Funding
from agentlab_pipeline.pipeline.running.result import result_of
from agentlab_pipeline.pipeline.running.workspace_stage import Baseline, prepare_workspace, starting_files_of
from agentlab_pipeline.store.faults import describe
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.meter import LedgerMeter
from agentlab_pipeline.store.records import Attempt, now
from agentlab_pipeline.tasks.task import load_task
from agentlab_pipeline.workspace.checkout import Checkout
from agentlab_pipeline.workspace.container.provisions import image_of
from agentlab_pipeline.workspace.container.starting import lay_in
from agentlab_pipeline.workspace.kits.prepare import kit_mounts_and_env
from agentlab_pipeline.workspace.prompt import first_message
from agentlab_pipeline.workspace.reuse import checked_out, discard, owned_by
from agentlab_pipeline.workspace.sandbox.sandbox import provisioned
from agentlab_pipeline.workspace.scratch import scratch_folder

log = logging.getLogger(__name__)
_VERSION = version("agentlab")


def run_attempt(lab: Lab, funding: Funding, meter: LedgerMeter) -> None:
    """If the agent has no result, the attempt is stored with its error, which is then raised."""
    cell, trial = funding.cell, funding.reservation.trial
    attempt = Attempt(
        cell=cell,
        epoch=trial.epoch,
        repeat=trial.repeat,
        number=meter.attempt_number,
        account=funding.reservation.account,
        agentlab_version=_VERSION,
        started_at=now(),
        wall_s=0,
        baseline=cell.brief.files,
    )
    task = load_task(cell.task_source)
    # After a restore an attempt's number can recur, and an agent's checkout must be new.
    discard(owner := lab.trials.folder(trial, attempt.number))
    with owned_by(owner), ExitStack() as checkouts:
        # It stands in until the starting files are written, so that a failure to do so is stored too.
        checkout, baseline = checkouts.enter_context(checked_out({})), Baseline(cell.brief.files, {}, {})
        assignment = Assignment(
            cell=cell,
            task=task,
            workspace=checkout.folder,
            first_message=first_message(cell.brief, lab.blobs),
            seed=int(digest_of(f"{cell.id} {trial.epoch} {trial.repeat}".encode())[:15], 16),
            meter=meter,
            stop=lab.stop,
        )
        try:
            checkout = checkouts.enter_context(checked_out(starting_files_of(lab.blobs, cell, task)))
            assignment.workspace = workspace = checkout.folder
            baseline = Baseline(cell.brief.files, get_tree(lab.blobs, cell.brief.files), {})
            baseline = prepare_workspace(lab.blobs, cell, task, checkout, lab.stop)
            if task.whole_container:
                assignment.layer = checkouts.enter_context(scratch_folder())
                lay_in(task, image_of(task), assignment.layer, baseline.files)
            assignment.mounts, assignment.env = kit_mounts_and_env(assignment.task, cell.brief, workspace)
            assignment.npm = _cell_needs_npm(cell.brief, lab.blobs)
            assignment.clock = AgentClock()
            # An agent that opens a plain `Sandbox` does not say whether it needs npm, so it gets it.
            with provisioned(workspace, lambda: assignment.provisions()._replace(npm=True)):
                ending = (agent := agent_of(cell.brief)).run(assignment)
            if not cell.synthetic:
                refuse_small_window(assignment, ending, relies_on_window=hasattr(agent, "wires"))
            refuse_after_full_disk(workspace)
        except Exception as error:
            log.debug("Attempt %s at %s failed", attempt.number, trial, exc_info=True)
            problem = outside_cause(lab.home, cell.task_source, error) or describe(error)
            _store(lab, attempt.model_copy(update={"error": problem}), checkout, baseline, assignment, meter)
            raise
        _store(lab, attempt.model_copy(update={"ending": ending}), checkout, baseline, assignment, meter)


def _store(
    lab: Lab, attempt: Attempt, checkout: Checkout, baseline: Baseline, assignment: Assignment, meter: LedgerMeter
) -> None:
    # First, so that a call which settles meanwhile is not missed.
    unsettled_usd = meter.unsettled_usd
    bills = meter.bills
    first_reply = next((bill for bill in bills if bill.usage.input_tokens), None)
    notices = [event for event in assignment.transcript if isinstance(event, Notice)]
    measured = {
        "wall_s": round(assignment.clock.elapsed_s, 3),
        "usage": sum((bill.usage for bill in bills), Usage()),
        "cost_usd": meter.spent_usd,
        "unsettled_usd": unsettled_usd,
        "cold_cost_usd": round(meter.spent_usd + (first_reply.cache_saving_usd if first_reply else 0), 9),
        "served_models": _distinct(bill.served_model for bill in bills),
        "upstreams": _distinct(bill.upstream for bill in bills),
        "warnings": _distinct(notice.text for notice in notices if notice.kind == "warning"),
    }
    record, folder = attempt.model_copy(update=measured), lab.trials.folder(attempt.trial, attempt.number)
    with result_of(lab.blobs, assignment, checkout, baseline) as result:
        record = record.model_copy(update={**dict(result.snapshot), "baseline": result.baseline.digest})
        folder.write(record, assignment.transcript, result.files, result.diff, result.baseline.files, result.layer)


def _cell_needs_npm(brief: Brief, blobs: Blobs) -> bool:
    """An axis can bring npm to a task that has no use for it. MCP servers are often started by npx."""
    return bool(brief.mcp_servers) or names_npm(get_tree(blobs, brief.files), brief.prompt)


def _distinct(texts: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, texts)))
