"""A grid's trials, read from the warehouse and made ready for analysis."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import polars as pl
from duckdb import DuckDBPyConnection

from agentlab_pipeline.analysis.across_tasks import across_tasks
from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.grip import FILE_GUIDANCE, TOOLS
from agentlab_pipeline.analysis.report import Report
from agentlab_pipeline.analysis.sentences import Sentence, sentences, sentences_across_tasks
from agentlab_pipeline.analysis.suite.results import Results
from agentlab_pipeline.analysis.suite.suite import Suite
from agentlab_pipeline.analysis.wording import listed
from agentlab_pipeline.findings.comparable import comparable, one_epoch
from agentlab_pipeline.findings.default_score import shared_metric, task_metric, with_partial_rewards
from agentlab_pipeline.findings.pooling import ERRORS, by_configuration, merged_notes, suite_notes
from agentlab_pipeline.findings.search.answer import SearchAnswer
from agentlab_pipeline.store.grids import RegisteredGrid
from agentlab_pipeline.store.warehouse.connection import frame

SCORE_METRICS = ("composite", "functional", "functional_core", "works", "sonar", "structural", "code_quality")
EFFORT_METRICS = ("cost_usd", "cold_cost_usd", "wall_s", "output_tokens", "turns", "wasted_turns", "tool_error_rate")
METRICS = SCORE_METRICS + EFFORT_METRICS
# A trial can read a cache that a sibling paid to fill, so cells are compared as if it had not.
COST_METRIC = "cold_cost_usd"

_TRIAL_KEY = ["cell_id", "repeat"]
T = TypeVar("T")


@dataclass(frozen=True)
class TaskStudy:
    task: str
    experiment: Experiment
    synthetic: bool
    # What the cells are ranked by.
    score_metric: str
    # What was left out or should be known, in sentences.
    notes: list[str]
    grid: RegisteredGrid

    @cached_property
    def report(self) -> Report:
        return Report(self.experiment, self.score_metric, COST_METRIC, SCORE_METRICS, self.synthetic, tuple(self.notes))


@dataclass(frozen=True)
class Study:
    grid: RegisteredGrid
    # Those with a scored trial.
    tasks: list[TaskStudy]
    connection: DuckDBPyConnection
    # Of a searched grid, whose `tasks` have only the trials that no score helped to choose.
    search: SearchAnswer | None = None
    _computed: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def memo(self, compute: Callable[["Study"], T]) -> T:
        """For work that several tables share."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return cast(T, self._computed[compute])

    @cached_property
    def synthetic(self) -> bool:
        return all(task.synthetic for task in self.tasks)

    @cached_property
    def comparable_tasks(self) -> list[TaskStudy]:
        """Without those that have only synthetic trials, where others have real ones."""
        return [task for task in self.tasks if task.synthetic == self.synthetic]

    @property
    def score_metric(self) -> str:
        """The score that all the tasks have."""
        return shared_metric(task.score_metric for task in self.comparable_tasks)

    @cached_property
    def suite(self) -> Suite:
        """The comparable tasks, pooled. Some task must have a scored trial."""
        tasks = self.comparable_tasks
        trials = pl.concat((task.experiment.trials for task in tasks), how="diagonal_relaxed")
        experiment = by_configuration(self.grid, trials, tasks[0].experiment.guidance)
        results = Results(experiment, trials["task"], SCORE_METRICS, EFFORT_METRICS, solved="works")
        of_tasks = {task.task: task.notes for task in tasks}
        if self.search:
            # The search's answer stands where the suite would recommend one of its own.
            notes, answer = (
                tuple(dict.fromkeys([*self.search.caveats, *merged_notes(of_tasks)])),
                tuple(self.search.sentences),
            )
            return Suite(results, self.score_metric, COST_METRIC, self.synthetic, notes, answer, higher_is_better=False)
        notes, progress = suite_notes(self.connection, self.grid, results, of_tasks)
        return Suite(results, self.score_metric, COST_METRIC, self.synthetic, notes, progress)

    @property
    def is_suite(self) -> bool:
        """Whether the grid has several tasks, even if only one has run, and is small enough to pool."""
        return self.has_several_tasks and bool(self.tasks) and not self.suite.results.too_large

    def sentences_on(self, task: TaskStudy) -> list[Sentence]:
        said = sentences(task.report)
        return self.search.in_place_of_recommendations(said) if self.search and not self.has_several_tasks else said

    @property
    def has_several_tasks(self) -> bool:
        return len(self.grid.task_sources) > 1

    def effects_across(self, metric: str) -> pl.DataFrame:
        return across_tasks({task.task: task.report.effect_rows_on(metric) for task in self.comparable_tasks})

    def sentences_across(self, metric: str | None = None) -> list[Sentence]:
        """On the shared score, unless a metric is asked for."""
        shown = metric or self.score_metric
        said = list(sentences_across_tasks(self.effects_across(shown), shown, len(self.grid.task_sources)))
        others = [f"{task.task} by {task.score_metric}" for task in self.comparable_tasks if task.score_metric != shown]
        if others and not metric:
            note = f"The tasks are compared on {shown}, so that they share a scale. Their own findings rank"
            said.append(Sentence("caveat", f"{note} {listed(others)}."))
        return said


