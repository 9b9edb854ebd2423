import random
import subprocess
import sys

import duckdb
import pytest

from agentlab_pipeline.core.axes import BUILT_IN_AXES
from agentlab_pipeline.core.score import Check, Outcome
from agentlab_pipeline.pipeline.loading import TABLES
from agentlab_pipeline.pipeline.refresh import is_outdated, refresh_warehouse
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.records import Epoch, NewerFormatError
from agentlab_pipeline.store.warehouse.file import WarehouseFile
from tests.support.cheap import published, rows
from tests.support.stored import Result, store_trials

GRID = "name: g\ntask: tetris\nrepeats: 2\naxes:\n  model: [haiku-5.5]\n  linter: [on, off]\n"
TRIAL_COLUMNS = """cell_id epoch repeat status ending synthetic started_at wall_s cost_usd cold_cost_usd turns
    composite functional functional_core works sonar structural code_quality"""
PUBLIC_COLUMNS = {
    "cells": f"cell_id task agent {' '.join(BUILT_IN_AXES)}",
    "grid_cells": "grid cell_id axis value",
    "trials": TRIAL_COLUMNS,
    "trial_history": TRIAL_COLUMNS,
    "checks": "cell_id repeat name outcome value",
    "spend": "cell_id epoch repeat attempt cost_usd settled",
    "main_effects": "grid task metric axis value effect spread n_cells",
    "pareto_frontier": "grid task cell_id score cost works_rate tie_beaten",
    "paired_effects": "grid axis metric n_pairs difference ci_low ci_high",
}


def store(result=None, **options):
    return store_trials(GRID, lambda cell, repeat: result or Result(functional=0.25 * repeat), **options)


def everything():
    return {table.name: published(f"FROM {table.name} ORDER BY ALL") for table in TABLES}


def test_the_public_columns_exist_and_every_column_has_a_comment():
    assert rows("FROM trials") == []
    columns = published(
        "SELECT table_name, column_name, comment FROM duckdb_columns() WHERE database_name = 'agentlab'"
    )
    promised = {(table, column) for table, names in PUBLIC_COLUMNS.items() for column in names.split()}
    assert promised <= {column[:2] for column in columns}
    assert [column for column in columns if not column[2]] == []


def test_the_file_has_the_storage_version_of_duckdb_1_0():
    store()
    assert int.from_bytes(open_lab().home.warehouse.read_bytes()[12:20], "little") == 64


def test_updates_give_what_a_rebuild_gives_and_deleting_the_file_loses_nothing():
    lab, luck = open_lab(), random.Random(3)
    for turn in range(5):
        outcomes = [None, Result(error="down"), Result(functional=luck.random(), cost_usd=luck.random())]
        text = GRID.replace("name: g", f"name: g{turn % 2}").replace("repeats: 2", f"repeats: {2 + turn % 3}")
        grid = store_trials(text, lambda cell, repeat, outcomes=outcomes: luck.choice(outcomes), spend=True)
        if turn == 2:
            lab.trials.open_epoch(next(iter(grid.members)), Epoch(number=2, reason="new", repeats=(1, 2)))
    updated = everything()
    assert updated["trials"] and updated["spend"] and updated["epochs"]
    lab.home.warehouse.unlink()
    assert is_outdated(lab)
    refresh_warehouse(lab)
    assert everything() == updated
    assert not is_outdated(lab) and not refresh_warehouse(lab)


