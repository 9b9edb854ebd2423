"""The sensors and the schedule, which keep a sweep going and its tables current. All run by default."""

import os
import time
from functools import partial

import dagster as dg

from agentlab_pipeline.defs.assets.warehouse import is_behind
from agentlab_pipeline.defs.automation import jobs
from agentlab_pipeline.defs.instance.partitions import add_missing_partitions, cell_id_of
from agentlab_pipeline.defs.resources import LabResource
from agentlab_pipeline.defs.runs.launches import was_cancelled
from agentlab_pipeline.defs.runs.recovery import UNFINISHED, after_failure, end_dead_runs
from agentlab_pipeline.defs.runs.searches import next_search_requests
from agentlab_pipeline.defs.runs.tags import SENSOR_TAG, tags_for
from agentlab_pipeline.pipeline.planning.grid_folder import folder_stamp, grid_folder
from agentlab_pipeline.pipeline.refresh import is_outdated
from agentlab_pipeline.pipeline.running.top_up import next_requests
from agentlab_pipeline.store.ledger.launches import SensorReason

# So that a sensor asks for little more than the allowance turns out to have room for.
_MOST_SENSOR_RUNS = 32
_AFTER_FAILURE_S = 15
_FAILURES_PER_TICK = 200

_running_sensor = partial(dg.sensor, default_status=dg.DefaultSensorStatus.RUNNING, minimum_interval_seconds=10)


@_running_sensor(job=jobs.register_grids)
def watch_grid_files(context: dg.SensorEvaluationContext, lab_resource: LabResource) -> dg.RunRequest | dg.SkipReason:
    """Registers the files in grid_definitions/ whenever one changes."""
    instance = context.instance
    # A temporary instance, as plain `dagster dev` makes, lacks the cells that `agentlab add` registered.
    add_missing_partitions(instance, lab_resource.get_lab())
    stamp = folder_stamp()
    last = _last_run(instance, jobs.register_grids.name)
    # A broken grid fails its run too, but only after the asset is materialized.
    crashed = last and last.dagster_run.is_failure and not _materialized(instance, last)
    if stamp == context.cursor and not crashed:
        return dg.SkipReason(f"Nothing new in {grid_folder()}.")
    if last and not (last.dagster_run.is_finished and (not crashed or _failed_long_ago(last))):
        return dg.SkipReason("The last registration is under way, or crashed a moment ago.")
    context.update_cursor(stamp)
    return dg.RunRequest()


@_running_sensor(job=jobs.refresh_findings)
def refresh_when_trials_land(
    context: dg.SensorEvaluationContext, lab_resource: LabResource
) -> dg.RunRequest | dg.SkipReason:
    """Refreshes whenever the ledger is ahead of the warehouse, or of what the assets show of it."""
    lab, instance = lab_resource.get_lab(), context.instance
    if not (is_outdated(lab) or is_behind(instance, lab)):
        return dg.SkipReason("The warehouse is up to date.")
    last = _last_run(instance, jobs.refresh_findings.name)
    if last and not last.dagster_run.is_finished:
        return dg.SkipReason("A refresh is under way. What it misses goes into the next.")
    if last and last.dagster_run.is_failure and not _failed_long_ago(last):
        return dg.SkipReason("The last refresh failed a moment ago.")
    return dg.RunRequest()


def _last_run(instance: dg.DagsterInstance, job: str) -> dg.RunRecord | None:
    return next(iter(instance.get_run_records(dg.RunsFilter(job_name=job), limit=1)), None)


def _materialized(instance: dg.DagsterInstance, run: dg.RunRecord) -> bool:
    return instance.get_run_stats(run.dagster_run.run_id).materializations > 0


def _failed_long_ago(failed: dg.RunRecord) -> bool:
    return time.time() - (failed.end_time or 0) > _AFTER_FAILURE_S


@_running_sensor(minimum_interval_seconds=20)
def recover_dead_runs(context: dg.SensorEvaluationContext, lab_resource: LabResource) -> dg.SkipReason:
    """Ends the runs whose process is dead, which frees their slots, their reservations and their cells."""
    lab, instance = lab_resource.get_lab(), context.instance
    ended = end_dead_runs(instance, lab)
    since = dg.RunStatusChangeRecordsFilter(dg.DagsterEventType.RUN_FAILURE, after_storage_id=int(context.cursor or 0))
    for failure in instance.fetch_run_status_changes(since, limit=_FAILURES_PER_TICK, ascending=True).records:
        if run := instance.get_run_by_id(failure.run_id):
            after_failure(instance, lab, run)
        context.update_cursor(str(failure.storage_id))
    return dg.SkipReason(f"Dead runs ended: {ended}.")


def _retrying_sensor(name: str, reason: SensorReason, every_s: int, description: str) -> dg.SensorDefinition:
    @_running_sensor(name=name, description=description, job=jobs.run_cell, minimum_interval_seconds=every_s)
    def retry(context: dg.SensorEvaluationContext, lab_resource: LabResource) -> list[dg.RunRequest] | dg.SkipReason:
        lab, instance = lab_resource.get_lab(), context.instance
        if not lab.ledger.launches.due(reason):
            return dg.SkipReason("No cell is due.")
        keys = add_missing_partitions(instance, lab)
        unfinished = instance.run_storage.get_run_partition_data(dg.RunsFilter(statuses=UNFINISHED))
        requests = next_requests(
            lab,
            reason,
            most=_MOST_SENSOR_RUNS
            - instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED, tags={SENSOR_TAG: name})),
            busy={cell_id_of(run.partition) for run in unfinished},
            was_cancelled=lambda launch: was_cancelled(instance, lab, keys.get(launch.cell_id, ""), launch),
        )
        runs = [dg.RunRequest(partition_key=keys[request.cell_id], tags=tags_for(request)) for request in requests]
        return runs or dg.SkipReason("The cells that are due are running, complete, or wait for an allowance.")

    return retry


top_up_cells = _retrying_sensor(
    "top_up_cells", "top_up", 20, "Runs launched cells that are short of repeats, within their grid's allowance."
)
rerun_stale_cells = _retrying_sensor(
    "rerun_stale_cells", "rerun", 30, "Runs the epochs that the schedule opened, within the schedule's allowance."
)


@_running_sensor(job=jobs.run_cell, minimum_interval_seconds=5)
def continue_searches(
    context: dg.SensorEvaluationContext, lab_resource: LabResource
) -> list[dg.RunRequest] | dg.SkipReason:
    """Runs the trials that a launched search chooses, as workers come free, within its grid's allowance."""
    lab, instance = lab_resource.get_lab(), context.instance
    requests, said = next_search_requests(instance, lab)
    if not requests:
        return dg.SkipReason(" ".join(said) or "No search is under way.")
    keys = add_missing_partitions(instance, lab)
    return [dg.RunRequest(partition_key=keys[request.cell_id], tags=tags_for(request)) for request in requests]


watch_models = dg.ScheduleDefinition(
    name="watch_models",
    job=jobs.check_models,
    cron_schedule=os.environ.get("AGENTLAB_MODEL_CHECK_CRON") or "17 * * * *",
    execution_timezone="UTC",
    default_status=dg.DefaultScheduleStatus.RUNNING,
    description="Opens a new epoch for the cells whose model changed or whose results are past max_age.",
)

SENSORS = [
    watch_grid_files,
    refresh_when_trials_land,
    recover_dead_runs,
    top_up_cells,
    rerun_stale_cells,
    continue_searches,
]
