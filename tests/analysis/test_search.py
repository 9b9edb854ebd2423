"""The search as the pipeline drives it: rounds, stops, the standing, and which trials the findings may use."""

import math
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
from pytest import approx
from scipy.stats import binomtest

from agentlab_pipeline.analysis.scale import SOLVE_RATE
from agentlab_pipeline.analysis.search.records import Progress, Search, Slot, Trial
from agentlab_pipeline.analysis.search.rounds import next_round
from agentlab_pipeline.analysis.search.sentences import sentences
from agentlab_pipeline.analysis.search.standing import standing_of
from agentlab_pipeline.analysis.search.survey import unbiased


def grid(*sizes, tasks=100, **more):
    labels = [{f"axis{at}": f"v{code}" for at, code in enumerate(row)} for row in product(*map(range, sizes))]
    return Search(labels, [f"t{task}" for task in range(tasks)], **more)


def passing(rates, costs=None, seed=0):
    chance = random.Random(seed)
    return lambda owner, task: (float(chance.random() < rates[owner]), costs[owner] if costs else 1.0)


def spent(trials):
    return sum(trial.cost or 0 for trial in trials)


def run(search, result, allowance=math.inf, trials=(), blocked=(), wanted=16):
    trials = list(trials)
    while True:
        progress = Progress(trials, blocked, allowance, allowance - spent(t for t in trials if t.purpose))
        chosen = next_round(search, progress, wanted)
        if chosen.stop:
            return progress, chosen.stop
        assert 0 < len(chosen.trials) <= wanted and all(choice.reason for choice in chosen.trials)
        trials += [Trial(*choice[:3], *result(*choice[:2]), choice.purpose) for choice in chosen.trials]


def test_it_stops_when_sure_and_checks_the_winner_on_fresh_trials():
    search = grid(6, tasks=300)
    progress, stop = run(search, passing([0.3, 0.3, 0.9, 0.3, 0.3, 0.3]), allowance=900)
    standing = standing_of(search, progress)
    assert (stop, standing.winner, standing.trials_to_settle) == ("sure", 2, 0)
    assert spent(progress.trials) < 300
    assert [entry.state for entry in standing.entries] == ["leading", *["out"] * 5]
    fresh = [trial.score for trial in progress.trials if trial.configuration == 2 and trial.purpose == "measure"]
    exact = binomtest(int(sum(fresh)), len(fresh)).proportion_ci()
    assert standing.score == approx((np.mean(fresh), exact.low, exact.high, 30, True))
    assert standing.lead.low > 0
    assert "did not help to choose it" in sentences(search, standing, SOLVE_RATE)[1]

    spoilt = [trial._replace(score=0.0, cost=9.0) if trial.purpose == "measure" else trial for trial in progress.trials]
    again = standing_of(search, Progress(spoilt))
    assert (again.winner, again.probability, again.score.value) == (2, standing.probability, 0)


@pytest.mark.parametrize("swapped", [False, True])
def test_short_of_sure_the_check_decides_between_the_two_finalists(swapped):
    search = grid(3, tasks=200)
    progress, _ = run(search, passing([0.5] * 3), allowance=200)
    checks = [trial for trial in progress.trials if trial.purpose == "measure"]
    others = [trial for trial in progress.trials if trial.purpose != "measure"]
    before = standing_of(search, Progress(others))
    assert not before.sure and {trial.configuration for trial in checks} == {before.winner, before.runner_up}

    good, bad = (before.runner_up, before.winner) if swapped else (before.winner, before.runner_up)
    checks = [trial._replace(score=float(trial.configuration == good)) for trial in checks]
    after = standing_of(search, Progress(others + checks))
    assert (after.winner, after.runner_up, after.score.held_out, after.lead.held_out) == (good, bad, False, False)
    size = sum(trial.configuration == good for trial in checks)
    assert (after.score.low, after.score.n) == approx(((0.025 / 2) ** (1 / size), size)), "either could have won"


