"""`agentlab doctor --model`."""

from pathlib import Path

from agentlab_pipeline.agents.pricing import is_paid
from agentlab_pipeline.cli.output import warn
from agentlab_pipeline.core.checkup import Result
from agentlab_pipeline.pipeline.models.probe import probe_model
from agentlab_pipeline.pipeline.models.taskless import find_model
from agentlab_pipeline.store.lab import open_lab
from agentlab_pipeline.store.ledger.ledger import check_allowance


def check_model(typed: str, grid: Path | None, provider: str | None, ceiling_usd: float) -> list[Result]:
    check_allowance(ceiling_usd)
    model = find_model(typed, grid, provider)
    cost = f"at most ${ceiling_usd:g} in all" if is_paid(model) else "free"
    warn(f"Making a few small calls to {model.id} at {model.provider}: {cost}.")
    return list(probe_model(open_lab(), model, ceiling_usd))