@pytest.mark.parametrize("read_only", [True, False])
def test_an_analyst_with_the_file_open_blocks_nothing_and_keeps_a_whole_view(read_only):
    store_trials(GRID, lambda cell, repeat: Result() if repeat == 1 else None)
    path = open_lab().home.warehouse
    path.chmod(0o644)
    analyst = f"""
import duckdb
connection = duckdb.connect({str(path)!r}, read_only={read_only})
if not {read_only}:
    connection.execute("CREATE TABLE mine AS SELECT 1")
print("open", flush=True)
input()
print(connection.execute("SELECT count(*) FROM trials").fetchone()[0], flush=True)
import os; os._exit(0)
"""
    with subprocess.Popen([sys.executable, "-c", analyst], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"open\n"
        assert published("SELECT count(*) FROM trials") == [(2,)]
        store()
        assert process.communicate(b"\n")[0] == b"2\n"
    with duckdb.connect(path, read_only=True) as connection:
        assert connection.sql("SELECT count(*) FROM trials").fetchall() == [(4,)]


def test_a_publisher_that_dies_leaves_the_last_file_and_the_update_is_not_missed(monkeypatch):
    store_trials(GRID, lambda cell, repeat: Result() if repeat == 1 else None)
    store(published=False)
    with monkeypatch.context() as patched, pytest.raises(ZeroDivisionError):
        patched.setattr(WarehouseFile, "commit", lambda *_: 1 / 0)
        refresh_warehouse(open_lab())
    assert published("SELECT count(*) FROM trials") == [(2,)]
    assert rows("SELECT count(*) FROM trials") == [(4,)]


@pytest.mark.parametrize("damage", [b"", b'{"format": 1, "cel', b"[]", b"\xff\xfe", None])
def test_a_damaged_trial_is_named_and_set_aside_and_the_rest_load(damage, caplog):
    store(published=False)
    lab = open_lab()
    record = min(lab.home.trials.rglob("attempt.json"))
    record.unlink() if damage is None else record.write_bytes(damage)
    assert rows("SELECT count(*) FROM trials") == [(3,)]
    assert str(record.parent) in caplog.text
    (kept,) = lab.home.damaged.iterdir()
    assert (kept / "transcript.jsonl").exists()


def test_a_damaged_score_costs_a_rescore_and_not_the_trial():
    store(published=False)
    lab = open_lab()
    record = min(lab.home.trials.rglob("score.json"))
    record.write_text("{")
    assert rows("SELECT count(*) FROM trials") == [(3,)]
    trials = lab.trials.history(record.relative_to(lab.home.trials).parts[0]).all_trials()
    assert [(trial.finished, trial.status) for trial in trials] == [(True, "awaiting_scores"), (True, "scored")]


def test_a_newer_format_is_refused_and_left_in_place():
    store(published=False)
    record = min(open_lab().home.trials.rglob("attempt.json"))
    record.write_text('{"format": 99}')
    with pytest.raises(NewerFormatError):
        refresh_warehouse(open_lab())
    assert record.exists()


def test_an_agents_text_arrives_as_text():
    hostile = "'); DROP TABLE trials; --\n\"\\ \x00 \ud800"
    store(Result(criteria={"x": Check(outcome=Outcome.FAIL, evidence=hostile)}))
    assert set(published("SELECT evidence FROM checks WHERE name = 'x'")) == {(hostile[:-1] + "?",)}


def test_an_old_epoch_serves_until_the_new_one_has_all_its_repeats():
    cell_id = next(iter(store(Result(functional=0.2, served_model="v1")).members))
    open_lab().trials.open_epoch(cell_id, Epoch(number=2, reason="changed", repeats=(1, 2)))
    serving = "SELECT DISTINCT epoch, stale, composite FROM trials WHERE cell_id = ?"
    for repeat, expected in [(1, (1, True, 0.2)), (2, (2, False, 0.7))]:
        new = Result(functional=0.7, served_model="v2")
        store_trials(GRID, lambda cell, r, new=new, repeat=repeat: new if (cell.id, r) == (cell_id, repeat) else None)
        assert published(serving, cell_id) == [expected]
    assert published("SELECT count(*) FROM trial_history WHERE cell_id = ?", cell_id) == [(4,)]
    changes = (
        "SELECT epoch, n_before, n_after, round(composite_change, 9), served_before, served_after FROM epoch_changes"
    )
    assert published(changes) == [(2, 2, 2, 0.5, "v1", "v2")]
