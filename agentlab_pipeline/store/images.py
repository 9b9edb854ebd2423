"""The images that a home's trials ran in."""

from collections import Counter

from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.trials import Trials


def cells_by_image(home: Home) -> Counter[str]:
    """How many cells with trials each digest has. Other homes may use the same images."""
    trials = Trials(home, on_change=lambda _: None)
    return Counter(
        cell.brief.image
        for cell in map(trials.find_cell, trials.cell_ids())
        if cell and cell.brief.image and trials.history(cell.id).all_trials()
    )
