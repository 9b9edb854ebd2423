"""Where a searched grid stands, from the warehouse."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.document import Document
from agentlab_pipeline.analysis.scale import Scale, scale_of
from agentlab_pipeline.analysis.search.document import standing_document
from agentlab_pipeline.analysis.search.records import Progress, Trial
from agentlab_pipeline.analysis.search.sentences import goal_of, sentences
from agentlab_pipeline.analysis.search.standing import Entry, Standing, standing_of
from agentlab_pipeline.analysis.search.survey import unbiased
from agentlab_pipeline.analysis.sentences import Sentence
from agentlab_pipeline.analysis.wording import counted, percent
from agentlab_pipeline.core.table import Row
from agentlab_pipeline.findings.pooling import ERRORS
from agentlab_pipeline.findings.search.view import Key, Results, SearchView, results_of
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.ledger.accounts import grid_account
from agentlab_pipeline.store.search_rounds import SearchRound
from agentlab_pipeline.store.warehouse.connection import frame

_OF_GRID = "cell_id IN (SELECT cell_id FROM grid_cells WHERE grid = $1 AND axis = 'model') AND repeat >= $2"
_MOST_STEPS = 8
_MOST_ENTRIES = 20
_UNSTOPPED = "The search has not stopped: it is under way, or goes on when it is launched."


class SearchAnswer:
    def __init__(self, connection: DuckDBPyConnection, grid: RegisteredGrid, cost: str) -> None:
        assert grid.search
        self.grid, self.synthetic, self.cost, self._connection = grid, grid.search.synthetic, cost, connection
        by_score = connection.execute("SELECT DISTINCT cell_id, repeat FROM search_decisions WHERE purpose <> 'survey'")
        self.view = SearchView(grid, set(by_score.fetchall()))
        self.search = self.view.search

    @cached_property
    def trials(self) -> pl.DataFrame:
        """cell_id, repeat, purpose and unbiased, for each of the grid's rows of `trials`."""
        view, stop = self.view, self.grid.repeat_numbers.stop
        keys: list[Key] = self._rows(f"SELECT cell_id, repeat FROM trials WHERE {_OF_GRID} ORDER BY ALL").rows()
        slots = [(key, slot) for key in keys if key[1] < stop for slot in view.slots_of(key)]
        # Whether a trial would have run at any score does not depend on its own.
        progress = Progress([Trial(*slot, 0.0, purpose=view.purpose_of(key)) for key, slot in slots])
        usable = {key for (key, _), fair in zip(slots, unbiased(self.search, progress), strict=True) if fair}
        # Later repeats, such as those that confirm the winner, are of the configurations that someone chose.
        rows = [(*key, view.purpose_of(key), key in usable) for key in keys]
        schema = {"cell_id": pl.String, "repeat": pl.Int64, "purpose": pl.String, "unbiased": pl.Boolean}
        return pl.DataFrame(rows, schema, orient="row")

    @property
    def note(self) -> list[str]:
        """For the findings that use only the unbiased trials."""
        if (usable := int(self.trials["unbiased"].sum())) == self.trials.height:
            return []
        return [
            f"The grid is searched, so its leaderboard, effects and comparisons use only the {usable:,} of its"
            f" {counted(self.trials.height, 'trial')} that no score helped to choose. The search's pick uses them all."
        ]

    @cached_property
    def newest(self) -> pl.DataFrame:
        """Each trial of its cell's newest epoch, with its latest scores."""
        return self._rows(
            f"""SELECT * EXCLUDE (error, warnings, folder) FROM trial_history
                WHERE {_OF_GRID} AND repeat < {self.grid.repeat_numbers.stop} AND NOT stale
                QUALIFY row_number() OVER (PARTITION BY cell_id, repeat ORDER BY scored_at DESC) = 1
                ORDER BY task, cell_id, repeat"""
        )

    @cached_property
    def results(self) -> Results:
        return results_of(self.newest.filter(status="scored"), self.cost)

    @cached_property
    def errors(self) -> list[Key]:
        return self.newest.filter(status="error").select("cell_id", "repeat").rows()

    @cached_property
    def awaited(self) -> list[Key]:
        """Chosen, and with neither scores nor an error yet."""
        epochs = dict(self._connection.execute("SELECT cell_id, max(epoch) FROM epochs GROUP BY cell_id").fetchall())
        ended = {*self.results.by_trial, *self.errors}
        return [key for key, epoch in self.view.chosen.items() if key not in ended and epoch == epochs.get(key[0], 1)]

    @cached_property
    def standing(self) -> Standing | None:
        return standing_of(self.search, self.view.progress(self.results, self.awaited, self.errors))

    @property
    def winner(self) -> Mapping[str, str] | None:
        return self.search.configurations[self.standing.winner] if self.standing else None

    @property
    def likeliest(self) -> list[Entry]:
        return self.standing.entries[:_MOST_ENTRIES] if self.standing else []

    @staticmethod
    def chance(probability: float) -> str:
        """It comes from a finite number of draws, so it is never all or none."""
        return percent(min(max(probability, 0.001), 0.999))

    @property
    def winners_tasks(self) -> list[str]:
        """The sources of the tasks that the pick can have."""
        most = self.search.most[self.standing.winner].tolist() if self.standing else []
        return [self.grid.task_sources[task] for task, repeats in enumerate(most) if repeats]

    @property
    def scale(self) -> Scale:
        return scale_of(self.results.metric)

    @property
    def goal(self) -> str:
        return goal_of(self.search, self.scale)

    @cached_property
    def spent_usd(self) -> float:
        """From the grid's own allowance."""
        query = "SELECT coalesce(sum(cost_usd), 0) FROM spend WHERE account = ? AND synthetic = ?"
        return float(self._connection.execute(query, [grid_account(self.grid.name), self.synthetic]).fetchall()[0][0])

    @property
    def n_trials(self) -> int:
        return len(self.results.by_trial)

    @property
    def most_trials(self) -> int:
        return int(self.search.most.sum())

    @cached_property
    def rounds(self) -> list[SearchRound]:
        """Those of the grid as it is now."""
        return [decided for decided in self.grid.rounds if decided.stamp == self.grid.search_stamp]

    @property
    def stop(self) -> str | None:
        return self.rounds[-1].stop if self.rounds else None

    @property
    def reason(self) -> str:
        return self.rounds[-1].reason if self.stop else _UNSTOPPED

    @cached_property
    def narrowing(self) -> list[Row]:
        """From round to round, and last as it stands."""
        names = ("spent_usd", "n_results", "in_the_running", "leader", "probability")
        steps = [{name: getattr(decided, name) for name in names} for decided in self.rounds]
        if standing := self.standing:
            leader, running = self.search.configurations[standing.winner], len(standing.in_the_running)
            now = (self.spent_usd, self.n_trials, running, leader, standing.probability)
            steps = [step for step in steps if step["n_results"] < self.n_trials] + [dict(zip(names, now, strict=True))]
        return list({step["n_results"]: step for step in steps}.values())

    @property
    def milestones(self) -> list[Row]:
        """A few of those, evenly spaced."""
        last = len(self.narrowing) - 1
        places = sorted({round(last * part / (_MOST_STEPS - 1)) for part in range(_MOST_STEPS)})
        return [self.narrowing[at] for at in places if last >= 0]

    @cached_property
    def sentences(self) -> list[str]:
        """The answer first."""
        if not self.standing:
            return ["The search has no result of today's models to go by.", self.reason]
        money = f"${self.spent_usd:,.2f}{' in pretend dollars' * self.synthetic}"
        size = (
            f"It has {self.n_trials:,} of the whole grid's {counted(self.most_trials, 'trial')}, and has spent {money}."
        )
        if not any(score for score, _ in self.results.by_trial.values()):
            return ["No configuration is recommended, because every trial so far scores 0.", f"{self.reason} {size}"]
        return [*sentences(self.search, self.standing, self.scale), f"{self.reason} {size}"]

    @property
    def caveats(self) -> list[str]:
        return [*[f"{ERRORS}: {len(self.errors):,}."] * bool(self.errors), *self.results.notes]

    def in_place_of_recommendations(self, said: Iterable[Sentence]) -> list[Sentence]:
        own = [Sentence("recommendation", text) for text in self.sentences]
        return [*(sentence for sentence in said if sentence.kind != "recommendation"), *own]

    def document(self) -> Document:
        return {
            "goal": "best" if self.search.cheapest_within is None else "cheapest_within",
            "cheapest_within": self.search.cheapest_within,
            "metric": self.results.metric,
            "synthetic": self.synthetic,
            "n_configurations": len(self.search.configurations),
            "n_tasks": len(self.search.tasks),
            "n_trials": self.n_trials,
            "most_trials": self.most_trials,
            "spent_usd": self.spent_usd,
            "stopped": self.stop,
            **(standing_document(self.search, self.standing) if self.standing else {"winner": None}),
            "narrowing": self.milestones,
            "findings": [
                *(Sentence("recommendation", text)._asdict() for text in self.sentences),
                *(Sentence("caveat", text)._asdict() for text in self.caveats),
            ],
        }

    def _rows(self, query: str) -> pl.DataFrame:
        return frame(self._connection, query, [self.grid.name, self.grid.first_repeat])
