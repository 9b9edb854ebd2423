"""200 seeded faults lose no finished trial and pay for none twice. With `-rP` each seed prints its counts."""

import random
import signal
import time
from collections import Counter
from contextlib import suppress

import pytest

from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import open_lab
from tests.operating.processes import Started, assert_no_sandbox_is_left, kill
from tests.operating.sweep import Deployment, Sweep
from tests.operating.team import drop_connections, new_team_settings
from tests.operating.ui import ServerError
from tests.support.cheap import cheap_grid, eventually, here
from tests.support.disk import disk_to_fill, fill
from tests.support.mock_provider import Fault

FAULTS_PER_SEED = 20
SEEDS = {"run": range(4), "ui": range(4, 7), "celery": range(7, 10)}
HINTS = "abc"
# A trial costs about $0.05, and holds its budget and one call more.
BUDGET_USD, ROOM_USD = 0.08, 0.25
PRICE = {"input": 0.01, "output": 15, "cache_read": 0.01, "cache_write": 0.01}
# What each stage leaves in an attempt's folder as it ends.
STAGES = {"scoring": "attempt.json", "mid-scoring": "scores/functional", "publishing": "scores/composite"}
PATIENCE_S = 600


@pytest.fixture
def small_disk():
    with disk_to_fill("400m") as disk:
        yield disk or pytest.skip("this user cannot mount a disk to fill")


class Operator:
    """Keeps a grid going, one repeat at a time, on an allowance that is always about to run out."""

    def __init__(self, mock, seed, disk, monkeypatch, servers=None):
        self.mock, self.luck, self.sweep = mock, random.Random(seed), Sweep(mock)
        self.disk, self.monkeypatch, self.servers = disk, monkeypatch, servers
        self.repeats, self.allowance, self.counts = 1, ROOM_USD, Counter()
        mock.price = PRICE
        self.move_house()
        self.add_the_grid()

    def move_house(self):
        self.counts["homes"] += 1
        self.monkeypatch.setenv("AGENTLAB_HOME", str(self.disk / f"home-{self.counts['homes']}"))
        for name, value in new_team_settings(*self.servers).items() if self.servers else ():
            self.monkeypatch.setenv(name, value)

    def add_the_grid(self):
        axes = {"model": "m", "max_budget": BUDGET_USD, "hint": {hint: {"prompt": hint} for hint in HINTS}}
        here("add", cheap_grid(self.mock, repeats=self.repeats, axes=axes), "--max-spend", self.allowance)

    def stored(self, name):
        return len(list(Home.from_environment().trials.glob(f"*/*/*/*/{name}")))

    def is_done(self):
        return self.stored(STAGES["publishing"]) == len(HINTS) * self.repeats

    def watch(self):
        self.sweep.look()
        billed, balance = self.mock.billed_usd, open_lab().ledger.balance("grid:grid")
        assert billed <= balance.spent_usd + 1e-9 <= self.allowance
        if not balance.held_nanos and self.allowance - balance.spent_usd < ROOM_USD / 2:
            self.allowance = round(balance.spent_usd + ROOM_USD, 2)
            self.counts["allowances used up"] += 1
            here("allow", "grid", "--max-spend", self.allowance)
        self.keep_going()

    def wait_for(self, stage):
        def progress():
            return self.stored(STAGES[stage]) if stage in STAGES else len(self.mock.requests)

        def has_come():
            if self.is_done():
                self.repeats += 1
                self.add_the_grid()
                self.launch()
            self.watch()
            return stage == "any" or progress() > before

        before = progress()
        eventually(has_come, PATIENCE_S, every_s=0.2)
        time.sleep(self.luck.uniform(0, 5 if stage == "any" else 0.7))

    def go_through_faults(self):
        faults = (self.faults() * FAULTS_PER_SEED)[:FAULTS_PER_SEED]
        self.luck.shuffle(faults)
        self.launch()
        for fault in faults:
            stage = self.luck.choice(["any", "call", "call", *STAGES])
            self.wait_for(stage)
            print(f"{time.strftime('%X')} {fault.__name__}, stage {stage}")
            fault()
            self.counts[fault.__name__] += 1
        eventually(lambda: self.watch() or self.is_done(), PATIENCE_S)

    def faults(self):
        return [self.cancel, self.restore_over_it, self.restore_elsewhere, self.fill_the_disk, self.cut_the_provider]

    def restore_over_it(self):
        here("backup", "older.tar.gz")
        self.wait_for("call")
        here("restore", "older.tar.gz")

    def restore_elsewhere(self):
        self.kill_all()
        here("backup", "last.tar.gz")
        self.move_house()
        here("restore", "last.tar.gz")
        self.start()
        self.launch()

    def fill_the_disk(self):
        until = time.monotonic() + self.luck.uniform(2, 12)
        while time.monotonic() < until:
            fill(self.disk)
            time.sleep(0.1)
        (self.disk / "filler").unlink()

    def cut_the_provider(self):
        script, fault = self.mock.script, Fault(self.luck.choice([429, 500, 503]))
        self.mock.script = lambda _: fault
        time.sleep(self.luck.uniform(2, 12))
        self.mock.script = script


