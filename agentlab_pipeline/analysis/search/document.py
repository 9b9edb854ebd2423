"""A search's standing, and replays of a search, as `--json` gives them."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from agentlab_pipeline.analysis.document import Document
from agentlab_pipeline.analysis.scale import Scale
from agentlab_pipeline.analysis.search.check import Estimate
from agentlab_pipeline.analysis.search.records import Search
from agentlab_pipeline.analysis.search.replay import Replay, Table
from agentlab_pipeline.analysis.search.rounds import STOPS
from agentlab_pipeline.analysis.search.sentences import goal_of, sentences
from agentlab_pipeline.analysis.search.standing import Standing
from agentlab_pipeline.analysis.wording import cell_name, counted, percent


def standing_document(search: Search, standing: Standing) -> Document:
    names = search.configurations
    return {
        "winner": names[standing.winner],
        **_estimate(standing.score, "score", ""),
        "runner_up": None if standing.runner_up is None else names[standing.runner_up],
        **_estimate(standing.lead, "lead", "lead_"),
        "probability": standing.probability,
        "sure": standing.sure,
        "in_the_running": [
            {"axes": names[entry.configuration]}
            | {name: getattr(entry, name) for name in ("probability", "score", "cost", "n_trials")}
            for entry in standing.in_the_running
        ],
        "trials_to_settle": standing.trials_to_settle,
        "usd_to_settle": standing.usd_to_settle,
    }


def replays_document(table: Table, replays: Sequence[Replay], scale: Scale, *, in_dollars: bool) -> Document:
    """Sets each replay against the whole table, which no replay has seen. Some replay must have a pick."""
    search, whole = replays[0].search, float(table.charge.sum())
    answer, every = table.answer(search.cheapest_within), [_replay(table, each) for each in replays]
    rows = [row for row in every if row["winner"]]
    summary = {
        "table": {
            "n_configurations": len(table.configurations),
            "n_tasks": len(table.tasks),
            "n_trials": len(table.score),
            "cost_usd": whole,
            "answer": table.configurations[answer],
            "score": float(table.scores[answer]),
        },
        "mean_spent_usd": (spent := fmean(row["spent_usd"] for row in rows)),
        "mean_saved_usd": max(0.0, whole - spent),
        "mean_regret": fmean(row["regret"] for row in rows),
        "share_right": fmean(row["winner"] == table.configurations[answer] for row in rows),
    }
    said = _against_the_table(summary, rows, goal_of(search, scale), scale, in_dollars)
    if len(replays) == 1 and (standing := replays[0].standing):
        said = [STOPS[replays[0].stop], *sentences(search, standing, scale, in_dollars=in_dollars), *said]
    if empty := len(every) - len(rows):
        said.append(f"Left out, since the budget did not pay for the first trial: {counted(empty, 'replay')}.")
    return summary | {"replays": every, "findings": said}


def _estimate(estimate: Estimate | None, name: str, prefix: str) -> Document:
    return dict(
        zip(
            (name, f"{prefix}ci_low", f"{prefix}ci_high", f"{prefix}ci_n", f"{prefix}held_out"),
            estimate or [None] * 5,
            strict=True,
        )
    )


def _replay(table: Table, replay: Replay) -> Document:
    bought = {
        "seed": replay.search.seed,
        "spent_usd": replay.spent,
        "n_trials": len(replay.progress.trials),
        "stopped": replay.stop,
    }
    if not replay.standing:
        return {"winner": None} | bought
    score = float(table.scores[replay.standing.winner])
    against = {"table_score": score, "regret": float(table.scores.max()) - score}
    return standing_document(replay.search, replay.standing) | bought | against


def _against_the_table(summary: Document, rows: list[Document], goal: str, scale: Scale, in_dollars: bool) -> list[str]:
    def money(amount: float) -> str:
        return f"${amount:,.2f}" if in_dollars else counted(round(amount), "trial")

    table, saved, average = summary["table"], summary["mean_saved_usd"], " on average" * (len(rows) > 1)
    said = [f"By the whole table, {goal} is {cell_name(table['answer'])}, at {scale.level(table['score'])}."]
    if len(rows) > 1:
        stops = Counter(row["stopped"] for row in rows)
        said.append(
            f"The search picked it in {percent(summary['share_right'])} of {len(rows):,} replays. It was sure in"
            f" {stops['sure']:,}, and ran out of money in {stops['spent']:,}."
        )
    else:
        said.append("The search picked it." if summary["share_right"] else "The search picked another.")
    if summary["mean_regret"]:
        said.append(f"By the whole table, its pick is {scale.gap(summary['mean_regret'])} below the best{average}.")
    if whole := table["cost_usd"]:
        said.append(
            f"It spent {money(summary['mean_spent_usd'])}{average}, and the whole table cost {money(whole)}. That"
            f" saves {money(saved)}, or {percent(saved / whole)}."
        )
    return said
