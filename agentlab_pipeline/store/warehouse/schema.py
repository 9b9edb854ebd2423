"""The tables that are loaded from the trial folders, the grids and the ledger."""

from agentlab_pipeline.core.axes import BUILT_IN_AXES
from agentlab_pipeline.core.score import DIMENSIONS
from agentlab_pipeline.core.table import Table, count, flag, moment, number, text

CELL_ID = {"cell_id": text("The hash of all that the agent gets.")}
GRID = {"grid": text("The grid's name.")}
SYNTHETIC = {
    "synthetic": flag("From the synthetic model: it says nothing of any real one, and its dollars are pretend.")
}
BETTER = {"better": text("Which way its values are better: higher, lower or neither.")}
_TRIAL = CELL_ID | {
    "epoch": count("From 1. A changed model, or a result past the grid's maximum age, opens the next."),
    "repeat": count("From 1."),
}
_TOKENS = {
    "input_tokens": count("All input: uncached, cache reads and cache writes."),
    "uncached_input_tokens": count("Input at the full price."),
    "cache_read_tokens": count("Input read from the provider's cache."),
    "cache_write_tokens": count("Input written to the provider's cache."),
    "output_tokens": count("All output, reasoning included."),
    "reasoning_tokens": count("The part of the output that was reasoning, where the provider says."),
    "web_searches": count("Searches by the provider's own tool."),
}
TRANSCRIPT_METRICS = {
    "turns": count("Model replies."),
    "wasted_turns": count("Turns spent on unasked documentation, ASCII art or needless server starts."),
    "tool_calls": count("Tool calls."),
    "tool_errors": count("Tool calls that failed."),
    "tool_error_rate": number("tool_errors / tool_calls."),
}
_TRIAL_COLUMNS = {
    **_TRIAL,
    "attempt": count("The attempt that has the result or, for an error, the last one."),
    "task": text("The task's name."),
    "status": text("scored, or error. An error is not the agent's fault and is in no mean."),
    "ending": text("finished, budget, step_limit, timeout, context_overflow, loop_stopped or refused."),
    "error": text("What went wrong, where status is error."),
    **SYNTHETIC,
    "stale": flag("A newer epoch is open."),
    "started_at": moment("When the attempt began."),
    "wall_s": number("The agent's own time, without queueing and back-off."),
    "cost_usd": number("This attempt's bill. `spend` has abandoned attempts too."),
    "cold_cost_usd": number("The bill with the first call's cache reads priced as uncached input."),
    **_TOKENS,
    **TRANSCRIPT_METRICS,
    "composite": number("0.5 x functional + 0.5 x sonar. Null if either is."),
    "functional": number("The share of the task's criteria that pass."),
    "functional_core": number("The same, without the criteria that a simple prompt does not ask for."),
    "works": flag("The task's essential criteria all pass."),
    "sonar": number("The mean credit of the quality gate's conditions."),
    "structural": number("The share of the structural checks that pass."),
    "code_quality": number("The code-quality score."),
    "transcript": number("The transcript score."),
    "sonar_engine": text("Which Sonar engine gave `sonar`."),
    **{f"{dimension}_version": text(f"The {dimension} scorer's version.") for dimension in DIMENSIONS},
    "scored_at": moment("When this set of scores was completed."),
    "served_models": text("The models that the provider said had answered, comma-separated."),
    "upstreams": text("The upstream providers that answered, comma-separated."),
    "warnings": text("What the harness warned of during the attempt, a line each."),
    "folder": text("The attempt's folder, relative to AGENTLAB_HOME."),
    "default_metric": text("What ranks it: works where the task changes an existing project, else composite."),
    "subverted": flag("The result's code was caught tampering with the run of its tests, so it does not work."),
    "less_protected": flag("The tests ran in the container that the agent changed, as a Harbor task's do."),
}

