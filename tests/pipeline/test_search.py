"""A search in the store and the ledger. tests/analysis/test_search.py tests its choices."""

import json
from collections import Counter
from pathlib import Path

import pytest

from agentlab_pipeline.core.errors import AgentLabError
from agentlab_pipeline.dashboard.site import Site
from agentlab_pipeline.dashboard.source import open_source
from agentlab_pipeline.pipeline.planning.register import add_grid
from agentlab_pipeline.pipeline.running.missing import missing_trials
from agentlab_pipeline.pipeline.running.request import TrialRequest, endpoint_of, requested_trials
from agentlab_pipeline.pipeline.searching.failures import MOST_IN_A_ROW, MOST_WITHOUT_RESULT
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.records import Epoch
from tests.support.cheap import SOLVES, cheap_grid, here, here_json, hint_of, rows, trials_started
from tests.support.grids import write
from tests.support.mock_provider import MockProvider, Say
from tests.support.searches import RATES, Launched, planted, search_grid
from tests.support.stored import Result, store_trials

CHEAPEST = "goal: {cheapest_within: 0.1}"
WINNER = {"hint": "d", "linter": "off"}


def spent(search):
    return search.lab.ledger.balance(f"grid:{search.name}").spent_usd


def test_a_search_goes_on_with_a_raised_allowance_and_every_command_gives_its_answer():
    path = search_grid(more=CHEAPEST)
    search = Launched(path, 25)
    assert search.go().stop == "spent" and 15 < spent(search) <= 25
    rounds = len(search.grid.rounds)
    assert search.go().stop == "spent" and len(search.grid.rounds) == rounds
    before, search = len(search.ran), Launched(path, 80)
    stop = search.go().stop
    assert stop in ("sure", "spent") and spent(search) <= 80
    trials = before + len(search.ran)
    assert rows("SELECT count(*), max(attempt) FROM trials") == [(trials, 1)]
    assert rows(
        "SELECT count(*), count(reason) FROM search_decisions JOIN search_standing USING (grid, configuration)"
    ) == [(trials, trials)]
    assert Counter(cell.axes["hint"] for cell, _ in search.ran)["d"] > len(search.ran) / 2

    found = here_json("analyze")
    answer = found["search"]
    assert answer["winner"] == found["suite"]["recommendation"]["axes"] == WINNER
    assert (answer["stopped"], answer["n_trials"], answer["spent_usd"]) == (stop, trials, spent(search))
    assert answer["held_out"] and answer["ci_low"] < RATES["d"] < answer["ci_high"]
    assert answer["narrowing"][0]["in_the_running"] == 8 > answer["narrowing"][-1]["in_the_running"]
    assert rows("SELECT axes::JSON, score, stop FROM searches") == [(json.dumps(WINNER), answer["score"], stop)]
    assert rows("SELECT axes FROM leaderboard WHERE recommended") == [(json.dumps(WINNER),)]
    assert rows("SELECT count(*), count_if(state = 'leading') FROM search_standing") == [(8, 1)]

    pick = "The pick is hint=d, linter=off"
    here("report", "--out", "r.md")
    here("report", "--out", "r.html")
    with open_source(Home.from_environment(), served=False) as source:
        pages = ["search", "leaderboard", *(f"tasks/{study.task}/summary" for study in source.studies)]
        whole = Site(source)
        site = {page: whole.get(f"grids/g/{page}.html").decode() for page in pages}
    shown = [here(command).stdout for command in ("analyze", "status")]
    shown += [Path("r.md").read_text(), Path("r.html").read_text(), site["search"]]
    assert all(pick in " ".join(text.split()) for text in shown)
    assert not [
        text for text in (*shown, *site.values()) if "unfinished" in text or "not complete" in text or "Use [" in text
    ]
    (status,) = here_json("status")["grids"]
    assert (status["left"], status["short_cells"], status["search"]["stop"]) == (0, 0, stop)

    here("analyze", "--confirm", "confirm.yaml")
    cells = here_json("plan", "confirm.yaml")["cells"]
    assert len(cells) == 12 and all(WINNER.items() <= cell["axes"].items() for cell in cells)


