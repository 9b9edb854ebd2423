"""One task of a grid: what was run, what it showed, and what it cannot show."""

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.page import Page, View
from agentlab_pipeline.dashboard.source import FAILED, GRID_TRIALS, MOST_TASKS_LISTED, Source
from agentlab_pipeline.dashboard.tornado import tornado

_MOST_CRITERIA = 6
_SPEND = """coalesce(sum(cost_usd) FILTER (NOT synthetic), 0) AS real,
            coalesce(sum(cost_usd) FILTER (synthetic), 0) AS pretend"""


def _totals(view: View) -> Row:
    (totals,) = view.task_rows(
        f"""SELECT task, count(*) FILTER (status = 'scored') AS scored, count(*) FILTER (status = 'error') AS errors,
                   count(*) FILTER ({FAILED}) AS failed, count(*) FILTER (subverted) AS subverted,
                   count(*) FILTER (synthetic) AS synthetic, min(started_at) AS first, max(started_at) AS last
            FROM {GRID_TRIALS} GROUP BY task"""
    )
    # Further repeats of one cell, such as a confirming grid's, do not make up for another cell's missing ones.
    (planned,) = view.task_rows(
        """SELECT members.task, count(DISTINCT cell_id) AS cells, any_value(repeats) AS repeats,
                  count(*) FILTER (status = 'scored' AND repeat >= first_repeat AND repeat < first_repeat + repeats)
                      AS planned_and_scored
           FROM members JOIN grids USING (grid) LEFT JOIN trials USING (cell_id)
           WHERE grid = $grid GROUP BY members.task"""
    )
    (spend,) = view.task_rows(
        f"""SELECT task, {_SPEND}, count(*) FILTER (NOT settled) AS unsettled
            FROM members JOIN grids USING (grid)
                 LEFT JOIN spend ON spend.cell_id = members.cell_id AND repeat >= first_repeat
            WHERE grid = $grid GROUP BY task"""
    )
    return totals | planned | spend


def _most_failed(view: View) -> list[Row]:
    rows = view.task_rows(
        f"""SELECT task, synthetic, name, count(*) FILTER (outcome <> 'pass') AS failed, count(*) AS judged
            FROM checks JOIN {GRID_TRIALS} USING (cell_id, epoch, repeat)
            WHERE dimension = 'functional' AND outcome IN ('pass', 'fail', 'blocked')
            GROUP BY task, synthetic, name HAVING failed > 0 ORDER BY failed / judged DESC, name"""
    )
    return [row for row in rows if row["synthetic"] == view.study.synthetic][:_MOST_CRITERIA]


def _best(view: View) -> Row | None:
    ladder = view.findings("recommendations")
    if not ladder or view.study.n_cells < 2 or view.searched:
        return None
    best = max(ladder, key=lambda row: row["score"])
    (result,) = view.findings("cell_results", cell_id=best["cell_id"])
    return result | best | {"labels": view.labels[best["cell_id"]]}


def _lab(source: Source) -> Row:
    """Grids share cells, so these are not the sums of their figures."""
    cells = [*source.studies_by_cell, *source.dropped_cells]
    (lab,) = source.rows(f"SELECT {_SPEND} FROM spend WHERE cell_id IN (SELECT unnest($cells))", cells=cells)
    return lab | {"withheld": len(source.all_studies) - len(source.studies), "dropped": len(source.dropped_cells)}


def _context(view: View) -> Row:
    findings: dict[str, list[str]] = {}
    for row in view.findings("finding_notes"):
        findings.setdefault(row["kind"], []).append(row["note"])
    metric = view.score_metric
    return {
        "totals": _totals(view),
        "searched": view.searched,
        "findings": findings,
        "metric": metric,
        "tornado": tornado(view, metric),
        "best": _best(view),
        "most_failed": _most_failed(view),
        "lab": view.source.memo(_lab),
        "grids": view.source.grids,
        "grid_totals": view.source.grid_totals,
        "lists_tasks": len(view.source.studies) <= MOST_TASKS_LISTED,
    }


SUMMARY = Page("summary", "Summary", "study", _context)