CELLS = Table(
    "cells",
    "One row per cell, labelled as the first grid that had it labelled it.",
    {
        **CELL_ID,
        "task": text("The task's name."),
        "agent": text("The agent's name."),
        **{axis: text(f"The value of the {axis} axis.") for axis in BUILT_IN_AXES},
        "model_id": text("The model's id at its provider."),
        **SYNTHETIC,
    },
)
GRIDS = Table(
    "grids",
    "One row per registered grid.",
    {
        **GRID,
        "cells": count("How many cells it has."),
        "repeats": count("Trials per cell."),
        "first_repeat": count("Its findings leave out earlier repeats."),
        "registered_at": moment("When it last changed."),
        "searched": flag("It has `design: search`, so it has only the cells and repeats that the search chose."),
    },
)
GRID_CELLS = Table(
    "grid_cells",
    "One row per grid, cell and axis, a grid's own axes included.",
    {
        **GRID,
        **CELL_ID,
        "axis": text("The axis's name."),
        "value": text("Its value, as the grid spells it."),
        "varied": flag("The grid gives this axis more than one value."),
    },
)
TRIALS = Table("trials", "One row per trial of the serving epoch, with its latest scores.", _TRIAL_COLUMNS)
TRIAL_HISTORY = Table("trial_history", "One row per trial of any epoch and set of scorer versions.", _TRIAL_COLUMNS)
CHECKS = Table(
    "checks",
    "One row per row of `trials` and criterion or metric.",
    {
        **_TRIAL,
        "dimension": text("The scorer that it belongs to."),
        "name": text("The criterion or metric."),
        "outcome": text("pass, fail, blocked (costs what fail does), skipped (out of n) or measured (no verdict)."),
        "value": number("The measure; for a bare verdict, 1 for a pass and 0 otherwise. Null when skipped."),
        "evidence": text("Why it failed, or was blocked or skipped. The trial's folder has the rest."),
        **BETTER,
    },
)
EPOCHS = Table(
    "epochs",
    "One row per cell and epoch after its first.",
    {
        **CELL_ID,
        "epoch": _TRIAL["epoch"],
        "reason": text("Why it was opened."),
        "opened_at": moment("When."),
        "serving": flag("Its trials are those in `trials`."),
    },
)
SPEND = Table(
    "spend",
    "One row per model call, abandoned attempts included.",
    {
        **_TRIAL,
        "attempt": count("From 1."),
        "account": text("Whose allowance paid: grid:<name>, or schedule."),
        "provider": text("The provider that was called."),
        **SYNTHETIC,
        "sent_at": moment("When the call was recorded, just before it was sent."),
        "cost_usd": number("The bill or, if unsettled, the worst case."),
        "settled": flag("False: sent, but the reply was never seen."),
        **_TOKENS,
        "served_model": text("The model that answered."),
        "upstream": text("The upstream provider that answered."),
    },
)

_ROUND = GRID | {"round": count("From 1."), "decided_at": moment("When.")}
SEARCH_ROUNDS = Table(
    "search_rounds",
    "How each search went: one row per grid and round, in which it chose trials or stopped.",
    {
        **_ROUND,
        "spent_usd": number("What the grid had spent by then. Pretend dollars, where it is synthetic."),
        "allowance_usd": number("Its allowance then."),
        "n_results": count("The trials that it had scores of."),
        "n_chosen": count("The trials that it chose."),
        "in_the_running": count("The configurations that could still be the answer."),
        "leader": text("Its pick then."),
        "probability": number("That the pick was the answer."),
        "stop": text("sure, spent, exhausted, halted, failing or changed. Null where it went on."),
        "reason": text("Why it stopped."),
    },
)
SEARCH_DECISIONS = Table(
    "search_decisions",
    "Why each search ran what it did: one row per grid and trial that it chose.",
    {
        **_ROUND,
        **_TRIAL,
        "task": text("The task's name."),
        "configuration": text("Its value on each axis that the grid varies."),
        "purpose": text("survey (whatever the scores), narrow (to tell the leaders apart) or measure (the winner)."),
        "reason": text("Why it was chosen."),
        "expected_usd": number("What it was expected to cost. Zero where nothing was known."),
    },
)

BY_CELL = (CELLS, TRIALS, TRIAL_HISTORY, CHECKS, EPOCHS, SPEND)
BY_GRID = (GRIDS, GRID_CELLS, SEARCH_ROUNDS, SEARCH_DECISIONS)
