"""Runs the replays, and shows them."""

import math
from pathlib import Path

from agentlab_pipeline.analysis.scale import SOLVE_RATE, Scale
from agentlab_pipeline.analysis.search.document import replays_document
from agentlab_pipeline.analysis.search.replay import replay
from agentlab_pipeline.analysis.sentences import Sentence
from agentlab_pipeline.analysis.table_file.read import table_to_replay
from agentlab_pipeline.analysis.tables import Asked, name_of, open_table
from agentlab_pipeline.cli.output import print_json
from agentlab_pipeline.cli.report import print_picks, print_running, print_sentences
from agentlab_pipeline.core.errors import BadInputError


def replay_files(
    paths: list[Path], options: Asked, budget: float | None, margin: float | None, seeds: range, as_json: bool
) -> None:
    trials = open_table(paths, options)
    columns = trials.columns
    if margin is not None and not columns.cost:
        raise BadInputError("--cheapest-within needs a --cost.")
    table, notes = table_to_replay(trials, name_of(paths))
    if margin is not None and margin >= 1 and table.bounded:
        raise BadInputError(f"{columns.metric} runs from 0 to 1, so write a margin of 3 points as 0.03.")
    if not columns.cost:
        notes.append("With no --cost, each trial costs 1, so the budget is a number of trials.")
    scale = SOLVE_RATE if set(table.score) <= {0, 1} else Scale(columns.metric)
    replays = [replay(table, math.inf if budget is None else budget, seed, margin) for seed in seeds]
    if not any(each.standing for each in replays):
        raise BadInputError(f"--max-spend did not pay for the first trial. The mean cost is {table.charge.mean():.3g}.")
    document = replays_document(table, replays, scale, in_dollars=bool(columns.cost))
    if as_json:
        asked = {"metric": columns.metric, "cost": columns.cost, "max_spend_usd": budget, "cheapest_within": margin}
        print_json(asked | document | {"notes": notes})
        return
    if len(replays) == 1:
        print_running(document["replays"][0], scale, columns.cost)
    else:
        print_picks([each for each in document["replays"] if each["winner"]], scale)
    kinds = {"caveat": notes, "overview": document["findings"]}
    print_sentences(Sentence(kind, text) for kind, texts in kinds.items() for text in texts)
