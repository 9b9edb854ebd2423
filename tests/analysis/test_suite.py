"""One answer over several tasks, on tables that are small enough to check by hand."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.suite.document import suite_document
from agentlab_pipeline.analysis.suite.results import Results
from agentlab_pipeline.analysis.suite.sentences import sentences
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.core.errors import AgentLabError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def suite(by_configuration, costs=None, axes="model", metric="works"):
    """Each configuration has an entry per task: a result, a list of repeats, or None. So may its cost."""
    rows = []
    for name, results in by_configuration.items():
        for task, result in enumerate(results):
            cost = (costs or {}).get(name, 1.0)
            cost = cost[task] if isinstance(cost, list) else cost
            repeats = result if isinstance(result, list) else [result]
            rows += [(name, f"t{task:02}", each, cost) for each in repeats if each is not None]
    schema = {"cell_id": pl.String, "task": pl.String, metric: pl.Float64, "cost_usd": pl.Float64}
    trials = pl.DataFrame(rows, schema, orient="row")
    settings = [(name, *pair) for name in by_configuration for pair in zip(axes.split(), name.split(), strict=True)]
    experiment = Experiment(pl.DataFrame(settings, ["cell_id", "axis", "value"], orient="row"), trials)
    solved = metric if metric == "works" else None
    results = Results(experiment, trials["task"], ("works", "graded"), ("cost_usd",), solved)
    return Suite(results, metric, "cost_usd")


def board(found):
    return {row["cell_id"]: row for row in found.leaderboard.to_dicts()}


def said(found, kind):
    return " ".join(sentence for of, sentence in sentences(found) if of == kind)


def test_a_leaderboards_figures_are_the_plain_ones():
    found = suite({"a": [[1, 1], [1, 0], [0, 0], [1, 1]], "b": [[1, 0], [0, 0], [0, 0], [1, 1]]}, {"a": 2.0})
    a, b = board(found).values()
    assert (a["score"], a["cost"], a["cost_per_solved"], a["all_repeats_pass"]) == (5 / 8, 2, 16 / 5, 1 / 2)
    assert (b["score"], b["gap"], b["cost_per_solved"], b["all_repeats_pass"]) == (3 / 8, -1 / 4, 8 / 3, 1 / 4)
    assert b["tied_with_best"]
    assert "Every trial solves 1 of the 4 tasks, so it cannot tell configurations apart: t03." in said(found, "caveat")
    assert "No trial solves 1 of the 4 tasks, so it cannot tell configurations apart: t02." in said(found, "caveat")


def test_a_task_weighs_the_same_however_often_it_is_repeated():
    assert board(suite({"a": [[1] * 20, 0]}))["a"]["score"] == 0.5


def test_a_graded_difference_is_the_paired_t_tests():
    a, b = np.random.default_rng(0).uniform(0.3, 0.7, (2, 12))
    found = suite({"a": list(a), "b": list(b)}, metric="graded").compare("model", "a", "b")
    assert (found.ci_low, found.ci_high) == pytest.approx(ttest_rel(b, a).confidence_interval())


def test_with_tasks_missing_on_either_side_two_configurations_are_compared_on_those_they_share():
    a, b = np.random.default_rng(0).uniform(0.3, 0.7, (2, 12))
    found = suite({"a": [None] * 3 + list(a[3:]), "b": [*b[:10], None, None]}, metric="graded")
    compared = found.compare("model", "a", "b")
    assert (compared.ci_low, compared.ci_high) == pytest.approx(ttest_rel(b[3:10], a[3:10]).confidence_interval())
    assert compared.n_tasks == 7


@pytest.mark.parametrize(
    ("good", "bad", "clear"),
    [
        ([1] * 12, [0] * 12, True),
        ([[1] * 6] * 2, [[0] * 6] * 2, True),
        ([[1] * 12], [[0] * 12], True),
        ([1] * 3, [0] * 3, False),
        ([[1] * 6, [1] * 6, [1] * 5 + [0]], [[0] * 6, [0] * 6, [1, 0] * 3], True),
        ([[1] * 50, [1] * 50, [1] * 50, [0] * 50], [[0] * 50, [0] * 50, [0] * 50, [1] * 50], False),
    ],
)
def test_what_is_a_finding(good, bad, clear):
    found = suite({"good": good, "bad": bad})
    assert found.effects["clear"].to_list() == [clear, clear]
    assert board(found)["bad"]["tied_with_best"] is not clear
    assert ("model matters" in said(found, "effect")) is clear


def test_identical_results_are_not_certainty():
    few, many = (suite({"a": [1] * tasks, "b": [1] * tasks}) for tasks in (4, 400))
    assert board(few)["a"]["ci_low"] < 0.5 < 0.98 < board(many)["a"]["ci_low"] < 1
    assert few.compare("model", "a", "b").ci_low < -0.4 < -0.02 < many.compare("model", "a", "b").ci_low < 0


def test_an_unclear_effect_has_its_bound_and_its_price():
    found = suite({"a": [1, 1, 1, 1, 0, 1], "b": [1, 0, 1, 0, 0, 1]}, {"a": 2.0})
    text = said(found, "unclear")
    assert "The effect of model is unclear: the solve rate is 33.3 points higher with a than with b" in text
    assert "no effect" not in text.lower()
    worse = found.effects.row(1, named=True)
    assert -1 <= worse["gap_ci_low"] < -1 / 3 < 0 < worse["gap_ci_high"]
    assert f"It could be as large as {-100 * worse['gap_ci_low']:.1f} points." in text
    assert worse["usd_to_settle"] == 3 * worse["tasks_to_settle"]
    # That many more tasks like these do settle it.
    times = 1 + -(-worse["tasks_to_settle"] // 6)
    assert suite({"a": [1, 1, 1, 1, 0, 1] * times, "b": [1, 0, 1, 0, 0, 1] * times}).effects["clear"].all()


def test_an_effect_that_changes_sign_names_its_tasks():
    found = suite({"a": [[1] * 8] * 3 + [[0] * 8] * 2, "b": [[0] * 8] * 3 + [[1] * 8] * 2})
    assert "higher on 3 tasks (most on t02, t01 and t00) and lower on 2 tasks (most on t03 and t04)" in said(
        found, "effect"
    )


EASY, HARD = [1] * 14 + [0], [1] * 5 + [0] * 10


@pytest.mark.parametrize("skipper", [EASY + [None] * 15, [None] * 29 + [1], EASY + HARD[:12] + [None] * 3])
def test_a_configuration_does_not_gain_by_the_tasks_that_it_lacks(skipper):
    steady, costs = [*EASY, *HARD], [1.0] * 15 + [3.0] * 15
    found = suite(
        {"steady": steady, "skipper": skipper, "weak": [1] * 10 + [0] * 20}, dict.fromkeys(["steady", "skipper"], costs)
    )
    rows = board(found)
    assert found.recommendation["cell_id"] == found.leaderboard["cell_id"][0] == "steady"
    assert rows["skipper"]["score"] <= rows["steady"]["score"] + 1 / 30 + 1e-9
    assert not rows["skipper"]["complete"]
    assert "[model=skipper] has met" in said(found, "caveat")


def test_a_cheap_configuration_that_errored_on_the_hard_tasks_is_not_recommended_and_not_made_cheaper():
    costs = {"steady": [1.0] * 15 + [3.0] * 15, "skipper": 0.5}
    found = suite({"steady": EASY + HARD, "skipper": EASY + [None] * 15}, costs)
    assert found.recommendation["cell_id"] == "steady"
    assert board(found)["skipper"]["cost"] == pytest.approx(1)
    assert found.cheapest_reaching(0.6)["cell_id"] == "steady"


def test_the_recommendation_is_the_cheapest_that_is_nearly_the_best():
    results = {"top": [1] * 81 + [0] * 19, "near": [1] * 79 + [0] * 20 + [1], "poor": [1] * 40 + [0] * 60}
    found = suite(results, {"top": 2.0, "near": 0.5, "poor": 0.1})
    assert "Use [model=near]: it solves 80% of tasks" in said(found, "recommendation")
    assert "saves $1.500 a trial (75%) against the top scorer, [model=top]" in said(found, "recommendation")
    assert found.leaderboard["tied_with_best"].to_list() == [True, True, False]
    assert found.leaderboard["on_frontier"].all()
    assert [found.best_within(usd) and found.best_within(usd)["cell_id"] for usd in (0.05, 0.4, 2)] == [
        None,
        "poor",
        "top",
    ]
    assert [found.cheapest_reaching(rate)["cell_id"] for rate in (0.4, 0.8, 0.81)] == ["poor", "near", "top"]


def test_an_unknown_cost_is_not_zero():
    found = suite({"a": [1, 1, 0], "b": [1, 1, 0]}, {"a": None})
    assert found.recommendation["cell_id"] == "b"
    assert (board(found)["a"]["cost"], board(found)["a"]["on_frontier"]) == (None, False)


def test_nothing_is_recommended_where_nothing_is_solved():
    assert suite({"a": [0, 0], "b": [0, 0]}).recommendation is None


def test_an_axis_is_adjusted_for_the_others():
    base = np.linspace(0.1, 0.4, 8)
    found = suite(
        {"small low": [*base], "big low": [*base + 0.4], "big max": [*base + 0.5]}, None, "model effort", "graded"
    )
    assert dict(found.effects.select("value", "effect").iter_rows()) == pytest.approx(
        {"big": 0.2, "small": -0.2, "max": 0.05, "low": -0.05}
    )


def test_what_cannot_be_compared_says_why():
    together = suite({"x a": [1, 0], "y b": [0, 0]}, axes="agent model")
    assert together.effects["caveat"][0] == "no interval, because it is confounded with model"
    apart = suite({"a": [1, 1, None, None], "b": [None, None, 0, 0]})
    assert board(apart)["b"]["tied_with_best"]
    with pytest.raises(AgentLabError, match="have not met the same tasks"):
        apart.compare("model", "a", "b")


def test_configurations_that_share_no_task_keep_their_own_figures_and_none_is_recommended():
    found = suite({"a": [1] + [0] * 9 + [None] * 10, "b": [None] * 10 + [1] * 10}, {"a": 5.0, "b": 0.1})
    assert {name: (row["score"], row["cost"]) for name, row in board(found).items()} == {"a": (0.1, 5), "b": (1, 0.1)}
    assert said(found, "recommendation") == "No configuration is recommended, because they share no task."

    found = suite({"a": [1, 1, 0, None], "b": [1, 0, 0, None], "stray": [None] * 3 + [1]}, {"stray": 0.1})
    assert (found.recommendation["cell_id"], found.recommendation["score"]) == ("a", pytest.approx(2 / 3))
    assert (board(found)["stray"]["rank"], board(found)["stray"]["gap"]) == (3, None)


def test_a_configuration_that_has_barely_run_erases_no_finding():
    before = {"a": [1] * 20, "b": [1] * 5 + [0] * 15}
    after = suite(before | {"new": [1]})
    assert after.effects["clear"].all()
    assert after.effects["effect"].to_list() == pytest.approx(suite(before).effects["effect"].to_list())


def test_a_cost_that_is_known_on_one_task_gives_no_impossible_figure():
    found = suite({"a": [1] * 20, "b": [1] * 10 + [0] * 10}, {"a": [1.0] + [None] * 19, "b": [*range(1, 21)]})
    assert board(found)["a"]["cost_per_solved"] == pytest.approx(board(found)["a"]["cost"])
    assert found.effects_on("cost_usd")["ci_high"].is_null().all()


RESULT = st.none() | st.lists(st.sampled_from([0, 1]), min_size=1, max_size=3)
GRADE = st.none() | st.lists(st.sampled_from([0, 0.13, 0.5, 0.71, 0.9, 1]), min_size=1, max_size=3)


@pytest.mark.parametrize(("metric", "result"), [("works", RESULT), ("graded", GRADE), ("turns", GRADE)])
@given(
    data=st.data(), tasks=st.integers(1, 5), names=st.sets(st.sampled_from(["a x", "a y", "b x", "c y"]), min_size=1)
)
def test_any_table_gives_possible_figures_in_any_order(metric, result, data, tasks, names):
    table = {name: data.draw(st.lists(result, min_size=tasks, max_size=tasks).filter(any)) for name in sorted(names)}
    costs = {name: data.draw(st.sampled_from([None, 0.0, 0.5, [1.0, 2.0, None, 0.1, 5.0]])) for name in table}
    found = suite(table, costs, "model effort", metric)
    document = json.loads(json.dumps(suite_document(found, budget=1, target=0.5), allow_nan=False))
    assert not any("nan" in each["sentence"] or "None" in each["sentence"] for each in document["findings"])
    for row in document["leaderboard"] if metric != "turns" else ():
        assert 0 <= row["ci_low"] <= row["score"] <= row["ci_high"] <= 1
        assert row["ci_low"] < row["ci_high"]
        assert row["gap_ci_low"] is None or -1 <= row["gap_ci_low"] <= row["gap"] <= row["gap_ci_high"] <= 1
        assert row["cost"] is None or row["cost"] >= 0
    backwards = suite({name: table[name][::-1] for name in reversed(table)}, None, "model effort", metric)
    assert {name: row["score"] for name, row in board(backwards).items()} == pytest.approx(
        {name: row["score"] for name, row in board(found).items()}
    )


def test_a_task_that_nobody_solves_is_not_called_useless_where_partial_credit_differs():
    trials = pl.DataFrame(
        [("a", "hard", 0, 0.75), ("b", "hard", 0, 0.0), ("a", "flat", 0, 0.0), ("b", "flat", 0, 0.0)],
        {"cell_id": pl.String, "task": pl.String, "works": pl.Float64, "graded": pl.Float64},
        orient="row",
    )
    settings = pl.DataFrame({"cell_id": ["a", "b"], "axis": "model", "value": ["a", "b"]})
    results = Results(Experiment(settings, trials), trials["task"], ("works", "graded"), (), "works")
    assert "apart: flat." in said(Suite(results, "graded", None), "caveat")
