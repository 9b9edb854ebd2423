"""The record of money survives a backup, and the loss of the ledger."""

import io
import shutil
import sqlite3
import tarfile
import threading
from dataclasses import replace
from pathlib import Path

import psycopg2
import pytest

from agentlab_pipeline.core.errors import BadInputError, SetupError
from agentlab_pipeline.pipeline.refresh import refresh_warehouse
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import Lab, open_lab
from agentlab_pipeline.store.ledger.schema import metadata
from agentlab_pipeline.store.warehouse.connection import read_warehouse
from tests.operating.processes import Started
from tests.support.cheap import SOLVE, SOLVES, cheap_grid, eventually, here, here_json, trials_started
from tests.support.command import agentlab
from tests.support.stored import Result, store_trials

DOCUMENTED = ("trials", "ledger.sqlite", "grids", "blobs", "environments")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, monkeypatch):
    """Gives a function that loses the ledger."""
    if request.param == "sqlite":
        return lambda: Home.from_environment().ledger.unlink()
    url = request.getfixturevalue("team_settings")["AGENTLAB_POSTGRES_URL"]
    monkeypatch.setenv("AGENTLAB_POSTGRES_URL", url)
    monkeypatch.setenv("DAGSTER_HOME", str(Path("instance").resolve()))
    Path("instance").mkdir()
    Path("instance/dagster.yaml").write_text("telemetry: {enabled: false}")

    def lose():
        with psycopg2.connect(url) as connection:
            connection.cursor().execute(f"DROP TABLE {', '.join(metadata.tables)}")
        connection.close()

    return lose


def store(mock, repeats, only=None):
    def result(cell, repeat):
        return Result(cost_usd=0.25) if only in (None, repeat) else None

    store_trials(cheap_grid(mock, repeats=repeats).read_text(), result, spend=True)


def seen(root=None):
    """What a new process finds: the spend in the ledger and in the warehouse, the allowance and the trials."""
    lab = Lab(Home(root) if root else Home.from_environment())
    refresh_warehouse(lab)
    with read_warehouse(lab.home.warehouse) as warehouse:
        ((shown, trials),) = warehouse.execute(
            "SELECT sum(cost_usd), (SELECT count(*) FROM trials) FROM spend"
        ).fetchall()
    balance = lab.ledger.balance("grid:grid")
    assert float(shown) == pytest.approx(balance.spent_usd)
    return balance.spent_usd, balance.allowance_usd, trials


def refusal(*arguments):
    with pytest.raises(BadInputError) as raised:
        here(*arguments)
    return str(raised.value)


def move_to(monkeypatch, name):
    monkeypatch.setenv("AGENTLAB_HOME", str(Path(name).resolve()))


def test_the_documented_files_hold_all_the_spend_while_the_ledger_is_open(mock, private_home, tmp_path):
    store(mock, 2)
    for path in filter(Path.exists, map(private_home.joinpath, DOCUMENTED)):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, tmp_path / path.name)
    assert seen(tmp_path) == (0.5, 100_000, 2)
    assert Lab(Home(tmp_path)).ledger.attempts_rebuilt() == 0


def test_a_teams_home_without_its_mark_finds_its_ledger_and_no_other(mock, team_settings, monkeypatch, tmp_path):
    store(mock, 1)
    stranger = Home.from_environment()
    move_to(monkeypatch, "team")
    monkeypatch.setenv("AGENTLAB_POSTGRES_URL", team_settings["AGENTLAB_POSTGRES_URL"])
    store(mock, 2)
    Home.from_environment().ledger_mark.unlink()
    assert seen() == (0.5, 100_000, 2)
    with pytest.raises(SetupError, match="another home"):
        Lab(stranger)


def test_a_backup_taken_in_mid_trial_restores_whole_and_repeats_no_finished_trial(mock, database, monkeypatch):
    def back_up_in_the_second_trial(request):
        if request.number == 3:
            agentlab("backup", "lab.tar.gz")
        return SOLVES(request)

    mock.script = back_up_in_the_second_trial
    grid = cheap_grid(mock, repeats=2)
    here("run", grid, "--max-spend", 9, "--jobs", 1)
    database()
    move_to(monkeypatch, "new")
    here("restore", "lab.tar.gz")
    spent, allowance, trials = seen()
    # The call that was under way counts at its worst.
    assert spent > mock.billed_usd and (allowance, trials) == (9, 1)
    assert (open_lab().ledger.running_trials(), open_lab().ledger.launches.due("top_up")) == (set(), [])
    assert here_json("run", grid)["ran"] == 1
    assert trials_started(mock) == {("m", "a"): 3}


def test_each_backup_beside_a_writer_has_the_spend_of_every_trial_in_it(mock, database, tmp_path, request):
    store(mock, 1)
    writer = threading.Thread(target=lambda: [store(mock, repeat, only=repeat) for repeat in range(2, 8)])
    writer.start()
    request.addfinalizer(writer.join)
    while writer.is_alive():
        here("backup", tmp_path / "lab.tar.gz")
        with tarfile.open(tmp_path / "lab.tar.gz") as archive:
            archive.extractall(tmp_path / "copy", filter="data")
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("AGENTLAB_POSTGRES_URL", raising=False)
            spent, _, trials = seen(tmp_path / "copy")
            # The attempt that was under way may end after the ledger's copy. Its spend then comes from its folder.
            assert spent >= trials * 0.25 and Lab(Home(tmp_path / "copy")).ledger.attempts_rebuilt() <= 1
        shutil.rmtree(tmp_path / "copy")


