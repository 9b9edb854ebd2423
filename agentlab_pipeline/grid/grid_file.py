"""The shape of a grid file."""

import math
import re
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agentlab_pipeline.core.axes import BUILT_IN_AXES
from agentlab_pipeline.core.form import Form, MistakeError, Several, fold, one_of, quoted
from agentlab_pipeline.grid.additions import ValueForm
from agentlab_pipeline.grid.catalogue import ModelForm
from agentlab_pipeline.grid.limits import seconds
from agentlab_pipeline.grid.planted import PlantedForm
from agentlab_pipeline.grid.recipes import RecipeForm
from agentlab_pipeline.tasks.suite import MAX_TASKS

MAX_REPEATS = 1000
MAX_AXES = 64
MAX_VALUES = 200
MAX_RULES = 500
MAX_OPTIMAL_CELLS = 5000
# Without `repeats`, a search may give a configuration about this many trials over all the tasks.
SEARCH_TRIALS = 100
_MAX_NAME_BYTES = 200

DesignKind = Literal["full", "one_at_a_time", "plackett_burman", "optimal", "search"]
Values = Annotated[Several[str], Field(min_length=1, max_length=MAX_VALUES)]


def checked_name(name: str) -> str:
    """A grid's name is used as a file name."""
    if not re.fullmatch(r"\w[\w .+-]*", name) or len(name.encode()) > _MAX_NAME_BYTES:
        allowed = f"letters, digits, spaces and . _ + - ({_MAX_NAME_BYTES} bytes at most)"
        raise MistakeError(f"{quoted(name)} cannot be a grid's `name`: use {allowed}")
    return name


class Design(Form):
    """Which combinations become cells."""

    kind: Annotated[DesignKind, one_of(get_args(DesignKind), "a design")] = "optimal"
    optimal: Annotated[int, Field(ge=1, le=MAX_OPTIMAL_CELLS)] | None = None
    """The number of cells per task."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        return {"kind": typed} if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _sized(self) -> Self:
        if (self.kind == "optimal") != (self.optimal is not None):
            raise MistakeError("an optimal design is written with its number of cells, as in `design: {optimal: 48}`")
        return self


class Goal(Form):
    """What a search looks for."""

    cheapest_within: float | None = None
    """How far below the best score the answer may be, such as 0.03 for three points."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        if isinstance(typed, str) and fold(typed) == "best":
            return {}
        if not isinstance(typed, dict) or all(value is None for value in typed.values()):
            raise MistakeError("a goal is `best`, or has a margin, as in `goal: {cheapest_within: 0.03}`")
        return typed

    @model_validator(mode="after")
    def _is_a_share(self) -> Self:
        if self.cheapest_within is not None and not 0 <= self.cheapest_within < 1:
            raise MistakeError("scores run from 0 to 1, so write a margin of 3 points as 0.03", "cheapest_within")
        return self


class AxisForm(Form):
    """A built-in axis lists its values. A grid's own axis maps each of its values to what that adds."""

    listed: Values | None = None
    own: Annotated[dict[str, ValueForm], Field(min_length=1, max_length=MAX_VALUES)] | None = None

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        if not typed:
            raise MistakeError("this axis has no values: list some, or leave the axis out")
        return {"own": typed} if isinstance(typed, dict) else {"listed": typed}


class RuleForm(Form):
    """Leaves out every cell that has one of the given values on each of the given axes."""

    when: dict[str, Values] = Field(min_length=1)
    reason: str = "the grid excludes it"


class GridFile(Form):
    """An Agent Lab grid: the cells of one experiment."""

    name: Annotated[str, AfterValidator(checked_name)] | None = None
    """Defaults to the file's name. The allowance and the findings are kept under it."""
    description: str = ""
    task: Annotated[Several[str], Field(min_length=1, max_length=MAX_TASKS)] = ("tetris",)
    """A shipped task or, relative to this file, a task's folder, a folder of tasks or a pattern. Or a list of them."""
    kit: str | None = None
    """For the paired benchmark's tasks: a shipped kit, or a folder relative to this file."""
    agent: Values | None = None
    """The default is builtin. Several are an axis, and may also be listed under `axes`."""
    repeats: int = Field(default=3, ge=1, le=MAX_REPEATS)
    """Trials per cell. In a search it is the most that a cell may get, by default 100 over the tasks and at least 3."""
    first_repeat: int = Field(default=1, ge=1, le=100 * MAX_REPEATS)
    """The number of the first trial. Earlier ones are ignored, so a winner can be confirmed on fresh trials."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """Seeds the choice of cells and the order that they run in. It is no part of a cell's id."""
    design: Design = Design.model_validate("full")
    goal: Goal | None = None
    """With `design: search`: the best configuration, which is the default, or the cheapest within a margin of it."""
    max_age: Annotated[float, BeforeValidator(lambda typed: seconds(str(typed)))] | None = None
    """The age, such as 30d, at which a result is stale."""
    axes: dict[str, AxisForm] = Field(default={}, max_length=MAX_AXES)
    """An axis that is left out stays at its default."""
    exclude: Annotated[Several[RuleForm], Field(max_length=MAX_RULES)] = ()
    models: dict[Annotated[str, Field(min_length=1)], ModelForm] = Field(default={}, max_length=MAX_VALUES)
    """Adds to the catalogue."""
    agents: dict[str, RecipeForm] = Field(default={}, max_length=MAX_VALUES)
    """Command-line agents of your own, by name."""
    planted: dict[str, dict[str, PlantedForm]] = Field(default={}, max_length=MAX_AXES)
    """Effects for the synthetic model, by axis and value. Real models are not touched."""
    step_limit: Values | None = None
    """The most model calls in a trial."""
    timeout: Values | None = None
    """The most time for the agent, in seconds or with a unit."""
    repeat_detector: Values | None = None
    """How many identical steps in a row count as a loop, or off."""
    on_loop: Values | None = None
    """What happens at a loop: stop or nudge."""
    keep_tokens: Values | None = None
    """The most tokens kept from each tool result, or off."""

    @classmethod
    def from_shorthand(cls, typed: object) -> object:
        for axis in BUILT_IN_AXES:
            if isinstance(typed, dict) and axis in typed:
                raise MistakeError(f"{quoted(axis)} is an axis, so it belongs under `axes:`", axis)
        return typed

    @model_validator(mode="after")
    def _goal_is_of_a_search(self) -> Self:
        if self.goal and self.design.kind != "search":
            raise MistakeError("only a search has a goal: add `design: search`", "goal")
        return self

    def repeats_on(self, tasks: int) -> int:
        if self.design.kind == "search" and "repeats" not in self.model_fields_set:
            return max(self.repeats, math.ceil(SEARCH_TRIALS / tasks))
        return self.repeats