def load_study(connection: DuckDBPyConnection, grid: RegisteredGrid, task: str | None = None) -> Study:
    """With `task`, of that one alone."""
    settings = frame(connection, "SELECT cell_id, axis, value FROM grid_cells WHERE grid = ? AND varied", [grid.name])
    trials = frame(
        connection,
        """SELECT trials.* EXCLUDE (error, warnings, folder), value AS model
           FROM trials JOIN grid_cells USING (cell_id) WHERE grid = ? AND axis = 'model' AND repeat >= ?""",
        [grid.name, grid.first_repeat],
    )
    if search := SearchAnswer(connection, grid, COST_METRIC) if grid.search else None:
        trials = trials.join(search.trials.filter("unbiased"), on=_TRIAL_KEY, how="semi")
    trials, notes = one_epoch(trials)
    notes += search.note if search else []
    trials = _with_usage(connection, grid, trials.filter(task=task) if task else trials).sort("task", *_TRIAL_KEY)
    errors = Counter(trials.filter(status="error")["task"])
    scored = with_partial_rewards(trials.filter(status="scored"))
    cells = scored.select("cell_id", "task").unique()
    by_task = settings.join(cells, on="cell_id", maintain_order="left").partition_by(
        "task", as_dict=True, include_key=False
    )
    unvaried = settings.clear()
    tasks = [
        _task_study(grid, by_task.get(key, unvaried), of_task, errors[key[0]], notes)
        for key, of_task in scored.partition_by("task", as_dict=True).items()
    ]
    return Study(grid, tasks, connection, search)


def _with_usage(connection: DuckDBPyConnection, grid: RegisteredGrid, trials: pl.DataFrame) -> pl.DataFrame:
    """The transcript's counts for the tools and the guidance that the grid's axes offer."""
    names = [f"calls_{tool}" for axis, tool in TOOLS.items() if axis in grid.axes]
    names += dict.fromkeys(count for counts in _guidance(grid).values() for count in counts)
    if not names:
        return trials
    columns = ", ".join(f"max(value) FILTER (name = '{name}') AS {name}" for name in names)
    wanted = ", ".join("?" * len(names))
    query = f"""SELECT cell_id, repeat, {columns} FROM checks WHERE dimension = 'transcript' AND name IN ({wanted})
                AND cell_id IN (SELECT cell_id FROM grid_cells WHERE grid = ? AND axis = 'model') GROUP BY ALL"""
    return trials.join(frame(connection, query, [*names, grid.name]), on=_TRIAL_KEY, how="left")


def _guidance(grid: RegisteredGrid) -> dict[str, dict[str, list[str]]]:
    found: dict[str, dict[str, list[str]]] = {}
    axes = cast(dict[str, Any], grid.definition.get("axes", {}))
    for axis in (axis for axis in grid.axes if isinstance(axes.get(axis), dict)):
        for value, adds in axes[axis].items():
            for count in [*(FILE_GUIDANCE if "files" in adds else ()), *(["mcp_calls"] * ("mcp_servers" in adds))]:
                found.setdefault(axis, {}).setdefault(count, []).append(value)
    return found


def _task_study(
    grid: RegisteredGrid, settings: pl.DataFrame, scored: pl.DataFrame, errors: int, of_grid: list[str]
) -> TaskStudy:
    trials, notes = comparable(scored)
    if trials.height < scored.height:
        settings = settings.join(trials, on="cell_id", how="semi", maintain_order="left")
    if errors:
        notes.append(f"{ERRORS}: {errors}.")
    score_metric, why = task_metric(trials)
    experiment = Experiment(settings, trials, _guidance(grid))
    return TaskStudy(trials["task"][0], experiment, trials["synthetic"][0], score_metric, of_grid + notes + why, grid)
