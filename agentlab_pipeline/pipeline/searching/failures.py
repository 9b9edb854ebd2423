"""Keeps a search from going on choosing what fails."""

from collections import Counter
from collections.abc import Container, Sequence

from agentlab_pipeline.analysis.search.records import Progress, Search, Slot
from agentlab_pipeline.findings.search.view import Key

# A configuration or a task with this many failed trials, and no result, gets no more until the next launch.
MOST_WITHOUT_RESULT = 3
MOST_IN_A_ROW = 10


def set_aside(search: Search, progress: Progress, failed: Sequence[Slot]) -> list[Slot]:
    """The slots that are still open of the configurations and tasks that only fail."""
    size, width = search.shape
    finished = [trial for trial in progress.trials if trial.score is not None]

    def failing(part: int) -> set[int]:
        counts = Counter(slot[part] for slot in failed)
        return {each for each, n in counts.items() if n >= MOST_WITHOUT_RESULT} - {trial[part] for trial in finished}

    pairs = {(configuration, task) for configuration in failing(0) for task in range(width)}
    # With one task, the fault may lie in the configurations that were tried first.
    pairs |= {(configuration, task) for task in failing(1) for configuration in range(size) if width > 1}
    taken = {trial[:3] for trial in progress.trials}.union(progress.blocked)
    slots = (Slot(*pair, repeat) for pair in sorted(pairs) for repeat in range(search.most[pair]))
    return [slot for slot in slots if slot not in taken]


def keeps_failing(ended: Sequence[Key], failed: Container[Key]) -> bool:
    """`ended` are in the order that they were chosen."""
    return len(ended) >= MOST_IN_A_ROW and all(key in failed for key in ended[-MOST_IN_A_ROW:])