def test_the_ordinary_findings_are_not_moved_by_the_trials_that_scores_chose():
    """No setting does anything in the survey, and the search's own trials have a planted effect of the linter."""

    def result(cell, repeat):
        purpose = next(each[2] for each in search.choices if each[:2] == (cell.id, repeat))
        return Result(float(int(cell.brief.task[1:]) % 2 if purpose == "survey" else cell.axes["linter"] == "on"))

    search = Launched(search_grid(), 25, result)
    search.go()
    surveyed = sum(purpose == "survey" for _, _, purpose, _ in search.choices)
    assert 8 <= surveyed < len(search.ran) - 10
    assert rows("SELECT count_if(unbiased), count(*) FROM search_trials") == [(surveyed, len(search.ran))]
    assert rows("SELECT sum(n_trials), count(DISTINCT score) FROM leaderboard") == [(surveyed, 1)]
    for table, effect in (("suite_effects", "effect"), ("main_effects", "effect"), ("paired_effects", "difference")):
        assert rows(f"SELECT max(abs({effect})) FROM {table} WHERE metric = 'works'") == [(pytest.approx(0),)]
    note = f"only the {surveyed} of its {len(search.ran)} trials"
    assert rows("SELECT DISTINCT scope FROM finding_notes WHERE contains(note, ?) ORDER BY 1", note) == [
        ("suite",),
        ("task",),
    ]
    gate = here_json("gate", "g.yaml", "--axis", "linter")
    assert (gate["difference"], gate["n_trials"], gate["shortfalls"]) == (pytest.approx(0), surveyed, [])
    assert note in gate["notes"][0]
    paired = " ".join(here("paired", "g", "--axis", "linter").stdout.split())
    assert "The grid is searched" in paired and "no result to compare yet" not in paired

    with open_source(Home.from_environment(), served=True) as source:
        site = Site(source)
        listed = [json.loads(site.get(f"grids/g/tasks/{study.task}/trials.json")) for study in source.studies]
    reasons = Counter(trial[5] for trials in listed for trial in trials)
    assert reasons == {None: surveyed, "the search chose it after seeing scores": len(search.ran) - surveyed}

    # To another search those trials are no random sample either.
    add_grid(search_grid(name="other", more="seed: 1"), 0)
    assert rows("SELECT count_if(unbiased), count(*) FROM search_trials WHERE grid = 'other'") == [
        (surveyed, len(search.ran))
    ]


def test_the_same_seed_gives_the_same_decisions_through_a_kill_and_a_restore(monkeypatch, tmp_path):
    def in_home(name):
        monkeypatch.setenv("AGENTLAB_HOME", str(tmp_path / name))

    path = search_grid(tasks=1)
    whole = Launched(path, 18)
    whole.go(workers=1)
    assert {purpose for _, _, purpose, _ in whole.choices} == {"survey", "narrow", "measure"}
    assert "The pick is" in here_json("analyze")["search"]["findings"][0]["sentence"]
    assert not rows("FROM finding_notes WHERE note LIKE 'The best cell%'")
    in_home("killed")
    Launched(path, 18).go(workers=1, most=9)
    here("backup", tmp_path / "backup.tar.gz")
    in_home("restored")
    here("restore", tmp_path / "backup.tar.gz")
    resumed = Launched(path)
    resumed.go(workers=1)
    assert resumed.choices == whole.choices and len(resumed.ran) == len(whole.ran) - 9


def test_only_chosen_trials_can_be_paid_for_and_paid_ones_count():
    full = search_grid(tasks=3, name="full", design="full", more="name: full\nrepeats: 1").read_text()
    store_trials(full, lambda cell, repeat: cell.axes["hint"] == "d" and planted(cell, repeat), published=False)
    search = Launched(search_grid(tasks=3), 100)
    assert len(search.grid.members) == 6 and missing_trials(search.lab, search.grid) == []
    assert here_json("plan", "g.yaml")["search"]["paid_trials"] == 6
    step = search.go(workers=5, most=0)
    assert len(step.requests) == 5 and search.grid.rounds[0].n_results == 6
    # As a backfill, a top-up or a retry asks.
    asked = [key for cell_id in search.grid.members for key in requested_trials(search.lab, TrialRequest(cell_id, "g"))]
    unpaid = {(key.cell_id, key.repeat) for key in asked if not search.lab.trials.trial(key)}
    assert unpaid == {(request.cell_id, request.repeat) for request in step.requests}


