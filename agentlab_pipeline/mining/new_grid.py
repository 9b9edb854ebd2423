"""The grid that comes with a mined suite."""

from typing import NamedTuple

from agentlab_pipeline.agents.registry import agent_names
from agentlab_pipeline.core.form import pick
from agentlab_pipeline.grid.catalogue import load_catalogue, model_name
from agentlab_pipeline.mining.suite_folder import SuiteFolder, plain_name
from agentlab_pipeline.tasks.scaffold import GRID_FILE

_SYNTHETIC = ["synthetic-small", "synthetic-medium", "synthetic-large"]


class GridAxes(NamedTuple):
    models: list[str]
    agents: list[str]


def grid_axes(models: list[str], agents: list[str]) -> GridAxes:
    """A misspelt name is refused before the mining, and not after it."""
    catalogue = load_catalogue({})
    return GridAxes(
        list(dict.fromkeys(model_name(typed, catalogue) for typed in models)) or _SYNTHETIC,
        list(dict.fromkeys(pick(typed, agent_names(), "an agent") for typed in agents)) or ["builtin"],
    )


def write_grid(suite: SuiteFolder, project: str, axes: GridAxes) -> bool:
    """An allowance is kept under a grid's name, so two suites of one project get two names."""
    folder = plain_name(suite.root.name)
    name = folder if project.lower() in folder.lower() else f"{project}-{folder}"
    return suite.write_once(GRID_FILE, name=name, synthetic=axes.models == _SYNTHETIC, **axes._asdict())