def test_it_stops_when_the_money_is_spent_and_goes_on_with_more():
    search, result = grid(8, tasks=400), passing([0.5] * 7 + [0.75])
    first, stop = run(search, result, allowance=60)
    standing = standing_of(search, first)
    assert stop == "spent" and 55 <= spent(first.trials) <= 60
    assert len(standing.in_the_running) > 1 and standing.usd_to_settle == approx(standing.trials_to_settle, rel=0.2)
    assert sum(entry.probability for entry in standing.entries) == approx(1)
    assert "Still in the running" in " ".join(sentences(search, standing, SOLVE_RATE))
    second, stop = run(search, result, allowance=1500, trials=first.trials, wanted=40)
    assert (stop, standing_of(search, second).winner) == ("sure", 7)
    assert len({trial[:3] for trial in second.trials}) == len(second.trials)


def test_a_small_allowance_halves_the_field_on_the_same_tasks():
    search = grid(16, tasks=400)
    progress, stop = run(search, passing([0.5] * 16), allowance=400, wanted=8)
    narrowed = [trial for trial in progress.trials if trial.purpose == "narrow"]
    first, last = ({trial.configuration for trial in part} for part in (narrowed[:50], narrowed[-30:]))
    assert stop == "spent" and len(first) >= 10 and len(last) <= 5
    assert len(narrowed) / len({trial.task for trial in narrowed}) > 3
    assert len({trial[:3] for trial in progress.trials}) == len(progress.trials)


def test_a_round_follows_from_the_seed_and_not_from_the_order_of_the_trials():
    trials = run(grid(3, 3), passing([0.5] * 9), allowance=60)[0].trials

    def chosen(trials, seed):
        return next_round(grid(3, 3, seed=seed), Progress(trials, (), 100, 40), 8)

    assert chosen(trials, 0) == chosen(trials[::-1], 0) != chosen(trials, 1)


