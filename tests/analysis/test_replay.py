"""`agentlab replay`, and the rule that it sees only what it has bought."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from agentlab_pipeline.analysis.search.replay import replay
from agentlab_pipeline.analysis.table_file.read import Columns, read_table, table_to_replay
from agentlab_pipeline.analysis.table_file.sheet import Hints
from agentlab_pipeline.core.errors import BadInputError
from tests.support.cheap import here, here_json

COLUMNS = ("--axes", "model,effort", "--task-column", "task", "--metric", "solved")
RATES = {("big", "high"): 0.95, ("big", "low"): 0.5, ("small", "high"): 0.6, ("small", "low"): 0.1}
BEST = {"model": "big", "effort": "high"}


def results(cost=lambda model, chance: (2 if model == "big" else 0.5) * (0.5 + chance.random()), missing=0.0):
    chance, lines = random.Random(1), ["model,effort,task,solved,usd"]
    for (model, effort), rate in RATES.items():
        rows = (f"{model},{effort},t{task},{int(chance.random() < rate)},{cost(model, chance)}" for task in range(200))
        lines += [row for row in rows if chance.random() >= missing]
    Path("results.csv").write_text("\n".join(lines))
    return "results.csv"


def test_it_finds_the_best_within_the_budget_and_says_what_that_saved():
    arguments = ("replay", results(), *COLUMNS, "--cost", "usd", "--max-spend", 120)
    found = here_json(*arguments, "--times", 3, "--seed", 5)
    assert [each["winner"] for each in found["replays"]] == [BEST] * 3
    assert all(0 < each["spent_usd"] <= 120 for each in found["replays"])
    whole = sum(float(line.rpartition(",")[2]) for line in Path("results.csv").read_text().splitlines()[1:])
    assert found["mean_saved_usd"] == approx(whole - np.mean([each["spent_usd"] for each in found["replays"]]))
    assert here_json(*arguments, "--seed", 6)["replays"] == found["replays"][1:2]
    text = here(*arguments).output
    assert "The pick is model=big, effort=high." in text and f"the whole table cost ${whole:,.2f}" in text
    assert "100% of 2 replays" in here(*arguments, "--times", 2).output


def test_rows_that_it_has_not_bought_change_nothing():
    table = table_to_replay(
        read_table(Path(results()), Columns(["model", "effort"], "solved", "usd", "task"), Hints()), "table"
    )[0]
    first = replay(table, 1000, seed=0)
    bought = np.isin(table.place, [trial.configuration * 200 + trial.task for trial in first.progress.trials])
    assert first.stop == "sure" and first.spent == approx(table.cost[bought].sum())
    other = replace(table, score=np.where(bought, table.score, 7.0), cost=np.where(bought, table.cost, 0.01))
    second = replay(other, 1000, seed=0)
    assert (second.progress, second.standing) == (first.progress, first.standing)


def test_a_dear_row_never_takes_it_past_the_budget():
    file = results(cost=lambda _, chance: 50 if chance.random() < 0.3 else 0.1)
    found = here_json("replay", file, *COLUMNS, "--cost", "usd", "--max-spend", 30, "--times", 20)
    assert all(each["spent_usd"] <= 30 for each in found["replays"])
    assert {each["winner"] is None for each in found["replays"]} == {True, False}


def test_missing_rows_and_unknown_costs():
    file = results(cost=lambda model, chance: "" if model == "big" or chance.random() < 0.3 else 2, missing=0.3)
    found = here_json("replay", file, *COLUMNS, "--cost", "usd")
    (only,) = found["replays"]
    assert (only["winner"], only["stopped"], only["spent_usd"]) == (BEST, "sure", 2 * only["n_trials"])
    assert "usd is unknown" in found["notes"][0]


def test_the_cheapest_within_a_margin():
    found = here_json("replay", results(), *COLUMNS, "--cost", "usd", "--cheapest-within", 0.55)
    assert found["replays"][0]["winner"] == found["table"]["answer"] == {"model": "small", "effort": "high"}


def test_counts_of_passes_at_a_unit_cost():
    Path("counts.csv").write_text("agent,task,k,n\n" + "".join(f"a,t{t},1,5\nb,t{t},4,5\n" for t in range(30)))
    arguments = ("--axes", "agent", "--task-column", "task", "--metric", "k", "--out-of", "n", "--max-spend", 60)
    found = here_json("replay", "counts.csv", *arguments)
    (only,) = found["replays"]
    assert (only["winner"], found["table"]["cost_usd"]) == ({"agent": "b"}, 300)
    assert only["spent_usd"] == only["n_trials"] <= 60


def test_one_task_with_graded_scores():
    chance = random.Random(0)
    rows = [
        f"{name},{chance.gauss(mean, 50)}"
        for name, mean in zip("abc", (900, 1100, 950), strict=True)
        for _ in range(80)
    ]
    Path("games.csv").write_text("\n".join(["bot,points", *rows]))
    (only,) = here_json("replay", "games.csv", "--axes", "bot", "--metric", "points")["replays"]
    assert (only["winner"], only["stopped"]) == ({"bot": "b"}, "sure")
    assert 1050 < only["ci_low"] < 1100 < only["ci_high"] < 1150


@pytest.mark.parametrize(
    ("cost", "options", "message"),
    [
        (1, ("--cost", "usd", "--max-spend", 0.5), "did not pay for the first trial"),
        (1, ("--max-spend", "inf"), "finite"),
        (1, ("--cheapest-within", 0.1), "needs a --cost"),
        (1, ("--cost", "usd", "--cheapest-within", 3), "as 0.03"),
        (1, ("--goal", "cheapest_within"), "--cheapest-within 0.03"),
        (-1, ("--cost", "usd"), "negative in 800 rows"),
        ("", ("--cost", "usd"), "no row has both"),
    ],
)
def test_bad_input_is_refused(cost, options, message):
    with pytest.raises(BadInputError, match=message):
        here("replay", results(cost=lambda *_: cost), *COLUMNS, *options)
