"""An account is who pays: a grid, the schedule, or the writer of a suite's prompts."""

from dataclasses import dataclass

NANOS_PER_USD = 10**9
SCHEDULE_ACCOUNT = "schedule"


def to_nanos(usd: float) -> int:
    return round(usd * NANOS_PER_USD)


def grid_account(grid_name: str) -> str:
    return f"grid:{grid_name}"


def writer_account(suite_name: str) -> str:
    return f"mine:{suite_name}"


def how_to_allow(account: str) -> str:
    if account.startswith(writer_account("")):
        return "--max-spend USD"
    if account == SCHEDULE_ACCOUNT:
        return "`agentlab allow --schedule --max-spend USD`, or the set_allowance job in the UI"
    return "--max-spend USD, or in the UI with max_spend_usd in the launchpad of launch_grid or set_allowance"


@dataclass(frozen=True)
class Balance:
    allowance_nanos: int | None
    spent_nanos: int
    # What running attempts may still spend.
    held_nanos: int

    @property
    def allowance_usd(self) -> float | None:
        return None if self.allowance_nanos is None else self.allowance_nanos / NANOS_PER_USD

    @property
    def spent_usd(self) -> float:
        return self.spent_nanos / NANOS_PER_USD

    def fits(self, nanos: int) -> bool:
        return self.allowance_nanos is None or self.spent_nanos + self.held_nanos + nanos <= self.allowance_nanos
