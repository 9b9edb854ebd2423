"""All that a choice between configurations rests on, which the report and the Leaderboard page show."""

from datetime import datetime
from functools import cached_property

import polars as pl

from agentlab_pipeline.analysis.recommend import NEARLY
from agentlab_pipeline.analysis.sentences import SYNTHETIC, Sentence, sentences
from agentlab_pipeline.analysis.suite.cells import leaderboard_cells
from agentlab_pipeline.analysis.suite.sentences import sentences as suite_sentences
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.wording import counted
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.search.answer import SearchAnswer
from agentlab_pipeline.findings.study import Study

MOST_ROWS = 40
HEADINGS = {
    "score": "Score",
    "95% interval": "95% interval",
    "gap": "Gap to the best",
    "gap's interval": "Gap's interval",
    "a trial": "Cost a trial",
    "a solve": "Cost a solved task",
    "time": "Time a trial",
    "all pass": "All repeats pass",
    "tasks": "Tasks",
}
_CHOICE = (
    f"The recommendation is the cheapest configuration that is within {1 - NEARLY:.0%} of the best score and not surely"
    " worse."
)
_INTERVALS = (
    "Intervals come from how results vary between tasks, so more tasks narrow them faster than more repeats."
    " Findings allow for the number of settings and configurations that were compared."
)
_SEARCH = (
    "It began with a survey on random tasks, and then ran the trials that would tell the leaders apart for the least"
    " money. Each trial ran in a sandbox, and was judged by program."
)
_SEARCH_SCORE = (
    "The pick's score and lead come from trials that were kept back from choosing it, or else allow for its having been"
    " chosen. The chances, and the scores of those in the running, are the search's own estimates."
)
_COSTS = (
    "Costs are the agents' bills at list prices, as if no trial had read a cache that another paid to fill. A trial"
    " that failed through no fault of the agent's, such as an outage, is in no mean."
)


class Decision:
    """From a table of results, which says nothing of how they were made. It has a score, and can be pooled."""

    def __init__(self, suite: Suite, name: str, *, is_suite: bool = True) -> None:
        self.suite, self.name, self.is_suite = suite, name, is_suite
        self.search: SearchAnswer | None = None

    @cached_property
    def rows(self) -> list[Row]:
        """The top of the leaderboard and the frontier, each row with its `axes`, and its figures as `text`."""
        suite, chosen = self.suite, (self.suite.recommendation or {}).get("rank", 0)
        shown = self._board.filter((pl.col("rank") <= MOST_ROWS) | (pl.col("rank") == chosen) | pl.col("on_frontier"))
        return [
            row
            | {
                "axes": suite.results.experiment.labels_of(row["cell_id"]),
                "recommended": row["rank"] == chosen,
                "marks": ["recommended"] * (row["rank"] == chosen)
                + ["could be the best"]
                * (
                    row["rank"] > 1
                    and row["tied_with_best"]
                    and row["comparable"]
                    and self.is_suite
                    and not self.search
                ),
                "text": leaderboard_cells(row, suite.scale, suite.cost),
            }
            for row in shown.to_dicts()
        ]

    @property
    def board_title(self) -> str:
        return "Leaderboard of the opening survey" if self.search and self.search.note else "Leaderboard"

    @property
    def rows_not_shown(self) -> int:
        return self._board.height - len(self.rows)

    @cached_property
    def headings(self) -> dict[str, str]:
        """Of the columns that say something, by their key in a row's `text`."""
        used = {key for row in self.rows for key, text in row["text"].items() if text}
        if self._board["complete"].all():
            used.remove("tasks")
        named = HEADINGS | {"score": self.suite.scale.noun.capitalize()}
        return {key: heading for key, heading in named.items() if key in used}

    def said(self, *kinds: str) -> list[str]:
        return [sentence for kind, sentence in self._sentences if kind in kinds]

    @property
    def method(self) -> list[str]:
        paired = "Every task weighs the same, and configurations are compared task by task."
        return [f"The results were read from {self.name}. {paired}", _INTERVALS, _CHOICE]

    @property
    def limits(self) -> list[str]:
        reach = "tasks like these" if self.is_suite else "this one task, and say nothing of others"
        return [
            f"The figures hold for {reach}. Models and prices change, so they hold for the time of the trials.",
            "A setting whose effect is unclear may still have one, up to the size that is given.",
            *self.said("caveat"),
        ]

    @cached_property
    def _board(self) -> pl.DataFrame:
        return self.suite.leaderboard

    @cached_property
    def _sentences(self) -> list[Sentence]:
        return suite_sentences(self.suite)


class GridDecision(Decision):
    def __init__(self, study: Study) -> None:
        super().__init__(study.suite, study.grid.name, is_suite=study.is_suite)
        self.study, self.search = study, study.search

    @cached_property
    def period(self) -> tuple[datetime, datetime]:
        trials = self.search.newest if self.search and self.search.standing else self.suite.results.experiment.trials
        return trials.select(first=pl.min("started_at"), last=pl.max("started_at")).row(0)

    @cached_property
    def spent_usd(self) -> float:
        """On the trials that count."""
        if self.search:
            return self.search.spent_usd
        return float(self.suite.results.experiment.trials["cost_usd"].sum())

    @property
    def method(self) -> list[str]:
        suite, repeats = self.suite, counted(self.study.grid.repeats, "repeat")
        if self.search:
            return [f"The search looked for {self.search.goal}. {_SEARCH}", _SEARCH_SCORE, _COSTS]
        choice = f"{_CHOICE} A score is judged by program, and no model judges."
        if not self.study.is_suite:
            return [f"Each configuration ran the task in a sandbox, with {repeats}.", choice, _COSTS]
        return [
            f"Each configuration was given the same {counted(suite.n_tasks, 'task')} in a sandbox, with {repeats} of"
            " each. Every task weighs the same, and configurations are compared task by task.",
            _INTERVALS,
            choice,
            _COSTS,
        ]

    @cached_property
    def _board(self) -> pl.DataFrame:
        board = self.suite.leaderboard
        if self.study.is_suite:
            return board
        # One task's cells have their own intervals, which its other pages show.
        cell_ids = self.suite.results.experiment.trials.select("cell_id", "task_cell_id").unique()
        own = self.study.tasks[0].report.cells.select(
            task_cell_id="cell_id", ci_low="score_ci_low", ci_high="score_ci_high"
        )
        ends = cell_ids.join(own, on="task_cell_id").drop("task_cell_id")
        return board.drop("ci_low", "ci_high").join(ends, on="cell_id", how="left", maintain_order="left")

    @cached_property
    def _sentences(self) -> list[Sentence]:
        said = self._of_trials()
        if not (search := self.search):
            return said
        configurations, tasks = search.search.shape
        size = f"{counted(configurations, 'configuration')} on {counted(tasks, 'task')}"
        overview = [*[SYNTHETIC] * search.synthetic, f"A search for {search.goal}, among {size}."]
        return [*(Sentence("overview", text) for text in overview), *(each for each in said if each.kind != "overview")]

    def _of_trials(self) -> list[Sentence]:
        if self.study.is_suite:
            return suite_sentences(self.suite)
        # One task's effects are found by its own model, which also measures noise where no cell is repeated.
        pooled = [said for said in suite_sentences(self.suite) if said.kind in ("overview", "recommendation")]
        own = [
            said for said in sentences(self.study.tasks[0].report) if said.kind not in ("overview", "recommendation")
        ]
        return pooled + [Sentence("unclear", text) if "unclear" in text else Sentence(kind, text) for kind, text in own]
