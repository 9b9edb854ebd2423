"""The `finding_notes` table."""

import polars as pl

from agentlab_pipeline.analysis.suite.sentences import sentences as suite_sentences
from agentlab_pipeline.core.table import Table, count, text
from agentlab_pipeline.findings.finding import Finding
from agentlab_pipeline.findings.study import Study
from agentlab_pipeline.store.warehouse.schema import GRID, SYNTHETIC


def _rows(study: Study) -> pl.DataFrame:
    pooled = {"suite": suite_sentences(study.suite) if study.is_suite else [], "across_tasks": study.sentences_across()}
    rows = [("task", task.task, task.synthetic, *said) for task in study.tasks for said in study.sentences_on(task)]
    return (
        pl.DataFrame(
            [*rows, *((scope, None, study.synthetic, *said) for scope in pooled for said in pooled[scope])],
            {"scope": pl.String, "task": pl.String, "synthetic": pl.Boolean, "kind": pl.String, "note": pl.String},
            orient="row",
        )
        .with_row_index("position", offset=1)
        .with_columns(grid=pl.lit(study.grid.name))
    )


FINDING_NOTES = Finding(
    Table(
        "finding_notes",
        "The findings in plain sentences, with what they leave out: one row per grid, task and sentence.",
        GRID
        | {
            "task": text("The task's name. Null for a sentence on all the tasks."),
            "position": count("The order to read them in."),
            "kind": text("overview, effect, interaction, recommendation, unclear or caveat."),
            "note": text("The sentence."),
        }
        | SYNTHETIC
        | {"scope": text("task; suite, which pools the tasks; or across_tasks, which compares them.")},
    ),
    _rows,
)
