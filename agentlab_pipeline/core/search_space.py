"""What a search may try. A pair of a configuration and a task becomes a cell only when it is chosen."""

from agentlab_pipeline.core.record import Record


class SearchedTask(Record):
    name: str
    # A position in the space's `exclusions`.
    excluded: int
    # The digest of the ids of a few cells that have every value between them. It changes with the task or a value.
    fingerprint: str


class SearchSpace(Record):
    # None seeks the best.
    cheapest_within: float | None
    # Each one's values, in the order of the grid's axes.
    configurations: tuple[tuple[str, ...], ...]
    # In the order of the grid's `task_sources`.
    tasks: tuple[SearchedTask, ...]
    # Each lists the positions of the configurations that some tasks cannot have.
    exclusions: tuple[tuple[int, ...], ...]
    synthetic: bool
    # By configuration: a trial's cost, going by the trials from before the search. None where there were none like it.
    expected_costs: tuple[float | None, ...] = ()
    # The most that the ledger holds for one trial.
    largest_reserve_usd: float = 0.0

    @property
    def pairs(self) -> int:
        return sum(len(self.configurations) - len(self.exclusions[task.excluded]) for task in self.tasks)
