"""The search beside equal shares and successive halving: regret, money, a planted grid, coverage and speed.

Run: python benchmarks/search.py SWE_BENCH.csv TERMINAL_BENCH.csv [--replays N] [--tuning] [--only PART]
"""

import argparse
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit
from search_baselines import Pick, equal_shares, halving
from search_tables import Simulated, simulated, swe_bench_half, terminal_bench

from agentlab_pipeline.analysis.inference import wilson
from agentlab_pipeline.analysis.search.records import Progress, Search, Trial
from agentlab_pipeline.analysis.search.replay import Table, replay
from agentlab_pipeline.analysis.search.rounds import next_round
from agentlab_pipeline.analysis.search.standing import Standing, standing_of
from agentlab_pipeline.grid.designs.optimal import optimal
from agentlab_pipeline.grid.space import Space

BASELINES = {"equal shares": equal_shares, "halving": halving}
# A baseline's replay is far quicker than the search's, so it gets this many times as many.
MORE = 5
SHARES = (0.025, 0.05, 0.1)
PLANTED, PLANTED_TASKS = (5, 5, 5, 4, 4), 500
PLANTED_TRIALS = (1000, 2000, 3000, 4000, 6000, 8000)
DESIGN_TRIALS = (4000, 8000, 16_000, 32_000, 64_000, 128_000)
DESIGN_SIZES = (100, 400)
# Each with the share of its table's cost that the search may spend.
SIMULATIONS: dict[str, tuple[Callable[[int], Simulated], float]] = {
    "24 equal, 100 tasks": (partial(simulated, (4, 3, 2), 100, spread=0), 0.15),
    "24 unequal, 100 tasks": (partial(simulated, (4, 3, 2), 100), 0.15),
    "24 equal, 20 tasks": (partial(simulated, (4, 3, 2), 20, spread=0), 0.5),
    "24 unequal, 20 tasks": (partial(simulated, (4, 3, 2), 20), 0.5),
    "2 equal, 100 tasks": (partial(simulated, (2,), 100, spread=0), 0.7),
    "120 equal, 20 tasks, 3 repeats": (partial(simulated, (6, 5, 4), 20, repeats=3, spread=0), 0.07),
    "80 unequal, 89 tasks, 5 repeats": (
        partial(simulated, (80,), 89, repeats=5, spread=1.3, priced=False, per_task=2.5),
        0.04,
    ),
    "24 equal, 1 task, graded": (partial(simulated, (4, 3, 2), 1, repeats=50, spread=0, graded=True), 0.15),
    "24 unequal, 1 task, graded": (partial(simulated, (4, 3, 2), 1, repeats=50, graded=True), 0.15),
}


class Point(NamedTuple):
    """Of a method at a budget."""

    spent: float
    regret: float
    error: float


def point(truth: np.ndarray, winners: Sequence[int], spent: Sequence[float]) -> Point:
    regrets = 100 * (truth.max() - truth[list(winners)])
    return Point(float(np.mean(spent)), float(regrets.mean()), float(regrets.std() / len(regrets) ** 0.5))


def reach(spent: Sequence[float], regrets: Sequence[float], goal: float, form: str) -> str:
    """The spend from which the regret stays at or below the goal, interpolated on its logarithm."""
    above = [at for at, regret in enumerate(regrets) if regret > goal]
    if not above:
        return f"under {spent[0]:{form}}"
    if (at := above[-1]) == len(regrets) - 1:
        return f"over {spent[-1]:{form}}"
    part = (regrets[at] - goal) / (regrets[at] - regrets[at + 1])
    return f"{spent[at] * (spent[at + 1] / spent[at]) ** part:{form}}"


