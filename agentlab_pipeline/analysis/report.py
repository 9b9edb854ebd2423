"""All the findings of one experiment. Each is computed when it is first asked for."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from agentlab_pipeline.analysis.cells import cell_results
from agentlab_pipeline.analysis.effects import main_effects
from agentlab_pipeline.analysis.experiment import Experiment
from agentlab_pipeline.analysis.grip import axis_grip
from agentlab_pipeline.analysis.interactions import Interactions, interactions
from agentlab_pipeline.analysis.recommend import recommendations
from agentlab_pipeline.analysis.scale import Scale, scale_of
from agentlab_pipeline.analysis.stability import stable_frontier


@dataclass(frozen=True)
class Report:
    experiment: Experiment
    metric: str
    # Without one there is no frontier, and nothing is recommended.
    cost: str | None = None
    # The metrics that run from 0 to 1.
    scores: tuple[str, ...] = ()
    synthetic: bool = False
    # What was left out or should be known, in sentences.
    notes: tuple[str, ...] = ()
    # Of a file: how many rows have no `metric`, and how many others no `cost`.
    rows_without: dict[str, int] = field(default_factory=dict)
    _effects: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, repr=False)
    _interactions: dict[str, Interactions] = field(default_factory=dict, init=False, repr=False)

    def effects_on(self, metric: str) -> pl.DataFrame:
        if metric not in self._effects:
            self._effects[metric] = main_effects(self.experiment, metric, is_score=metric in self.scores)
        return self._effects[metric]

    def interactions_on(self, metric: str) -> Interactions:
        if metric not in self._interactions:
            self._interactions[metric] = interactions(self.experiment, metric)
        return self._interactions[metric]

    @property
    def scale(self) -> Scale:
        """A file's column can hold anything, whatever its name."""
        return scale_of(self.metric) if self.metric in self.scores else Scale(self.metric)

    @property
    def effects(self) -> pl.DataFrame:
        return self.effects_on(self.metric)

    @property
    def interactions(self) -> Interactions:
        return self.interactions_on(self.metric)

    @cached_property
    def cells(self) -> pl.DataFrame:
        cells = cell_results(self.experiment, self.metric, self.cost)
        if self.metric in self.scores:
            cells = cells.with_columns(pl.col("score_ci_low", "score_ci_high").clip(0, 1))
        return cells.with_columns(pl.col("cost_ci_low").clip(pl.min_horizontal("cost", 0)))

    @cached_property
    def frontier(self) -> pl.DataFrame:
        return stable_frontier(self.experiment, self.metric, self.cost) if self.cost else pl.DataFrame()

    @cached_property
    def recommendations(self) -> pl.DataFrame:
        return recommendations(self.experiment, self.metric, self.cost) if self.cost else pl.DataFrame()

    @cached_property
    def grip(self) -> pl.DataFrame:
        return axis_grip(self.experiment)

    @property
    def grand_mean(self) -> float | None:
        return self.experiment.observed(self.metric).grand_mean if self.n_cells else None

    @property
    def n_cells(self) -> int:
        return len(self.experiment.observed(self.metric).means)

    @property
    def n_trials(self) -> int:
        return self.experiment.trials[self.metric].count()
