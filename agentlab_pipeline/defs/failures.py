"""How a step fails: in words that name the cause, and so that its cell does not show green."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dagster import AssetExecutionContext, DagsterEvent, Failure, ResourceDefinition
from dagster._core.definitions.asset_key import AssetKey
from dagster._core.events import AssetMaterializationPlannedData

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.store.faults import describe, is_storage_fault

# In a failure's metadata: the run did all that it was asked to, and fails for the cell's other repeats.
OTHER_REPEATS = "only_other_repeats_failed"


@dataclass
class Setbacks:
    """The repeats that a run's earlier steps left behind. All its steps share a process."""

    # By repeat: the first asset that it failed at, and why.
    by_repeat: dict[int, tuple[str, str]] = field(default_factory=dict)


SETBACKS = ResourceDefinition(lambda _: Setbacks())


@contextmanager
def plain_failures() -> Iterator[None]:
    """Only a bug keeps its own error."""
    try:
        yield
    except Exception as error:
        if isinstance(error, AgentLabError) or is_storage_fault(error):
            raise Failure(describe(error), allow_retries=False) from None
        raise


def show_as_failed(context: AssetExecutionContext, assets: Iterable[str]) -> None:
    """Dagster shows a partition as failed if a failed run planned it after it was last materialized.

    A cell's other repeats, in this run or one beside it, may have materialized it since this run was planned.
    """
    for name in dict.fromkeys(assets):
        planned = AssetMaterializationPlannedData(AssetKey(name), partition=context.partition_key)
        event = DagsterEvent.build_asset_materialization_planned_event(context.job_name, name, planned)
        said = event._replace(message=f"{name} lacks a repeat of this cell.")
        context.instance.report_dagster_event(said, context.run.run_id)