@pytest.mark.parametrize("fault", [Result(error="It is down.", cost_usd=0.01), Result(None, cost_usd=0.01)])
def test_trials_without_a_result_stop_the_search_soon(fault):
    search = Launched(search_grid(), 100, lambda cell, repeat: fault)
    step = search.go(workers=2)
    assert step.stop == "failing" and len(search.ran) <= MOST_IN_A_ROW + 2
    assert rows("SELECT winner, stop FROM searches") == [(None, "failing")]


def test_a_configuration_that_only_fails_is_set_aside_and_is_no_result():
    def result(cell, repeat):
        return Result(error="No such model.", cost_usd=0) if cell.axes["hint"] == "a" else planted(cell, repeat)

    search = Launched(search_grid(tasks=1), 25, result)
    assert search.go(workers=1).stop == "spent"
    assert sum(cell.axes["hint"] == "a" for cell, _ in search.ran) <= 2 * MOST_WITHOUT_RESULT
    assert rows("SELECT sum(n_trials) FROM search_standing WHERE configuration LIKE 'hint=a%'") == [(0,)]


def test_a_halted_provider_pauses_the_search():
    search = Launched(search_grid(tasks=2), 100)
    search.go(workers=2, most=2)
    chosen = search.choices
    search.lab.ledger.halt(endpoint_of(search.grid.models[0]), "The key is wrong.")
    step = search.go()
    assert (step.stop, search.choices) == ("halted", chosen) and "The key is wrong." in step.reason
    search.lab.ledger.clear_halts()
    assert search.go(most=0).requests


def test_an_edit_spends_nothing_until_the_next_launch():
    path = search_grid(tasks=2)
    search = Launched(path, 100)
    search.go(workers=1, most=3)
    path.write_text(path.read_text() + "# A remark.\n")
    add_grid(path, None)
    path.unlink()
    assert not search.go(workers=1, most=1).stop
    for task in Path("suite").iterdir():
        write(task / "starter/new.txt", "It changes every cell.")
    step = search.go(workers=1)
    assert step.stop == "changed" and "has changed since the search was launched" in step.reason
    ran = len(search.ran)
    add_grid(search_grid(tasks=2), None)
    assert search.go().stop == "changed" and len(search.ran) == ran
    assert not search.grid.members and Launched(path).go(most=0).requests


def test_a_changed_model_is_not_set_against_its_old_self():
    search = Launched(search_grid(tasks=2), 100)
    search.go(workers=1, most=5)
    for cell_id in search.grid.members:
        open_lab().trials.open_epoch(cell_id, Epoch(number=2, reason="the model changed", repeats=(1,)))
    search.go(workers=1, most=1)
    assert search.grid.rounds[-1].n_results == 1 and rows("SELECT n_trials FROM searches") == [(1,)]


def test_a_damaged_round_loses_no_trial_and_passes_none_for_random(monkeypatch):
    search = Launched(search_grid(tasks=2), 100)
    search.go(workers=1, most=3)
    (Home.from_environment().grids / "searches/g/000002.json").write_text("{")
    # As in a new process.
    monkeypatch.setattr("agentlab_pipeline.store.search_rounds._known", {})
    add_grid(Path("g.yaml"), None)
    assert rows("SELECT n_trials FROM searches") == [(3,)]
    assert rows("SELECT purpose, count(*) FROM search_trials GROUP BY 1 ORDER BY 1") == [("narrow", 1), ("survey", 2)]


def test_run_finds_the_planted_winner_within_its_allowance():
    with MockProvider(lambda request: SOLVES(request) if hint_of(request) == "b" else Say("I give up.")) as mock:
        path = cheap_grid(mock, hints="ab", repeats=3, design="search")
        with pytest.raises(AgentLabError, match="without an allowance"):
            here("run", path)
        with pytest.raises(AgentLabError, match="no room for the dearest trial"):
            here("run", path, "--max-spend", 1)
        assert not mock.requests
        found = here_json("run", path, "--max-spend", 20, "--jobs", 2)
        assert found["search"]["winner"] == {"hint": "b"} and found["search"]["stopped"] in ("sure", "exhausted")
        assert (found["ran"], found["left"]) == (trials_started(mock).total(), 0)
        assert found["spent_usd"] == pytest.approx(mock.billed_usd)
        said = " ".join(here("run", path).stdout.split())
        assert "How the field narrowed" in said and "The pick is hint=b" in said
        assert found["ran"] == trials_started(mock).total()
