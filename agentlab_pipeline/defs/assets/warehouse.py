"""The warehouse, and what is downstream of it: the findings, and each grid's progress."""

import logging
from collections.abc import Iterator

import dagster as dg
from duckdb import DuckDBPyConnection

from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.defs.assets import metadata
from agentlab_pipeline.defs.assets.cells import composite_score
from agentlab_pipeline.defs.resources import LabResource
from agentlab_pipeline.defs.runs.lock import outside_dagster
from agentlab_pipeline.findings.highlights import Highlights
from agentlab_pipeline.pipeline.loading import FINDING_TABLES
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.pipeline.status import health
from agentlab_pipeline.pipeline.status.progress import Progress, progress_of
from agentlab_pipeline.store.faults import describe
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.accounts import SCHEDULE_ACCOUNT
from agentlab_pipeline.store.warehouse.connection import read_warehouse
from agentlab_pipeline.store.warehouse.schema import SEARCH_DECISIONS, SEARCH_ROUNDS

log = logging.getLogger(__name__)

WAREHOUSE = dg.AssetSpec(
    "warehouse",
    description="The DuckDB file: cells, trials, checks and spend, loaded from the trial folders and the ledger.",
    deps=[composite_score],
    group_name="analysis",
    kinds={"duckdb"},
    skippable=True,
)
_PROGRESS = dg.AssetSpec(
    "grid_progress",
    description="Each grid's allowance, spend and progress. It follows every trial that starts or ends.",
    deps=[WAREHOUSE],
    group_name="upkeep",
    skippable=True,
)
_TABLES = (*FINDING_TABLES, SEARCH_ROUNDS, SEARCH_DECISIONS)
_FINDINGS = [
    dg.AssetSpec(
        t.name, description=t.comment, deps=[WAREHOUSE], group_name="analysis", kinds={"duckdb"}, skippable=True
    )
    for t in _TABLES
]


_CHECKS = {
    "no_trial_has_an_error": (
        "No trial of a registered grid has ended in an error. Launch the grid again to retry those that have."
    ),
    "no_cell_is_short_of_repeats": (
        "Each cell of each launched grid has all its repeats scored. It warns while a grid is under way, too."
    ),
    "scorer_versions_agree": "The trials of each task were scored by the same scorers. If not, run `agentlab rescore`.",
}
_CHECK_SPECS = [dg.AssetCheckSpec(name, asset=WAREHOUSE.key, description=text) for name, text in _CHECKS.items()]
# In Dagster's storage: the ledger's stamp at the last refresh of these assets.
_STAMP_KEY = "agentlab/shown"


# One step, so that an analyst never sees new trials beside old findings. Its name is in stored runs.
@dg.multi_asset(
    specs=[WAREHOUSE, _PROGRESS, *_FINDINGS], check_specs=_CHECK_SPECS, can_subset=True, name="publish_warehouse"
)
def warehouse_and_findings(
    context: dg.AssetExecutionContext, lab_resource: LabResource
) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    with lab_resource.for_step(context) as lab:
        with outside_dagster():
            # Read first, so that whatever lands meanwhile causes another refresh.
            stamp = _ledger_stamp(lab)
            refresh_warehouse(lab)
            with read_warehouse(lab.home.warehouse) as warehouse:
                grids = progress_of(lab, warehouse, lab.grids.all())
                assets, problems = _metadata(lab, warehouse, grids), _problems(warehouse, grids)
        for key in assets:
            if key in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=key, metadata=assets[key])
        for check in sorted(context.selected_asset_check_keys):
            found = problems[check.name]
            yield dg.AssetCheckResult(
                asset_key=check.asset_key,
                check_name=check.name,
                passed=not found,
                severity=dg.AssetCheckSeverity.WARN,
                metadata={"found": metadata.table(found)} if found else {},
            )
        if context.selected_asset_keys >= assets.keys():
            context.instance.daemon_cursor_storage.set_cursor_values({_STAMP_KEY: stamp})


def is_behind(instance: dg.DagsterInstance, lab: Lab) -> bool:
    """Whether these assets are behind the ledger. The file cannot say: commands refresh it without Dagster."""
    return instance.daemon_cursor_storage.get_cursor_values({_STAMP_KEY}).get(_STAMP_KEY) != _ledger_stamp(lab)


def _ledger_stamp(lab: Lab) -> str:
    ledger = lab.ledger
    state = (ledger.last_change(), ledger.allowances(), sorted(ledger.running_trials()), sorted(ledger.halts()))
    return digest_of(repr((ledger.identity(), state)).encode())


def _problems(warehouse: DuckDBPyConnection, grids: list[Progress]) -> dict[str, list[dict[str, object]]]:
    """By check: the rows that fail it."""
    errors, mixed = health.errored_trials(warehouse), health.mixed_scorers(warehouse)
    short = [grid for grid in grids if grid.launched and grid.short_cells]
    return {
        "no_trial_has_an_error": [{"error": error, "trials": count} for error, count in errors.items()],
        "no_cell_is_short_of_repeats": [{"grid": g.grid, "cells short of repeats": g.short_cells} for g in short],
        "scorer_versions_agree": [{"task and dimension": name, "scorer versions": n} for name, n in mixed.items()],
    }


def _metadata(lab: Lab, warehouse: DuckDBPyConnection, grids: list[Progress]) -> dict[dg.AssetKey, metadata.Metadata]:
    def stored(table: str) -> metadata.Metadata:
        return {"dagster/row_count": warehouse.table(table).shape[0], "path": str(lab.home.warehouse)}

    highlights, schedule = Highlights(warehouse), lab.ledger.balance(SCHEDULE_ACCOUNT)
    return {
        WAREHOUSE.key: {"dashboard": metadata.dashboard_link(), **stored("trials")},
        **{dg.AssetKey(table.name): _of_finding(highlights, table.name) | stored(table.name) for table in _TABLES},
        _PROGRESS.key: {
            **metadata.of_progress(grids),
            "schedule": f"Reruns have spent ${schedule.spent_usd:,.2f} of ${schedule.allowance_usd or 0:,.2f}.",
            **{f"halted: {endpoint}": reason for endpoint, reason in lab.ledger.halts().items()},
        },
    }


def _of_finding(highlights: Highlights, table: str) -> metadata.Metadata:
    try:
        return metadata.of_finding(highlights.of(table))
    except Exception as error:
        # The table is in the warehouse, and a failed refresh would be tried again for ever.
        log.debug("%s could not be summarized", table, exc_info=True)
        return {"about": f"The table is published, but could not be summarized. {describe(error)}"}
