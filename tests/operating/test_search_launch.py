"""A search that is launched in the UI."""

import subprocess
import sys
import time
from dataclasses import replace

import pytest
from dagster import DagsterRunStatus

from agentlab_pipeline.defs.automation import sensors
from agentlab_pipeline.defs.instance.storage import open_instance
from agentlab_pipeline.defs.runs.tags import request_of
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.last_stop import record_stop
from agentlab_pipeline.store.ledger.launches import WHOLE_GRID, Launch
from tests.operating.test_sensors import add_run, tick
from tests.operating.ui import Ui
from tests.support.browser import launched
from tests.support.cheap import SOLVES, cheap_grid, eventually, here, hint_of, published, rows
from tests.support.mock_provider import Say, Tokens
from tests.support.searches import Launched, search_grid
from tests.support.stored import without_fsync


@pytest.fixture
def instance():
    with open_instance(open_lab()) as instance:
        yield instance


def launch(search):
    search.lab.ledger.launches.add(Launch(WHOLE_GRID, search.name, "search", time.time()))


def start_runs(instance):
    requests = tick(sensors.continue_searches, instance).run_requests
    assert {each.partition_key for each in requests} <= set(instance.get_dynamic_partitions("cells"))
    return [add_run(instance, "run_cell", DagsterRunStatus.STARTED, **each.tags) for each in requests]


def trial_of(run):
    request = request_of(run)
    return request.cell_id, request.repeat


def finish(instance, search, runs):
    with without_fsync():
        for run in runs:
            search.store(request_of(run))
            instance.delete_run(run.run_id)


def test_the_sensor_keeps_the_workers_busy_through_a_kill_and_a_raised_allowance(instance):
    search = Launched(search_grid(tasks=4), 15)
    assert not start_runs(instance), "an allowance is no launch"
    launch(search)
    runs = start_runs(instance)
    assert len(runs) == 8 and not start_runs(instance)
    instance.report_run_failed(runs[0], "Its process is dead.")
    (again,) = start_runs(instance)
    assert trial_of(again) == trial_of(runs[0])
    instance.report_run_failed(again, "It fails each time.")
    (another,) = start_runs(instance)
    assert trial_of(another) not in map(trial_of, runs)
    finish(instance, search, runs[1:3])
    runs = [*runs[3:], another, *start_runs(instance)]
    assert len(runs) == 8
    while runs:
        finish(instance, search, runs)
        runs = start_runs(instance)
    assert search.grid.rounds[-1].stop == "spent" and not search.lab.ledger.launches.due("search")
    assert search.lab.ledger.balance("grid:g").spent_usd <= 15
    assert not tick(sensors.top_up_cells, instance).run_requests
    here("allow", "g", "--max-spend", 40)
    assert start_runs(instance)


@pytest.mark.parametrize("how", ["terminate", "ctrl-c"])
def test_the_operator_ends_a_search_for_good(instance, how):
    search = Launched(search_grid(tasks=2), 100)
    launch(search)
    first, *others = start_runs(instance)
    finish(instance, search, others)
    instance.report_run_canceled(first) if how == "terminate" else record_stop(search.lab.home)
    assert not start_runs(instance)
    here("allow", "g", "--max-spend", 200)
    assert not start_runs(instance)


def test_reading_scorer_versions_leaves_the_path_that_the_code_servers_runs_inherit():
    script = "import sys; path = sys.path[:]; import agentlab_pipeline.scoring.code_quality.functions"
    subprocess.run([sys.executable, "-P", "-c", f"{script}; assert sys.path == path"], check=True)


def launch_in_a_browser(url, config):
    with launched() as browser:
        page = browser.new_page(viewport={"width": 1500, "height": 900})
        page.set_default_timeout(180_000)
        page.goto(f"{url}/locations/agentlab/jobs/launch_grid/playground")
        page.get_by_text("max_spend_usd").first.wait_for()
        page.locator(".CodeMirror").first.evaluate("(editor, text) => editor.CodeMirror.setValue(text)", config)
        page.get_by_role("button", name="Launch Run").click()
        page.wait_for_url("**/runs/*")


@pytest.mark.thorough
@pytest.mark.timeout(1500)
def test_a_search_from_the_browser_is_killed_midway_and_finds_the_planted_winner(mock):
    def script(request):
        reply = SOLVES(request) if hint_of(request) == "c" else Say("I give up.")
        return replace(reply, tokens=Tokens(output=1000), delay_s=0.5)

    mock.script, allowance, lab = script, 5, open_lab()
    here("add", cheap_grid(mock, "grid_definitions/hunt.yaml", hints="abc", repeats=12, design="search"))
    settings = lab.home.dagster / "dagster.yaml"
    settings.write_text(settings.read_text().replace("limit: 8", "limit: 2"))

    def finished():
        return set(lab.home.trials.glob("*/*/*/*/scores/composite"))

    with Ui() as ui:
        ui.wait_until_idle()
        launch_in_a_browser(ui.url, f"ops: {{launch: {{config: {{grid: hunt, max_spend_usd: {allowance}}}}}}}")
        eventually(lambda: len(finished()) >= 3 and lab.ledger.running_trials(), every_s=0.1)
    before = finished()
    assert not any(decided.stop for decided in lab.grids.get("hunt").rounds)
    with Ui():
        ((winner, stop),) = eventually(
            lambda: published("SELECT winner, stop FROM searches WHERE stop IS NOT NULL"), 1000, 2
        )
    assert winner == "hint=c" and stop in ("sure", "spent")
    assert before < finished() and len(finished()) < 3 * 12
    assert rows("SELECT count(*) FROM search_decisions") == [(len(finished()),)]
    assert rows("FROM spend JOIN trials USING (cell_id, repeat) WHERE spend.attempt > trials.attempt") == []
    assert mock.billed_usd <= lab.ledger.balance("grid:hunt").spent_usd + 1e-9 <= allowance