@pytest.mark.parametrize("seed", range(12))
def test_any_grid_ends_with_no_slot_chosen_twice_or_without_leave(seed):
    chance, size = np.random.default_rng(seed), (1, 2, 5, 7)[seed % 4]
    most = chance.integers(0, 4, (size, (1, 3, 9)[seed % 3]))
    most[0, 0] = 2
    search = grid(size, tasks=most.shape[1], repeats=most, cheapest_within=(None, 0.1)[seed > 7], seed=seed)
    slots = [Slot(owner, task, repeat) for (owner, task), count in np.ndenumerate(most) for repeat in range(count)]
    blocked = [slot for slot in slots[1:] if chance.random() < 0.2]
    score = (lambda: 0.0, lambda: float(chance.integers(2)), lambda: chance.normal(-900, 50), chance.random)[seed // 3]
    done, flying = [], []
    while not (chosen := next_round(search, Progress(done + flying, blocked), 3)).stop:
        flying += [Trial(*choice[:3], purpose=choice.purpose) for choice in chosen.trials]
        landed = flying.pop(chance.integers(len(flying)))
        done.append(landed._replace(score=score(), cost=(0.0, None, chance.random())[chance.integers(1 + seed % 3)]))
    assert not flying and chosen.stop in ("sure", "exhausted")
    assert not Counter(trial[:3] for trial in done) - Counter(set(slots) - set(blocked))
    standing = standing_of(search, Progress(done, blocked))
    assert math.isfinite(standing.score.value) and standing.entries[0].n_trials


def test_money_for_trials_in_flight_is_set_aside():
    search = grid(4, expected_costs=[2.0] * 4)
    first = next_round(search, Progress((), (), 7, 7), 10).trials
    assert [choice.expected_cost for choice in first] == approx([2, 2, 2], rel=0.1)
    flying = [Trial(*choice[:3], purpose=choice.purpose) for choice in first]
    waiting = next_round(search, Progress(flying, (), 7, 7), 10)
    assert (waiting.trials, waiting.stop, standing_of(search, Progress(flying))) == ((), None, None)


def test_trials_paid_for_before_can_settle_it_for_nothing():
    search, result = grid(3, tasks=60), passing([0.2, 0.9, 0.2])
    paid = [Trial(owner, task, 0, *result(owner, task)) for owner in range(3) for task in range(60)]
    progress, stop = run(search, result, allowance=100, trials=paid)
    standing = standing_of(search, progress)
    assert (stop, progress.trials, standing.winner) == ("sure", paid, 1)
    assert (standing.score.n, standing.score.held_out) == (60, False)
    assert standing.score.low < binomtest(int(sum(t.score for t in paid[60:120])), 60).proportion_ci().low


def test_the_cheapest_within_the_margin_is_picked():
    search = grid(4, tasks=600, cheapest_within=0.2)
    progress, stop = run(search, passing([0.9, 0.85, 0.3, 0.85], [4, 1, 0.2, 2]), allowance=1500, wanted=30)
    assert (stop, standing_of(search, progress).winner) == ("sure", 1)


def test_narrowing_favours_tasks_that_tell_configurations_apart():
    search, coin = grid(20, tasks=120, cheapest_within=0.01), passing([0.5] * 20)
    trials = run(search, lambda o, t: coin(o, t) if t % 3 == 2 else (t % 3, 1), allowance=400)[0].trials
    narrowed = [trial.task % 3 == 2 for trial in trials if trial.purpose == "narrow"]
    assert np.mean(narrowed) > 0.45, "they are a third of the tasks"


def test_narrowing_favours_cheap_tasks():
    search, coin = grid(20, tasks=120, cheapest_within=0.01), passing([0.5] * 20)
    trials = run(search, lambda o, t: (coin(o, t)[0], 1 + 4 * (t % 2)), allowance=700)[0].trials
    assert np.mean([trial.task % 2 for trial in trials if trial.purpose == "narrow"]) < 0.35, "half are dear"


@pytest.mark.parametrize("dull", [(1.0, 1.0), (0.0, 1.0), (None, 9.0)], ids=["all pass", "all fail", "dear"])
def test_halving_puts_off_tasks_known_to_teach_little_for_their_cost(dull):
    def result(owner, task):
        score, cost = (None, 1.0) if task % 2 else dull
        return float((owner + task // 2) % 2) if score is None else score, cost

    paid = [Trial(owner, task, 0, *result(owner, task)) for owner in range(6) for task in range(60)]
    trials = run(grid(12, tasks=60, repeats=2), result, allowance=100, trials=paid)[0].trials
    assert {trial.task % 2 for trial in trials if trial.purpose == "narrow"} == {1}


@pytest.mark.thorough
def test_one_task_and_many_repeats_find_the_best_of_thousands_by_their_axis_values():
    search, chance = grid(5, 5, 5, 4, 4, tasks=1, repeats=20), random.Random(0)
    truth = [100 + 3 * sum(int(value[1]) for value in labels.values()) for labels in search.configurations]
    progress, _ = run(search, lambda owner, _: (chance.gauss(truth[owner], 4), 1), allowance=300, wanted=40)
    standing = standing_of(search, progress)
    assert len({trial.configuration for trial in progress.trials}) < 200
    assert truth[standing.winner] == max(truth)
    assert standing.score.low < max(truth) < standing.score.high


@pytest.mark.thorough
def test_where_all_are_equal_the_winner_is_not_flattered():
    found = []
    for seed in range(60):
        search = grid(12, tasks=200, seed=seed)
        found.append(standing_of(search, run(search, passing([0.5] * 12, seed=seed), 150, wanted=50)[0]))
    assert sum(each.score.low <= 0.5 <= each.score.high for each in found) >= 56
    assert sum(each.lead.low <= 0 <= each.lead.high for each in found) >= 56
    assert np.mean([each.score.value for each in found]) == approx(0.5, abs=0.05)
    assert not any(each.sure for each in found)


def test_the_findings_get_the_same_slots_whoever_wins():
    def usable(rates):
        search = grid(6, tasks=200)
        progress, _ = run(search, passing(rates), allowance=100)
        progress, _ = run(search, passing(rates), allowance=400, trials=progress.trials)
        return {trial[:3] for trial, kept in zip(progress.trials, unbiased(search, progress), strict=True) if kept}

    slots = usable([0.9, 0.2, 0.2, 0.2, 0.2, 0.2])
    assert slots == usable([0.2, 0.2, 0.2, 0.2, 0.6, 0.7])
    assert set(Counter(task for _, task, _ in slots).values()) == {6} and len(slots) == 42


def test_the_findings_get_every_trial_of_a_grid_that_has_run_in_full():
    trials = [Trial(owner, task, 0, 1.0, 1.0, "narrow") for owner in range(2) for task in range(3)]
    assert unbiased(grid(2, tasks=3), Progress(trials)) == [True] * 6
    assert unbiased(grid(2, tasks=3), Progress([*trials[:4], trials[4]._replace(purpose=None)])) == [False] * 4 + [True]
