"""Homes as releases wrote them. Each one's own warehouse is the record of what it held.

format-1 has two grids: `paid`, on a mock model and an own task whose folder is gone, with two epochs; and `game`, with
two synthetic Tetris trials. The home in with_environment has two paid trials of a task with an environment. The one in
with_changes has two paid trials on a repository that is gone, in format 2, with listings that are stored in parts.
"""

import tarfile
from collections import Counter
from pathlib import Path

import duckdb
import pytest
from dagster import AssetKey, DagsterInstance, DagsterRunStatus

from agentlab_pipeline.defs.instance.partitions import cell_id_of
from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.defs.runs.launcher import Launcher
from agentlab_pipeline.store.lab import open_lab
from tests.support.cheap import here, here_json, rows

HERE = Path(__file__).parent
FACTS = ("cells", "grid_cells", "trials", "trial_history", "checks", "spend", "epochs")


@pytest.fixture(params=sorted(HERE.glob("*.tar.xz")), ids=lambda path: path.name)
def home(request, private_home):
    with tarfile.open(request.param) as archive:
        archive.extractall()
    return Path("home").rename(private_home)


@pytest.mark.parametrize(
    "home", sorted(HERE.rglob("*.tar.xz")), ids=lambda path: str(path.relative_to(HERE)), indirect=True
)
@pytest.mark.parametrize("warehouse", ["kept", "rebuilt"])
def test_every_row_is_still_there(home, warehouse):
    stored = {}
    with duckdb.connect(home / "agentlab.duckdb", read_only=True) as old:
        for table in FACTS:
            columns = ", ".join(f'"{name}"::VARCHAR' for name in old.table(table).columns)
            query = f"SELECT {columns} FROM {table}"
            stored[query] = Counter(old.execute(query).fetchall())
    if warehouse == "rebuilt":
        (home / "agentlab.duckdb").unlink()

    assert all(stored[query] for query in stored if not query.endswith("epochs"))
    for query, expected in stored.items():
        assert Counter(rows(query)) == expected, query
    assert not (home / "damaged").exists()


def test_the_spend_is_what_the_provider_billed(home):
    assert rows("SELECT count(*), round(sum(cost_usd), 6) FROM spend WHERE provider = 'local'") == [(16, 0.0096)]


def test_transcripts_and_files_open(home):
    lab = open_lab()
    trials = [trial for cell in lab.grids.get("paid").members for trial in lab.trials.history(cell).all_trials()]

    assert len(trials) == 8
    for trial in trials:
        first, _ = (event for event in trial.folder.read_transcript() if event.type == "reply")
        assert first.tool_calls[0].name == "bash" and (trial.folder.files / "answer.txt").read_text() == "42\n"


@pytest.mark.parametrize("home", [HERE / "with_changes/format-2.tar.xz"], indirect=True, ids=["format-2"])
def test_a_trial_that_stored_only_its_changes_is_whole(home):
    for number, (folder,) in enumerate(rows("SELECT folder FROM trials")):
        assert here_json("files", folder, "--out", number)["files"] == 2001
        assert [Path(f"{number}/{name}").read_text() for name in ("answer.txt", "src/99/1999.txt")] == ["42\n", "249\n"]
        assert not Path(f"{number}/src/0/0.txt").exists()
    assert number == 1


def test_the_commands_that_read_it_work(home):
    assert "paid" in here("status").output
    assert here_json(
        "sql", "SELECT value FROM main_effects WHERE grid = 'game' AND metric = 'composite' AND effect > 0"
    ) == [{"value": "synthetic-large"}]
    here("publish", "site")
    assert Path("site/index.html").exists()


def test_dagsters_run_history_opens(home):
    with DagsterInstance.from_config(str(home / "dagster")) as instance:
        statuses = [run.status for run in instance.get_runs()]

    assert statuses and set(statuses) == {DagsterRunStatus.SUCCESS}


def test_the_cells_keep_their_partitions_and_the_findings_are_shown(home):
    lab = open_lab()
    with open_instance(lab) as instance:
        keys = instance.get_dynamic_partitions("cells")
        assert Launcher(instance, lab).refresh_findings() is None
        assert instance.get_dynamic_partitions("cells") == keys
        shown = instance.get_latest_materialization_event(AssetKey("main_effects")).asset_materialization.metadata

    assert set(map(cell_id_of, keys)) == {cell_id for grid in lab.grids.all() for cell_id in grid.members}
    assert {"sentences", "top rows"} <= set(shown)
