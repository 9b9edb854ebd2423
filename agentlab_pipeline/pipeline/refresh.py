"""Brings the warehouse and its findings up to date, in one new file, so that they always agree."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

import agentlab_pipeline
from agentlab_pipeline.core.blobs import digest_of
from agentlab_pipeline.store.atomic import sweep_drafts
from agentlab_pipeline.store.lab import LabReader
from agentlab_pipeline.store.warehouse.file import Manifest, WarehouseFile

# The packages whose code decides what the warehouse holds.
_BUILT_BY = ("core", "store/warehouse", "analysis", "findings")


def is_outdated(lab: LabReader) -> bool:
    last = WarehouseFile(lab.home).manifest(_recipe(lab))
    return last is None or last.revision != lab.ledger.last_change()


def refresh_warehouse(reader: LabReader, *, rebuild: bool = False) -> bool:
    """Loads only the cells that changed. Returns False if there was nothing to do."""
    file = WarehouseFile(reader.home)
    recipe = _recipe(reader)
    with file.lock:
        if reader.ledger.running_trials():
            reader.writable().ledger.lapse_dead_attempts()
        # Read before the folders, so that whatever lands meanwhile is loaded next time.
        revision = reader.ledger.last_change()
        grids = reader.grids.all()
        stamps = {grid.name: f"{grid.registered_at.isoformat()} {len(grid.rounds)}" for grid in grids}
        last = None if rebuild else file.manifest(recipe)
        # An older ledger was put back.
        if last and last.revision > revision:
            last = None
        if last:
            cells = reader.ledger.cells_changed(last.revision) | set(last.unsettled_cells)
            changed_grids = {name for name, _ in stamps.items() ^ last.grids.items()}
            if not cells and not changed_grids and revision == last.revision:
                return False
        else:
            cells = set(reader.writable().trials.cell_ids()) | reader.ledger.cells_with_spend()
            changed_grids = set(stamps)
        # The statistics libraries take seconds to import, which an up-to-date warehouse is spared.
        from agentlab_pipeline.pipeline import loading

        with file.drafting(incremental=last is not None) as draft:
            if last is None:
                loading.create_tables(draft)
            else:
                # A round's new cells may have been recorded after the ledger was read.
                cells |= loading.cells_not_loaded(draft, [grid for grid in grids if grid.search])
            unsettled = loading.load_cells(reader.writable(), draft, sorted(cells))
            loading.load_grids(draft, grids, changed_grids, cells)
        file.commit(Manifest(recipe=recipe, revision=revision, grids=stamps, unsettled_cells=unsettled))
    sweep_drafts(reader.home)
    return True


def _recipe(lab: LabReader) -> str:
    return digest_of(f"{_code_digest()} {lab.ledger.identity()}".encode())


@cache
def _code_digest() -> str:
    """Of the source files, so that a changed table or method rebuilds the warehouse without being imported first."""
    package = Path(agentlab_pipeline.__file__).parent
    sources = sorted(path for name in _BUILT_BY for path in (package / name).rglob("*.py"))
    return digest_of(version("agentlab").encode() + b"".join(path.read_bytes() for path in sources))
