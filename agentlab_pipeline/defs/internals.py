"""Every use of Dagster's private modules, each with its reason. Check these first when Dagster is upgraded.

The servers' imports are within their functions, so that a run does not pay for them.
"""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import dagster as dg
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus, PartitionBackfill
from dagster._core.instance.ref import InstanceRef
from dagster._core.remote_representation.external_data import partition_set_snap_name_for_job_name

# The base of our event log. Dagster documents the class, but does not export it.
from dagster._core.storage.event_log import SqliteEventLogStorage as SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS as SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._core.utils import make_new_backfill_id

# Dagster asks each second whether the code has changed. Ours changes only with a restart.
_WATCH_S = 5


def instance_with_event_log(folder: Path, event_log: type[SqliteEventLogStorage]) -> dg.DagsterInstance:
    """In place of the default SQLite log. Naming ours in dagster.yaml would give it to the web server too."""
    events = InstanceRef.from_dir(str(folder)).event_storage_data
    if events is None or events.class_name != SqliteEventLogStorage.__name__:
        return dg.DagsterInstance.from_config(str(folder))
    ours = {"module": event_log.__module__, "class": event_log.__name__, "config": events.config_dict}
    return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(folder), overrides={"event_log_storage": ours}))


def show_as_failed(instance: dg.DagsterInstance, run: dg.DagsterRun, asset: str, partition: str) -> None:
    """Dagster shows a partition as failed if a failed run planned it after it was last materialized.

    A cell's other repeats may have materialized it since this run was planned, and no public call plans it again.
    """
    planned = AssetMaterializationPlannedData(dg.AssetKey(asset), partition=partition)
    event = dg.DagsterEvent.build_asset_materialization_planned_event(run.job_name, asset, planned)
    instance.report_dagster_event(event._replace(message=f"{asset} lacks a repeat of this cell."), run.run_id)


def start_backfill(
    instance: dg.DagsterInstance, beside: dg.DagsterRun, job: str, keys: list[str], tags: dict[str, str]
) -> str:
    """Of a job in the code location of `beside`. The only public way is GraphQL, and a run has no token for that."""
    assert beside.remote_job_origin
    repository = beside.remote_job_origin.repository_origin
    backfill = PartitionBackfill(
        backfill_id=make_new_backfill_id(),
        status=BulkActionStatus.REQUESTED,
        from_failure=False,
        tags=tags,
        backfill_timestamp=time.time(),
        partition_set_origin=repository.get_partition_set_origin(partition_set_snap_name_for_job_name(job)),
        partition_names=keys,
    )
    instance.add_backfill(backfill)
    return backfill.backfill_id


def cancel_backfills(instance: dg.DagsterInstance, *, before: float) -> None:
    """The only public way is GraphQL, and this must happen before the servers start."""
    for backfill in instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED])):
        if backfill.backfill_timestamp < before:
            instance.update_backfill(backfill.with_status(BulkActionStatus.CANCELING))  # type: ignore[no-untyped-call]


def serve_code(instance: dg.DagsterInstance, arguments: list[str], preloaded: list[str]) -> None:
    """`dagster api grpc`, with three changes that it has no option for."""
    from dagster._cli import api, utils
    from dagster._grpc import server

    # It would copy `.env` into the environment, where a key hides the one that corrects it.
    utils.get_env_var_dict = lambda base_dir: {}  # type: ignore[attr-defined]
    # Each tick would open the instance anew, at 0.09 CPU s, which nearly doubles what an idle `ui` takes.
    dg.SensorEvaluationContext.instance = property(lambda _: instance)  # type: ignore[assignment, method-assign]
    # Each run would be a new interpreter, which imports Dagster and the definitions again, at 4 CPU s.
    forks = multiprocessing.get_context("forkserver")
    forks.set_forkserver_preload(preloaded)
    server.multiprocessing = SimpleNamespace(get_context=lambda _: forks)  # type: ignore[attr-defined, assignment]
    api.grpc_command(arguments)


def run_daemon(instance: dg.DagsterInstance, code_socket: str) -> None:
    """`dagster-daemon run` would copy `.env` into the environment, and use the slow event log."""
    from dagster._daemon.controller import daemon_controller_from_instance
    from dagster._utils.interrupts import capture_interrupts

    target = _code_server_at(code_socket)
    with capture_interrupts(), daemon_controller_from_instance(instance, target, log_level="warning") as daemon:
        daemon.check_daemon_loop()


@contextmanager
def web_app(instance: dg.DagsterInstance, code_socket: str) -> Iterator[Any]:
    """`dagster-webserver` takes no middleware, so our guard could not stand in front of it."""
    from dagster._core.workspace.context import WorkspaceProcessContext
    from dagster._utils.log import configure_loggers
    from dagster_webserver.app import create_app_from_workspace_process_context
    from dagster_webserver.cli import DEFAULT_DB_STATEMENT_TIMEOUT, DEFAULT_POOL_MAX_OVERFLOW, DEFAULT_POOL_RECYCLE

    configure_loggers(log_level="WARNING")
    instance.optimize_for_webserver(DEFAULT_DB_STATEMENT_TIMEOUT, DEFAULT_POOL_RECYCLE, DEFAULT_POOL_MAX_OVERFLOW)
    with WorkspaceProcessContext(instance, _code_server_at(code_socket), version=dg.__version__) as workspace:
        yield create_app_from_workspace_process_context(workspace)


def _code_server_at(socket: str) -> Any:
    """Waits until it listens."""
    from dagster._core.workspace.load_target import GrpcServerTarget
    from dagster._grpc import server_watcher

    server_watcher.WATCH_INTERVAL = _WATCH_S
    while not Path(socket).exists():
        time.sleep(0.1)
    return GrpcServerTarget(host="localhost", port=None, socket=socket, location_name="agentlab")