@pytest.mark.parametrize("lost", ["nothing", "ledger", "home"])
def test_an_older_backup_takes_nothing_away(mock, database, private_home, lost):
    store(mock, 1)
    here("backup", "lab.tar.gz")
    store(mock, 2, only=2)
    here("allow", "grid", "--max-spend", 3)
    in_postgres = open_lab().home.ledger_mark.exists()
    {"nothing": lambda: None, "ledger": database, "home": lambda: shutil.rmtree(private_home)}[lost]()
    for _ in range(2):
        here("restore", "lab.tar.gz")
    after_losing_the_home = (0.5, 3, 1) if in_postgres else (0.25, 100_000, 1)
    assert seen() == {"nothing": (0.5, 3, 2), "ledger": (0.5, 100_000, 2), "home": after_losing_the_home}[lost]


@pytest.mark.parametrize("fate", ["deleted", "older", "damaged"])
def test_a_ledger_that_knows_less_than_the_folders_is_rebuilt_and_says_so(mock, private_home, tmp_path, fate):
    store(mock, 1)
    older = open_lab().home.ledger.read_bytes()
    store(mock, 2, only=2)
    shutil.copytree(private_home, tmp_path / "home")
    ledger = tmp_path / "home/ledger.sqlite"
    ledger.unlink() if fate == "deleted" else ledger.write_bytes(older if fate == "older" else b"nonsense" * 999)
    said = agentlab("status", env={"AGENTLAB_HOME": str(ledger.parent)})
    assert f"${0.25 if fate == 'older' else 0.5:.2f} of spend was rebuilt" in said.stderr
    assert "rebuilt from the trial folders" in said.stdout
    assert seen(ledger.parent) == (0.5, 100_000 if fate == "older" else None, 2)


def test_a_rebuilt_ledger_keeps_the_calls_that_got_no_reply(mock, private_home, tmp_path):
    mock.script = lambda request: replace(SOLVE, delay_s=9999 * request.turn)
    with Started("run", cheap_grid(mock), "--max-spend", 9) as run:
        eventually(lambda: len(mock.requests) == 2)
        run.process.terminate()
        run.process.wait(200)
    (before,) = here_json("status")["grids"]
    assert 0 < before["unsettled_usd"] < before["spent_usd"]
    shutil.copytree(private_home, tmp_path / "home", ignore=shutil.ignore_patterns("ledger.sqlite*"))
    rebuilt = Lab(Home(tmp_path / "home")).ledger
    assert rebuilt.balance("grid:grid").spent_usd == before["spent_usd"]
    assert rebuilt.unsettled_usd("grid:grid") == before["unsettled_usd"]


def test_a_finished_trial_outranks_a_backup_of_its_middle(mock, private_home, monkeypatch, tmp_path):
    mock.script = lambda request: (request.number == 1 and agentlab("backup", "lab.tar.gz"), SOLVES(request))[1]
    here("run", cheap_grid(mock), "--max-spend", 9)
    shutil.copytree(private_home, tmp_path / "home", ignore=shutil.ignore_patterns("ledger.sqlite*"))
    move_to(monkeypatch, tmp_path / "home")
    assert seen() == (pytest.approx(mock.billed_usd), None, 1)
    here("restore", "lab.tar.gz")
    assert seen() == (pytest.approx(mock.billed_usd), 9, 1)


def test_a_ledger_that_is_replaced_in_use_is_not_written_to(tmp_path):
    in_use = Lab(Home(tmp_path)).ledger
    Home(tmp_path).ledger.unlink()
    Lab(Home(tmp_path))
    with pytest.raises(SetupError, match="deleted or replaced while in use"):
        in_use.set_allowance("grid:grid", 1)


def test_a_ledger_that_an_older_release_has_open_is_named_and_then_opens(tmp_path):
    older = sqlite3.connect(Home(tmp_path).ledger)
    older.executescript("PRAGMA journal_mode = WAL; CREATE TABLE other (id)")
    with pytest.raises(SetupError, match="An older Agent Lab"):
        Lab(Home(tmp_path))
    older.close()
    assert Lab(Home(tmp_path)).ledger.balance("grid:grid").spent_usd == 0


def test_the_backup_of_another_home_is_not_mixed_in(mock, monkeypatch):
    store(mock, 2)
    here("backup", "lab.tar.gz")
    move_to(monkeypatch, "other")
    store(mock, 1)
    assert "cannot be joined" in refusal("restore", "lab.tar.gz")
    assert seen() == (0.25, 100_000, 1)


def test_bad_files_are_refused_and_nothing_is_lost(mock, private_home, monkeypatch):
    assert "no grid or trial" in refusal("backup", "lab.tar.gz")
    store(mock, 1)
    assert "no backup" in refusal("backup", "grid.yaml")
    assert "lies in the home" in refusal("backup", private_home / "lab.tar.gz")
    here("backup", "lab.tar.gz")
    Path("cut.tar.gz").write_bytes(Path("lab.tar.gz").read_bytes()[:-9])
    with tarfile.open("outside.tar.gz", "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("trials/../../../../outside"), io.BytesIO())
    move_to(monkeypatch, "grid.yaml")
    assert "must be a folder" in refusal("restore", "lab.tar.gz")
    move_to(monkeypatch, "new")
    for name in ("cut.tar.gz", "outside.tar.gz", "grid.yaml", "missing.tar.gz"):
        assert name in refusal("restore", name)
    assert [path for path in Path("new").rglob("*") if path.is_file()] == []
    assert not Path("outside").exists()