def real_table(name: str, table: Table, replays: int) -> None:
    whole, truth = table.charge.sum(), table.scores
    print(f"\n{name}: {len(truth)} configurations. Mean regret in points, by share of the table's cost")
    curves: dict[str, list[Point]] = {method: [] for method in ("search", *BASELINES)}
    standings, picks = [], {method: [] for method in BASELINES}
    for share in (0.0125, *SHARES, 0.2):
        if share <= SHARES[-1]:
            found = [replay(table, share * whole, seed) for seed in range(replays)]
            standings += [each.standing for each in found]
            curves["search"].append(point(truth, *zip(*((e.standing.winner, e.spent) for e in found), strict=True)))
        for method, run in BASELINES.items():
            own = [run(table, share * whole, seed) for seed in range(MORE * replays)]
            curves[method].append(point(truth, [each.winner for each in own], [each.spent for each in own]))
            picks[method] += own * (share <= SHARES[-1])
        last = {method: curve[-1] for method, curve in curves.items() if share <= SHARES[-1] or method != "search"}
        line = ", ".join(f"{method} {each.regret:.2f} ± {each.error:.2f}" for method, each in last.items())
        if "search" in last and last["halving"].regret:
            line += f"; {last['search'].regret / last['halving'].regret:.2f} of halving's"
        print(f"  {share:6.2%}  {line}", flush=True)
    goal = curves["equal shares"][-1].regret
    for method in ("search", "halving"):
        spent, regrets, _ = np.array(curves[method]).T
        needed = reach(spent / whole / 0.2, regrets, goal, ".2f")
        print(f"  {method} reaches the regret of equal shares at 20% with {needed} of their money")
    coverage(standings, [truth] * len(standings), {m: [(each, truth) for each in own] for m, own in picks.items()})


def coverage(standings: list[Standing], truths: list[np.ndarray], picks: dict[str, list[tuple]]) -> None:
    rows = []
    for standing, truth in zip(standings, truths, strict=True):
        score, lead, real = standing.score, standing.lead, truth[standing.winner]
        holds = [
            each.low is None or each.low <= value <= each.high
            for each, value in ((score, real), (lead, real - truth[standing.runner_up]))
        ]
        width = np.nan if score.low is None else score.high - score.low
        right = real >= truth.max() - standing.close
        rows.append(
            [*holds, width, score.value - real, standing.probability, right, standing.sure, standing.sure > right]
        )
    score, lead, width, bias, said, right, sure, wrong = np.nanmean(np.array(rows, float), axis=0)
    plain = ", ".join(f"{method} {np.mean([plainly_covers(*e) for e in own]):.1%}" for method, own in picks.items())
    print(f"  coverage: score {score:.1%}, lead {lead:.1%}; a plain interval after {plain}")
    print(f"  width {width:.3f}, bias {bias:+.3f}; said {said:.0%} likely and was right {right:.0%}", end="; ")
    print(f"sure {sure:.1%}, sure and wrong {wrong:.1%}", flush=True)


def plainly_covers(pick: Pick, truth: np.ndarray) -> bool:
    size, mean = len(pick.scores), pick.scores.mean()
    if set(pick.scores) <= {0, 1}:
        low, high = wilson(np.array(mean), np.array(size))
        return bool(low <= truth[pick.winner] <= high)
    return size < 2 or abs(mean - truth[pick.winner]) <= stdtrit(size - 1, 0.975) * pick.scores.std(ddof=1) / size**0.5


def simulations(replays: int) -> None:
    for name, (make, share) in SIMULATIONS.items():
        print(f"\n{name}")
        standings, truths, picks = [], [], {method: [] for method in BASELINES}
        for seed in range(replays):
            table, truth = make(seed)
            standings.append(replay(table, share * table.charge.sum(), seed).standing)
            truths.append(truth)
            for method, run in BASELINES.items():
                picks[method].append((run(table, share * table.charge.sum(), seed), truth))
        coverage(standings, truths, picks)


@cache
def design(size: int) -> list[int]:
    space = Space({f"axis{axis}": [f"v{code}" for code in range(count)] for axis, count in enumerate(PLANTED)}, [])
    rows = optimal(space, size, 0, repr).rows
    return [int(np.ravel_multi_index([int(value[1:]) for value in row], PLANTED)) for row in rows]


