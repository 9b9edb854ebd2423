"""The tables of a search's standing: `searches`, `search_standing` and `search_trials`."""

import json
from collections.abc import Callable

import polars as pl

from agentlab_pipeline.analysis.wording import cell_name
from agentlab_pipeline.core.table import Column, Row, Table, count, flag, number, text
from agentlab_pipeline.findings.finding import Finding
from agentlab_pipeline.findings.search.answer import SearchAnswer
from agentlab_pipeline.findings.study import COST_METRIC, Study
from agentlab_pipeline.store.warehouse.schema import CELL_ID, GRID, SYNTHETIC

_TYPES = {"BIGINT": pl.Int64, "DOUBLE": pl.Float64, "BOOLEAN": pl.Boolean, "VARCHAR": pl.String}


def _finding(
    name: str, comment: str, columns: dict[str, Column], rows_of: Callable[[SearchAnswer], list[Row]]
) -> Finding:
    def rows(study: Study) -> pl.DataFrame:
        if not study.search:
            return pl.DataFrame()
        found = pl.DataFrame(rows_of(study.search), {name: _TYPES[column.type] for name, column in columns.items()})
        return found.with_columns(grid=pl.lit(study.grid.name), synthetic=study.search.synthetic)

    return Finding(Table(name, comment, GRID | columns | SYNTHETIC), rows, of_search=True)


def _search(answer: SearchAnswer) -> list[Row]:
    found = answer.document()
    names = {key: cell_name(found[key]) for key in ("winner", "runner_up") if found.get(key)}
    return [
        found
        | names
        | {
            "axes": found["winner"] and json.dumps(found["winner"], ensure_ascii=False),
            "in_the_running": len(found.get("in_the_running", answer.search.configurations)),
            "n_awaited": len(answer.awaited),
            "stop": answer.stop,
            "reason": answer.reason,
            "answer": " ".join(answer.sentences),
        }
    ]


def _standing(answer: SearchAnswer) -> list[Row]:
    return [
        entry._asdict()
        | {
            "rank": rank,
            "configuration": cell_name(labels := answer.search.configurations[entry.configuration]),
            "axes": json.dumps(labels, ensure_ascii=False),
            "spent_usd": entry.spent,
        }
        for rank, entry in enumerate(answer.standing.entries if answer.standing else (), 1)
    ]


SEARCHES = _finding(
    "searches",
    "Each search's answer: one row per searched grid.",
    {
        "winner": text("The pick. Null until a trial is scored."),
        "axes": text("The same, as a JSON object."),
        "cheapest_within": number("The goal's margin. Null where it seeks the best."),
        "metric": text("Which score: the one that all the tasks share."),
        "score": number("The pick's, measured so that its having won does not flatter it."),
        "ci_low": number("The lower end of its 95% interval. Null while it has too few fresh trials."),
        "ci_high": number("Its upper end."),
        "held_out": flag("The score comes only from trials that did not help to choose it."),
        "runner_up": text("The other configuration with the highest score."),
        "lead": number("The pick's score minus that one's."),
        "lead_ci_low": number("The lower end of its 95% interval."),
        "lead_ci_high": number("Its upper end."),
        "probability": number("That the pick is the answer, or as good as it."),
        "sure": flag("That is high enough to stop."),
        "in_the_running": count("The configurations that could still be the answer, the pick included."),
        "n_configurations": count("All of them."),
        "n_trials": count("The scored trials that it has, whichever grid paid."),
        "n_awaited": count("Those that it has chosen, and that have not ended."),
        "most_trials": count("Those of the whole grid."),
        "spent_usd": number("From the grid's allowance."),
        "trials_to_settle": count("Roughly how many more would make it sure."),
        "usd_to_settle": number("What those would cost."),
        "stop": text("As in `search_rounds`. Null where it has not stopped."),
        "reason": text("The same, as a sentence."),
        "answer": text("All of this, in sentences."),
    },
    _search,
)

SEARCH_STANDING = _finding(
    "search_standing",
    "What each search makes of each configuration, also of one that it never ran: one row per grid and configuration.",
    {
        "rank": count("From 1: the pick, and then the likeliest."),
        "configuration": text("Its value on each axis that the grid varies."),
        "axes": text("The same, as a JSON object."),
        "state": text("leading, running or out."),
        "probability": number("That it is the answer."),
        "score": number("The search's estimate. Quote the pick's from `searches`, since this one helped to choose it."),
        "low": number("The lower end of the middle 95% of that estimate."),
        "high": number("Its upper end."),
        "cost": number(f"Its expected {COST_METRIC} a trial."),
        "n_trials": count("Its trials that have a score."),
        "spent_usd": number(f"Their {COST_METRIC}."),
    },
    _standing,
)

SEARCH_TRIALS = _finding(
    "search_trials",
    "Which trials of a searched grid may go into a mean: one row per grid and row of `trials`.",
    CELL_ID
    | {
        "repeat": count("From 1."),
        "purpose": text("As in `search_decisions`. Null where no search chose it."),
        "unbiased": flag("No score helped to choose it. The other tables of findings use only these."),
    },
    lambda answer: answer.trials.to_dicts(),
)
