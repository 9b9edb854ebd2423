"""A search's answer, how the field narrowed as it spent, and why it ran what it did."""

from agentlab_pipeline.core.table import Row
from agentlab_pipeline.dashboard.narrowing_chart import narrowing_chart
from agentlab_pipeline.dashboard.page import Page, View

_MOST_DECISIONS = 12


def _context(view: View) -> Row:
    answer = view.source.findings_of(view.grid).search
    assert answer
    decisions = view.rows(
        f"""SELECT round, cell_id, epoch, repeat, task, configuration, purpose, reason FROM search_decisions
            WHERE grid = $grid AND cell_id IN (SELECT cell_id FROM members WHERE grid = $grid)
            ORDER BY round DESC, cell_id, repeat LIMIT {_MOST_DECISIONS}"""
    )
    return {
        "search": answer,
        "narrowing": narrowing_chart(answer.narrowing),
        "decisions": [
            row | {"stored": (row["cell_id"], row["epoch"], row["repeat"]) in view.source.trials} for row in decisions
        ],
    }


SEARCH = Page("search", "Search", "grid", _context, shown=lambda view: view.searched)
