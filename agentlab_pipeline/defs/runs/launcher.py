"""Materializes the assets in this process, on the shared instance, so that the UI shows these runs too."""

import dagster as dg

from agentlab_pipeline.defs.assets.cells import OTHER_REPEATS
from agentlab_pipeline.defs.automation.jobs import QUIET
from agentlab_pipeline.defs.definitions import defs
from agentlab_pipeline.defs.instance.partitions import CELLS_NAME, add_missing_partitions
from agentlab_pipeline.defs.runs.lock import dagster_lock
from agentlab_pipeline.defs.runs.recovery import end_dead_runs
from agentlab_pipeline.defs.runs.tags import WORKER_TAG, tags_for
from agentlab_pipeline.pipeline.running.request import TrialRequest
from agentlab_pipeline.store.lab import Lab


class Launcher:
    """Each method returns None, or why its run failed. They may be called from several threads."""

    def __init__(self, instance: dg.DagsterInstance, lab: Lab) -> None:
        end_dead_runs(instance, lab)
        self._instance, self._lab = instance, lab
        self._worker_tag = {WORKER_TAG: lab.ledger.worker_id}
        self._keys = add_missing_partitions(instance, lab)
        self._jobs = {name: defs.resolve_job_def(name) for name in ("run_cell", "rescore_cell", "refresh_findings")}

    def run_cell(self, request: TrialRequest) -> str | None:
        if request.cell_id not in self._keys:
            # A search has chosen it since.
            with dagster_lock():
                self._keys |= add_missing_partitions(self._instance, self._lab)
        return self._execute(self._jobs["run_cell"], self._keys[request.cell_id], tags_for(request))

    def rescore_cell(self, request: TrialRequest) -> str | None:
        if request.cell_id not in self._keys:
            # No grid has it any more, and this instance is newer than the last that did.
            with dagster_lock():
                self._instance.add_dynamic_partitions(
                    CELLS_NAME, [self._keys.setdefault(request.cell_id, request.cell_id)]
                )
        return self._execute(self._jobs["rescore_cell"], self._keys[request.cell_id], tags_for(request))

    def refresh_findings(self) -> str | None:
        return self._execute(self._jobs["refresh_findings"], None, {})

    def _execute(self, job: dg.JobDefinition, key: str | None, tags: dict[str, str]) -> str | None:
        with dagster_lock():
            result = job.execute_in_process(
                QUIET, instance=self._instance, partition_key=key, tags=tags | self._worker_tag, raise_on_error=False
            )
        for event in result.get_step_failure_events():
            failure = event.step_failure_data
            if failure.user_failure_data:
                only_others_failed = OTHER_REPEATS in failure.user_failure_data.metadata
                return None if only_others_failed else failure.user_failure_data.description
            if failure.error:
                return (failure.error.cause or failure.error).message.strip()
        return None if result.success else f"Dagster run {result.run_id} failed."
