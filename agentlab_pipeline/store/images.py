"""The images that a home's trials ran in."""

import logging
from collections import Counter

from agentlab_pipeline.images.store import stored_image
from agentlab_pipeline.store.home import Home
from agentlab_pipeline.store.trials import Trials

log = logging.getLogger(__name__)


def cells_by_image(home: Home) -> Counter[str]:
    """How many cells with trials each digest has. Other homes may use the same images."""
    trials = Trials(home, on_change=lambda _: None)
    return Counter(
        cell.brief.image
        for cell in map(trials.find_cell, trials.cell_ids())
        if cell and cell.brief.image and trials.history(cell.id).all_trials()
    )


def warn_of_missing_images(home: Home) -> None:
    if cells := sum(count for digest, count in cells_by_image(home).items() if not stored_image(digest)):
        log.warning(
            "Cells whose trials ran in an image that this machine lacks: %d. If a new build differs, they get new ids,"
            " and `run` pays for them again. Restore a backup that holds the images, or set AGENTLAB_IMAGES.",
            cells,
        )