class InATerminal(Operator):
    def start(self):
        self.run = Started("run", "grid.yaml", "--jobs", 2)

    def kill_all(self):
        self.run.__exit__()

    def launch(self):
        """The next command does."""

    def keep_going(self):
        if self.run.process.poll() is not None and not self.is_done():
            self.kill_all()
            self.start()

    def faults(self):
        return [self.kill_the_command, self.kill_a_child, self.kill_all, *super().faults()]

    def kill_the_command(self):
        self.run.process.kill()
        assert_no_sandbox_is_left(self.sweep.word)

    def kill_a_child(self):
        kill(self.luck.choice(eventually(lambda: self.keep_going() or self.run.processes() or self.wait_for("any"))))

    def cancel(self):
        self.run.process.send_signal(self.luck.choice([signal.SIGINT, signal.SIGTERM]))
        self.run.process.wait(PATIENCE_S)


class InTheUi(Operator):
    def start(self):
        self.deployment = Deployment(workers=2 * bool(self.servers))

    def kill_all(self):
        self.deployment.kill_all()

    def launch(self):
        def is_launched():
            # A launch is refused while the allowance has no room.
            self.watch()
            # After Postgres has dropped it, the web server finds each of its connections dead once.
            with suppress(ServerError):
                return self.deployment.ui.outcome("launch_grid", launch={"grid": "grid"})[0] == "SUCCESS"

        eventually(is_launched, PATIENCE_S)

    def keep_going(self):
        """The sensors do."""

    def faults(self):
        team = [self.kill_a_worker, self.cut_postgres_and_redis] if self.servers else []
        return [self.kill_a_run, self.kill_everything, self.kill_a_server, *team, *super().faults()]

    def kill_a_run(self):
        while not (runs := self.deployment.runs_in_a_trial()):
            self.wait_for("call")
        kill(self.luck.choice(runs))

    def kill_a_server(self):
        word = self.luck.choice(["defs.servers.daemon", "defs.servers.web", "defs.servers.code_server"])
        kill(eventually(lambda: self.deployment.ui.running(word))[0])

    def kill_a_worker(self):
        self.deployment.kill_a_worker(self.luck)

    def kill_everything(self):
        self.deployment.kill_everything(self.luck)

    def cut_postgres_and_redis(self):
        drop_connections(*self.servers)

    def cancel(self):
        with suppress(ServerError):
            self.deployment.ui.cancel_backfills()
        time.sleep(self.luck.uniform(0, 8))
        self.launch()


@pytest.mark.thorough
@pytest.mark.timeout(3600)
@pytest.mark.parametrize(("way", "seed"), [(way, seed) for way, seeds in SEEDS.items() for seed in seeds])
def test_twenty_faults(mock, small_disk, monkeypatch, request, way, seed):
    servers = request.getfixturevalue("servers") if way == "celery" else None
    operator = (InATerminal if way == "run" else InTheUi)(mock, seed, small_disk, monkeypatch, servers)
    operator.start()
    try:
        operator.go_through_faults()
    finally:
        operator.kill_all()
    trials, spent = len(HINTS) * operator.repeats, open_lab().ledger.balance("grid:grid").spent_usd
    operator.sweep.assert_whole(trials, operator.allowance)
    print(
        f"{way} {seed}: {trials} trials, ${mock.billed_usd:.2f} billed, ${spent:.2f} recorded, {dict(operator.counts)}"
    )
