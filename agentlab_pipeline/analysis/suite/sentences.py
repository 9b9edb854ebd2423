"""A suite's findings in plain sentences, which the terminal, the dashboard and the report share."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import polars as pl

from agentlab_pipeline.analysis.caveats import conduct_caveats
from agentlab_pipeline.analysis.grip import grip_rows
from agentlab_pipeline.analysis.recommend import NEARLY
from agentlab_pipeline.analysis.scale import SOLVE_RATE
from agentlab_pipeline.analysis.sentences import SYNTHETIC, Sentence
from agentlab_pipeline.analysis.subverted import subverted_caveat, subverted_trials
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.wording import counted, figure, having, listed, percent, price
from agentlab_pipeline.core.table import Row

_MOST_NAMED = 3


def sentences(suite: Suite) -> list[Sentence]:
    parts: dict[str, Iterable[str]] = {"overview": _overview(suite)}
    if suite.n_trials:
        ranked = suite.higher_is_better
        parts |= {
            "recommendation": chain(_recommendation(suite) if ranked else (), suite.progress),
            "effect": chain(_behind(suite) if ranked else (), _clear(suite)),
            "unclear": chain(_tied(suite) if ranked else (), _unclear(suite)),
            "caveat": _caveats(suite),
        }
    return [Sentence(kind, text) for kind, texts in parts.items() for text in texts]


def _overview(suite: Suite) -> Iterator[str]:
    if suite.synthetic:
        yield SYNTHETIC
    if not suite.n_trials:
        yield f"No trial has a value for {suite.metric}."
        return
    size = f"{counted(suite.leaderboard.height, 'configuration')} on {counted(suite.n_tasks, 'task')}"
    meaning = " A trial is solved when its result works." * (suite.metric == "works")
    yield f"The suite has {size}, in {counted(suite.n_trials, 'trial')}.{meaning}"


def _name(row: Row) -> str:
    return f"[{row['configuration']}]"


def _standing(suite: Suite, row: Row) -> str:
    scale = suite.scale
    ends = scale.levels(row["ci_low"], row["ci_high"])
    level, of = scale.level(row["score"]), "tasks" if suite.n_tasks > 1 else "its trials"
    result = f"solves {level} of {of}" if scale is SOLVE_RATE else f"scores {level}"
    cost = "" if row["cost"] is None else f" at {price(row['cost'], suite.cost)} a trial"
    return f"{result}{f' (95% interval {ends})' * bool(ends)}{cost}"


def _recommendation(suite: Suite) -> Iterator[str]:
    chosen, rows = suite.recommendation, suite.leaderboard.to_dicts()
    if chosen is None:
        cause = "none solves any task" if suite.leaderboard["comparable"].all() else "they share no task"
        yield f"No configuration is recommended, because {cause}."
        return
    rows = [row for row in rows if row["comparable"]]
    if len(rows) == 1:
        yield f"The only configuration {_standing(suite, chosen)}."
        return
    yield f"Use {_name(chosen)}: it {_standing(suite, chosen)}{_saving(suite, chosen, rows)}."
    if suite.scale is not SOLVE_RATE and (rows[0]["solve_rate"] or 0) <= 0.5 < (chosen["solve_rate"] or 0):
        rates = f"{percent(rows[0]['solve_rate'] or 0)} of its trials, against {percent(chosen['solve_rate'])}"
        yield f"{_name(rows[0])} scores more, but works in only {rates}."
    elif chosen["rank"] > 1 and chosen["score"] >= NEARLY * rows[0]["score"]:
        yield f"It is the cheapest within {1 - NEARLY:.0%} of the best {suite.scale.noun}, and is not surely worse."
    if (expected := chosen["expected_score"]) is not None and expected < chosen["score"]:
        level = suite.scale.level(expected)
        if level != suite.scale.level(chosen["score"]):
            yield f"The pick of {len(rows):,} tends to look better than it is: expect about {level} on fresh tasks."


def _saving(suite: Suite, chosen: Row, rows: list[Row]) -> str:
    """Against the top scorer if that is dearer, else the dearest, else what it costs to be the best."""
    others = [row for row in rows if row["cost"] is not None and row["rank"] != chosen["rank"]]
    if chosen["cost"] is None or not others:
        return ""
    dearer = [row for row in others if row["cost"] > chosen["cost"]]
    if dearer:
        rival = dearer[0] if dearer[0]["rank"] == 1 else max(dearer, key=lambda row: row["cost"])
        saved, role = rival["cost"] - chosen["cost"], "top scorer" if rival["rank"] == 1 else "dearest"
        amount = f"{price(saved, suite.cost)} a trial ({saved / rival['cost']:.0%})"
        return f", and saves {amount} against the {role}, {_name(rival)}"
    rival = others[0]
    if not (extra := chosen["cost"] - rival["cost"]):
        return f", the same cost as the next best, {_name(rival)}"
    more = f"{price(extra, suite.cost)} more than {_name(rival)}"
    if chosen["score"] <= rival["score"]:
        return f". As the dearest it saves nothing, and costs {more}{', which lacks tasks' * (not rival['complete'])}"
    lead = suite.scale.gap(chosen["score"] - rival["score"], signed=True)
    unsure = ". That lead is not yet sure" * (rival["tied_with_best"] and chosen["rank"] == 1)
    return f". As the dearest it saves nothing, and buys {lead} for {more}{unsure}"


def _axes(effects: pl.DataFrame) -> Iterator[list[Row]]:
    """Those with intervals, each with its highest value first."""
    tested = effects.filter(((pl.count("gap_ci_low") == pl.len() - 1) & pl.col("caveat").is_null()).over("axis"))
    return (
        values.sort(pl.col("gap_ci_low").is_not_null(), maintain_order=True).to_dicts()
        for values in tested.partition_by("axis")
    )


def _behind(suite: Suite) -> Iterator[str]:
    board = suite.leaderboard
    if behind := board.height - int(board["tied_with_best"].sum()):
        which = (
            "every other configuration"
            if behind == board.height - 1
            else f"{behind:,} of the {board.height - 1:,} others"
        )
        yield f"{_name(board.row(0, named=True))} is surely better than {which}."


def _clear(suite: Suite) -> Iterator[str]:
    scale = suite.scale
    for best, *_, worst in _axes(suite.effects):
        if best["clear"]:
            ends = scale.gaps(-worst["gap_ci_high"], -worst["gap_ci_low"])
            values = f"{having(best['value'])} than {having(worst['value'])} (95% interval {ends})"
            yield f"{best['axis']} matters: {scale.name} is {scale.gap(-worst['gap'])} higher {values}."
        if best["differs_between_tasks"]:
            yield _where_it_differs(suite, best, worst)
    for dearest, *_, cheapest in _axes(suite.effects_on(suite.cost)) if suite.cost else ():
        if dearest["clear"]:
            more, least, most = (price(-cheapest[name], suite.cost) for name in ("gap", "gap_ci_high", "gap_ci_low"))
            values = f"{having(dearest['value'])} than {having(cheapest['value'])} (95% interval {least} to {most})"
            yield f"{dearest['axis']} changes the cost: a trial costs {more} more {values}."


def _where_it_differs(suite: Suite, best: Row, worst: Row) -> str:
    by_task = suite.compare(best["axis"], worst["value"], best["value"]).by_task
    up, down = by_task.filter(pl.col("difference") > 0).reverse(), by_task.filter(pl.col("difference") < 0)
    sides = [
        f"{word} on {counted(rows.height, 'task')} (most on {listed(rows['task'].head(_MOST_NAMED))})"
        for word, rows in (("higher", up), ("lower", down))
        if rows.height
    ]
    if level := by_task.height - up.height - down.height:
        sides.append(f"the same on {level:,}")
    values = f"With {best['axis']}={best['value']} in place of {worst['value']}"
    return f"The effect of {best['axis']} differs between tasks. {values}, {suite.scale.name} is {listed(sides)}."


def _tied(suite: Suite) -> Iterator[str]:
    scale = suite.scale
    best, *rivals = suite.leaderboard.filter("tied_with_best", "comparable").to_dicts()
    if rivals:
        names = listed([*map(_name, rivals[:_MOST_NAMED]), *_more(len(rivals) - _MOST_NAMED)])
        yield f"{names} cannot be told from the best, {_name(best)}."
    chosen = suite.recommendation
    if chosen and chosen["cost"] is not None and chosen["rank"] > 1 and chosen["gap_ci_low"] is not None:
        yield f"The recommended one may be up to {scale.gap(-chosen['gap_ci_low'])} behind.{_settling(suite, chosen)}"
    elif chosen and (
        cheaper := [r for r in rivals if None not in (r["cost"], best["cost"]) and r["cost"] < best["cost"]]
    ):
        rival = min(cheaper, key=lambda row: row["cost"])
        share = f"{1 - rival['cost'] / best['cost']:.0%}"
        if rival["gap"] < 0 and rival["n_tasks"] >= NEARLY * suite.n_tasks:
            standing = f"and is {scale.gap(-rival['gap'])} behind so far.{_settling(suite, rival)}"
            yield f"{_name(rival)} costs {share} less, {standing}"
        elif not rival["complete"]:
            lacking = counted(suite.n_tasks - rival["n_tasks"], "task")
            yield f"{_name(rival)} may cost {share} less. Run it on the {lacking} that it has not met."


def _unclear(suite: Suite) -> Iterator[str]:
    scale = suite.scale
    for highest, *others in _axes(suite.effects):
        if not highest["clear"]:
            lowest, most = others[-1], max(-row["gap_ci_low"] for row in others)
            ends = scale.gaps(-lowest["gap_ci_high"], -lowest["gap_ci_low"])
            seen = f"{scale.gap(-lowest['gap'])} higher {having(highest['value'])} than {having(lowest['value'])}"
            seen = seen if lowest["gap"] else f"the same {having(highest['value'])} as {having(lowest['value'])}"
            chance = ", but among this many comparisons that can be chance" * (lowest["gap_ci_high"] < 0)
            yield (
                f"The effect of {highest['axis']} is unclear: {scale.name} is {seen} (95% interval {ends}){chance}."
                f" It could be as large as {scale.gap(most)}.{_settling(suite, lowest)}"
            )
    for dearest, *others in _axes(suite.effects_on(suite.cost)) if suite.cost else ():
        if not dearest["clear"] and (most := max(-row["gap_ci_low"] for row in others)):
            reach = f"it could be up to {price(most, suite.cost)} a trial"
            yield f"What {dearest['axis']} does to the cost is unclear: {reach}."


def _more(count: int) -> list[str]:
    return [f"{count:,} more"] * (count > 0)


def _settling(suite: Suite, row: Row) -> str:
    if row["tasks_to_settle"] is None:
        return ""
    usd = row["usd_to_settle"]
    money = "" if usd is None else f", for about {price(usd, suite.cost, like=1000 if usd >= 10 else None)}"
    return f" About {counted(row['tasks_to_settle'], 'more task')} would settle it{money}."


def _caveats(suite: Suite) -> Iterator[str]:
    results, board = suite.results, suite.leaderboard
    yield from subverted_caveat(results.experiment)
    if subverted_trials(results.experiment).height:
        tasks = results.task_of_trial.filter(results.experiment.trials["subverted"]).unique().sort()
        yield f"Those trials are of {listed(tasks)}."
    if (apart := board.filter(~pl.col("comparable"))).height:
        yield (
            f"{listed(map(_name, apart.to_dicts()))} cannot be compared with {_name(board.row(0, named=True))},"
            " for want of a task in common. Each is scored on its own tasks. Check that the tasks' names agree."
        )
    if barely := int(board.height - results.established(suite.metric).sum()):
        yield f"The axes' effects leave out {counted(barely, 'configuration')} with under a third of the tasks."
    matrix = results.matrix(suite.metric)
    is_percent = suite.higher_is_better and matrix.means.min() >= 0 and 1 < matrix.means.max() <= 100
    if is_percent and board.select(((pl.col("ci_low") < 0) | (pl.col("ci_high") > 100)).any()).item():
        yield f"Intervals keep to a range only for a score from 0 to 1. If {suite.metric} is out of 100, divide it."
    if (partial := board.filter(~pl.col("complete")).sort("n_tasks", "rank")).height and apart.is_empty():
        counts = [f"{_name(row)} has met {row['n_tasks']:,}" for row in partial.head(_MOST_NAMED).to_dicts()]
        yield (
            f"Of the {counted(suite.n_tasks, 'task')}, {listed([*counts, *_more(partial.height - _MOST_NAMED)])}."
            " Such a score allows for how hard the other tasks are, and is ranked by what it could fall to."
        )
    if suite.cost and (unpriced := board.filter(pl.col("cost").is_null())).height:
        yield f"The frontier leaves out {listed(map(_name, unpriced.to_dicts()))}, for want of a cost."
    for (caveat,), rows in suite.effects.drop_nulls("caveat").group_by("caveat", maintain_order=True):
        yield f"For {listed(rows['axis'].unique(maintain_order=True))} there is {caveat}."
    for who, names in zip(("Every", "No"), uninformative_tasks(suite), strict=True):
        if names:
            yield (
                f"{who} trial solves {len(names):,} of the {counted(suite.n_tasks, 'task')}, so"
                f" {'they' if names[1:] else 'it'} cannot tell configurations apart: {listed(names)}."
            )
    yield from conduct_caveats(results.experiment, grip_rows(results.experiment))
    yield from suite.notes


def uninformative_tasks(suite: Suite) -> tuple[list[str], list[str]]:
    """Those that every trial solves, and those that none does, where two configurations or more have met them."""
    if not (solved := suite.results.solved):
        return [], []
    matrix, names = suite.results.matrix(solved), suite.results.task_names(solved)
    met, total = matrix.met.sum(axis=1), matrix.means.sum(axis=1)
    always, never = (names.gather(np.flatnonzero((total == end) & (met > 1))).to_list() for end in (met, 0))
    # A score with partial credit can still tell them apart.
    scores = suite.results.matrix(suite.metric)
    differs = np.ma.masked_array(scores.means, scores.met == 0).ptp(axis=1).filled(0) > 0
    telling = set(suite.results.task_names(suite.metric).gather(np.flatnonzero(differs)))
    return [name for name in always if name not in telling], [name for name in never if name not in telling]


def answers(suite: Suite, budget: float | None, target: float | None) -> Iterator[Sentence]:
    is_rate = suite.scale is SOLVE_RATE
    asked = {}
    if budget is not None:
        asked["best", f"costs at most {price(budget, suite.cost)} a trial"] = suite.best_within(budget)
    if target is not None:
        goal = f"a solve rate of {100 * target:g}%" if is_rate else f"a {suite.metric} of {figure(target)}"
        asked["cheapest", f"reaches {goal}"] = suite.cheapest_reaching(target)
    for (which, condition), row in asked.items():
        if row is None:
            slip = which == "cheapest" and suite.metric in suite.results.scores and (target or 0) > 1
            yield Sentence("caveat", f"No configuration {condition}.{' Write 80% as 0.8.' * slip}")
        else:
            text = f"The {which} configuration that {condition} is {_name(row)}: it {_standing(suite, row)}."
            yield Sentence("recommendation", text)
