"""A grid's cells, cost and statistical power, before it runs. It registers nothing."""

from collections import defaultdict
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from agentlab_pipeline.analysis.precision import Contrast, Precision, precision_of
from agentlab_pipeline.core.cell import Cell
from agentlab_pipeline.grid.plan import Plan, plan_grid
from agentlab_pipeline.pipeline.planning.forecast import Forecast, forecast
from agentlab_pipeline.pipeline.planning.history import History
from agentlab_pipeline.pipeline.planning.model_checks import check_models_of
from agentlab_pipeline.pipeline.planning.past_trials import PastTrials
from agentlab_pipeline.pipeline.planning.search import SearchPreview, preview_search
from agentlab_pipeline.pipeline.planning.suite_power import SuitePower, suite_power
from agentlab_pipeline.store.home import Home


@dataclass(frozen=True)
class TaskPower:
    task: str
    precision: Precision
    # Of the default score between repeats, from past trials.
    noise_sd: float | None

    def detectable(self, contrast: Contrast) -> float | None:
        """On the scale of the default score."""
        return contrast.detectable_sd * self.noise_sd if contrast.detectable_sd and self.noise_sd else None

    def document(self) -> dict[str, object]:
        return {
            "task": self.task,
            "noise_sd": self.noise_sd,
            "effects": [
                asdict(contrast) | {"estimable": contrast.variance is not None, "detectable": self.detectable(contrast)}
                for contrast in self.precision.contrasts
            ],
            "interactions": [asdict(interaction) for interaction in self.precision.interactions],
        }


@dataclass(frozen=True)
class Preview:
    plan: Plan
    # Real dollars, and the synthetic models' pretend ones.
    real: Forecast
    pretend: Forecast
    power: list[TaskPower]
    suite: SuitePower | None
    search: SearchPreview | None = None

    def document(self) -> dict[str, object]:
        plan = self.plan
        return {
            "name": plan.name,
            "design": plan.design,
            "repeats": plan.repeats,
            "first_repeat": plan.first_repeat,
            "combinations": plan.combinations,
            "axes": plan.axes,
            "cells": [
                {"id": c.id, "task": c.brief.task, "agent": c.brief.agent, "synthetic": c.synthetic, "axes": c.axes}
                for c in (plan.search.known if plan.search else plan.cells)
            ],
            "exclusions": [asdict(exclusion) for exclusion in plan.exclusions],
            "notes": plan.notes,
            "forecast": asdict(self.real),
            "synthetic_forecast": asdict(self.pretend),
            "power": [power.document() for power in self.power],
            "suite_power": self.suite and asdict(self.suite),
            "search": self.search and asdict(self.search),
        }


def preview_grid(grid: Path) -> Preview:
    history = History()
    plan = plan_grid(grid, history)
    plan = replace(plan, notes=[*plan.notes, *check_models_of(plan)])
    past = PastTrials(Home.from_environment().warehouse)
    repeats = range(plan.first_repeat, plan.first_repeat + plan.repeats)
    if plan.search:
        # Which trials it will run is not known, so there is no bill to forecast.
        nothing = forecast([], repeats, history.finished_repeats, past)
        return Preview(plan, nothing, nothing, [], None, preview_search(plan, plan.search, history, past))
    real, pretend = (
        forecast([cell for cell in plan.cells if cell.synthetic == synthetic], repeats, history.finished_repeats, past)
        for synthetic in (False, True)
    )
    by_task: dict[str, list[Cell]] = defaultdict(list)
    for cell in plan.cells:
        # Synthetic trials are left out of the findings of a grid that has real ones.
        if not (cell.synthetic and real.trials):
            by_task[cell.brief.task].append(cell)
    # Most tasks of a suite have the same design.
    precisions: dict[frozenset[tuple[str, ...]], Precision | None] = {}
    power = []
    for task, cells in by_task.items():
        design = frozenset(tuple(cell.axes[axis] for axis in plan.values) for cell in cells)
        if design not in precisions:
            precisions[design] = precision_of(cells, plan.values, plan.repeats)
        if precision := precisions[design]:
            power.append(TaskPower(task, precision, past.score_sd(cells[0])))
    return Preview(plan, real, pretend, power, suite_power(plan, by_task, past))