def by_design(table: Table, search: Search, size: int, trials: int) -> list[int]:
    """The best of the whole grid by an additive fit to the design's results, and by the search's own model."""
    rows, tasks = design(size), min(PLANTED_TASKS, trials // size)
    scores, columns = table.score.reshape(search.shape)[rows, :tasks], search.features.values
    additive = columns @ np.linalg.lstsq(columns[rows], scores.mean(axis=1))[0]
    done = [Trial(rows[row], task, 0, score, 1.0) for (row, task), score in np.ndenumerate(scores)]
    modelled = max(standing_of(search, Progress(done)).entries, key=lambda entry: entry.score)
    return [int(additive.argmax()), modelled.configuration]


def planted(grids: int) -> None:
    print(f"\n2,000 configurations on 500 tasks, {grids} planted grids. Mean regret in points, by trials")
    regrets: dict[str, dict[int, list[float]]] = {}

    def note(method: str, trials: int, truth: np.ndarray, winner: int) -> None:
        regrets.setdefault(method, {}).setdefault(trials, []).append(100 * (truth.max() - truth[winner]))

    for seed in range(grids):
        table, truth = simulated(PLANTED, PLANTED_TASKS, seed, priced=False, quirks=False)
        # One search, whose pick is read as it goes.
        found = replay(table, PLANTED_TRIALS[-1], seed)
        for trials in PLANTED_TRIALS:
            note("search", trials, truth, standing_of(found.search, Progress(found.progress.trials[:trials])).winner)
        for trials in DESIGN_TRIALS:
            for method, run in BASELINES.items():
                note(method, trials, truth, run(table, trials, seed).winner)
            for size in (size for size in DESIGN_SIZES if trials <= size * PLANTED_TASKS):
                winners = by_design(table, found.search, size, trials)
                for fit, winner in zip(("an additive fit", "the search's model"), winners, strict=True):
                    note(f"optimal: {size}, {fit}", trials, truth, winner)
    for method, curve in regrets.items():
        means = [float(np.mean(each)) for each in curve.values()]
        listed = ", ".join(f"{trials:,}: {mean:.2f}" for trials, mean in zip(curve, means, strict=True))
        print(f"  {method}: within a point at {reach(list(curve), means, 1, ',.0f')} trials ({listed})", flush=True)


def speed() -> None:
    print("\nChoosing a round at 2,000 configurations and 500 tasks, in CPU time")
    table = simulated(PLANTED, PLANTED_TASKS, 0).table
    found = replay(table, budget := 20_000 * table.charge.mean(), 0)
    for done in (2500, len(found.progress.trials) * 9 // 10):
        trials = found.progress.trials[:done]
        for wanted in (1, 4, 32, 256):
            began = time.process_time()
            search = Search(table.configurations, table.tasks, table.repeats)
            chosen = next_round(search, Progress(trials, (), budget, budget - sum(t.cost for t in trials)), wanted)
            took, count = time.process_time() - began, len(chosen.trials)
            print(f"  after {done:,} trials, {count} more: {took:.2f} s, or {took / 60 / count:.3%} of their time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("swe_bench", type=Path)
    parser.add_argument("terminal_bench", type=Path)
    parser.add_argument("--replays", type=int, default=100)
    parser.add_argument("--tuning", action="store_true", help="Use the tuning half, and nothing that is held out.")
    parser.add_argument("--only", choices=("swe-bench", "terminal-bench", "planted", "coverage", "speed"))
    asked = parser.parse_args()
    half = f"SWE-bench, the {'tuning' if asked.tuning else 'held-out'} half"
    parts = {
        "swe-bench": lambda: real_table(half, swe_bench_half(asked.swe_bench, tuning=asked.tuning), asked.replays),
        "terminal-bench": lambda: real_table("Terminal-Bench", terminal_bench(asked.terminal_bench), asked.replays),
        "coverage": lambda: simulations(asked.replays // 2),
        "speed": speed,
        "planted": lambda: planted(max(1, asked.replays // 20)),
    }
    for name, part in parts.items():
        if asked.only in (None, name) and not (asked.tuning and name == "terminal-bench"):
            part()


if __name__ == "__main__":
    main()
