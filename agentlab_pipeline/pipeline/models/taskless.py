"""Calls to a model that belong to no trial. They get a trial's metering, retries and checks."""

from pathlib import Path

from agentlab_pipeline.agents.agent import Assignment
from agentlab_pipeline.agents.providers.parameters import request_parameters
from agentlab_pipeline.agents.providers.table import wire_of
from agentlab_pipeline.core.cell import Brief, Cell, Limits
from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import pick
from agentlab_pipeline.core.model import ModelSpec
from agentlab_pipeline.core.yaml_file import read_yaml
from agentlab_pipeline.grid.catalogue import load_catalogue, model_name
from agentlab_pipeline.grid.grid import find_grid
from agentlab_pipeline.grid.grid_file import GridFile
from agentlab_pipeline.store.lab import Lab
from agentlab_pipeline.store.ledger.meter import LedgerMeter
from agentlab_pipeline.tasks.task import load_task

_TIMEOUT_S = 600


def find_model(typed: str, grid: Path | None, provider: str | None = None) -> ModelSpec:
    """A shipped model, or one of the grid's own."""
    catalogue = load_catalogue(read_yaml(find_grid(grid)).validate(GridFile).models if grid else {})
    try:
        name = model_name(typed, catalogue)
    except BadInputError as unknown:
        raise BadInputError(f"{unknown}{'' if grid else ' For a model of your own, give its --grid FILE.'}") from None
    servings = catalogue[name]
    model = servings[pick(provider, servings, f"a provider of {name}") if provider else next(iter(servings))]
    if not wire_of(model):
        raise BadInputError(f"{name} is synthetic, so it has no server to call.")
    return model


def taskless_assignment(
    lab: Lab, model: ModelSpec, effort: str, meter: LedgerMeter, name: str, budget_usd: float
) -> Assignment:
    """The metering needs one. No task is run."""
    task = load_task("tetris")
    brief = Brief(
        task=task.name,
        agent=name,
        agent_version=1,
        provider=model.provider,
        model_id=model.id,
        request=request_parameters(model, effort, web_search=False),
        prompt="",
        files="",
        tools=(),
        limits=Limits(budget_usd=budget_usd, step_limit=1, timeout_s=_TIMEOUT_S),
    )
    cell = Cell(id=name, brief=brief, axes={}, model=model, task_source=task.source)
    return Assignment(cell, task, lab.home.root, "", 0, meter, stop=lab.stop)
