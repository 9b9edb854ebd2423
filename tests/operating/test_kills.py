"""Random kills lose no finished trial, and repeat none."""

import random
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from uuid import uuid4

import pytest
from sqlalchemy import select

from agentlab_pipeline.pipeline.lab import open_lab
from agentlab_pipeline.store.ledger.schema import attempts
from tests.operating.processes import Started, assert_no_sandbox_is_left, kill
from tests.operating.ui import Ui
from tests.support.cheap import SOLVE, cheap_grid, eventually, here, published, rows
from tests.support.mock_provider import Say, by_turn, call

TWENTY = pytest.param(20, marks=[pytest.mark.thorough, pytest.mark.timeout(5400)])
ALLOWANCE = 100


class Sweep:
    def __init__(self, mock, cells, repeats=2):
        self.mock, self.trials = mock, cells * repeats
        self.luck, self.word = random.Random(5), f"server-{uuid4().hex}"
        server = call("bash", command=f"(exec -a {self.word} sleep 9999) >/dev/null 2>&1 &")
        mock.script = by_turn(server, replace(SOLVE, delay_s=0.5), Say("Done.", delay_s=0.5))
        self.grid = cheap_grid(mock, hints=[f"h{n}" for n in range(cells)], repeats=repeats)
        self.finished = {}

    def wait_for_a_random_moment(self):
        """Anywhere from the middle of a call to the scoring and publishing that follow it."""
        calls = len(self.mock.requests) + self.luck.randint(1, 3)
        eventually(lambda: len(self.mock.requests) >= calls or len(self.look()) == self.trials, 900, every_s=0.1)
        time.sleep(self.luck.uniform(0, 1.5))
        assert len(self.look()) < self.trials or len(self.mock.requests) >= calls, (
            "the sweep ended before the kills did"
        )

    def look(self):
        """Every finished trial seen so far must still be there, byte for byte."""
        records = {path: path.read_bytes() for path in open_lab().home.trials.glob("*/*/*/*/attempt.json")}
        assert self.finished.items() <= records.items()
        self.finished = {path: record for path, record in records.items() if b'"ending": null' not in record}
        return self.finished

    def assert_whole(self):
        assert set(Counter(path.parent.parent for path in self.look()).values()) == {1}
        assert rows("SELECT count(*), min(functional) FROM trials WHERE status = 'scored'") == [(self.trials, 1)]
        repeated = "FROM spend JOIN trials USING (cell_id, repeat) WHERE spend.attempt > trials.attempt"
        assert rows(repeated) == []
        assert rows("FROM trials WHERE attempt > 1"), "no kill interrupted a trial"
        ((settled, recorded),) = rows("SELECT sum(cost_usd) FILTER (settled), sum(cost_usd) FROM spend")
        assert settled - 1e-9 <= self.mock.billed_usd <= recorded + 1e-9 <= ALLOWANCE
        assert not open_lab().home.damaged.exists()
        assert_no_sandbox_is_left(self.word)


@pytest.mark.parametrize("kills", [2, TWENTY])
def test_killing_the_command(mock, kills):
    sweep = Sweep(mock, cells=max(2, kills * 3 // 4))
    for turn in range(kills):
        with Started("run", sweep.grid, "--max-spend", ALLOWANCE, "--jobs", 2) as run:
            if turn % 5 == 4:
                time.sleep(sweep.luck.uniform(0, 4))
            else:
                sweep.wait_for_a_random_moment()
            # Only the command itself: what it started must follow by itself.
            run.process.kill()
            assert_no_sandbox_is_left(sweep.word)
    here("run", sweep.grid)
    sweep.assert_whole()


class Deployment(ExitStack):
    def __init__(self, workers):
        super().__init__()
        self.worker_count = workers
        self.start()

    def start(self):
        self.ui = self.enter_context(Ui())
        self.workers = [self.enter_context(Started("worker", "--jobs", 2)) for _ in range(self.worker_count)]

    def kill_a_run(self, luck):
        def holders():
            with open_lab().ledger.database.reading() as connection:
                running = connection.scalars(select(attempts.c.holder).filter_by(state="running"))
                pids = {int(holder.split("|")[1]) for holder in running}
            return [p for started in (self.ui, *self.workers) for p in started.processes() if p.pid in pids]

        kill(luck.choice(eventually(holders, every_s=0.1)))

    def kill_the_daemon(self, luck):
        for process in eventually(lambda: self.ui.running("defs.servers.daemon")):
            kill(process)

    def kill_a_worker(self, luck):
        index = luck.randrange(self.worker_count)
        self.workers[index].kill_all()
        self.workers[index] = self.enter_context(Started("worker", "--jobs", 2))

    def kill_everything(self, luck):
        for started in (self.ui, *self.workers):
            started.kill_all()
        self.start()


def sweep_in_dagster(mock, kills, workers):
    sweep = Sweep(mock, cells=max(3, kills))
    here("add", sweep.grid)
    home = open_lab().home
    settings = (home.team_dagster if workers else home.dagster) / "dagster.yaml"
    settings.write_text(settings.read_text().replace("limit: 8", "limit: 2").replace("limit: 6", "limit: 2"))
    with Deployment(workers) as deployment:
        deployment.ui.launch("launch_grid", launch={"grid": "grid", "max_spend_usd": ALLOWANCE})
        ways = [deployment.kill_a_run, *[deployment.kill_a_worker] * bool(workers), deployment.kill_the_daemon]
        ways.append(deployment.kill_everything)
        for turn in range(kills):
            sweep.wait_for_a_random_moment()
            (ways[turn] if turn < len(ways) else sweep.luck.choice(ways))(sweep.luck)
        scored = "SELECT count(*) FROM trials WHERE status = 'scored'"
        eventually(lambda: published(scored) == [(sweep.trials,)], 1500, every_s=2)
    sweep.assert_whole()


@pytest.mark.parametrize("kills", [pytest.param(3, marks=pytest.mark.thorough), TWENTY])
def test_killing_a_run_the_daemon_or_everything_on_one_machine(mock, kills):
    sweep_in_dagster(mock, kills, workers=0)


@pytest.mark.parametrize("kills", [pytest.param(3, marks=pytest.mark.thorough), TWENTY])
def test_killing_a_run_a_worker_the_daemon_or_everything_on_postgres_and_celery(
    mock, kills, team_settings, monkeypatch
):
    for name, value in team_settings.items():
        monkeypatch.setenv(name, value)
    sweep_in_dagster(mock, kills, workers=2)
    assert not open_lab().home.ledger.exists()
