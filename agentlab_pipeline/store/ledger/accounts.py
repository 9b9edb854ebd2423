"""An account is who pays: a grid, or the schedule."""

from dataclasses import dataclass

from sqlalchemy import Connection, func, select

from agentlab_pipeline.store.ledger.schema import NANOS_PER_USD, allowances, attempts

SCHEDULE_ACCOUNT = "schedule"


def grid_account(grid_name: str) -> str:
    return f"grid:{grid_name}"


def how_to_allow(account: str) -> str:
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


def read_balance(connection: Connection, account: str, synthetic: bool) -> Balance:
    """Synthetic dollars are counted apart, so that they never use up real ones."""
    own = (attempts.c.account == account) & (attempts.c.synthetic == synthetic)
    unspent = attempts.c.reserved_nanos - attempts.c.charged_nanos
    # One statement, so that a call which settles meanwhile is counted once.
    allowance, spent, held = connection.execute(
        select(
            select(allowances.c.nanos).where(allowances.c.account == account).scalar_subquery(),
            select(func.sum(attempts.c.charged_nanos)).where(own).scalar_subquery(),
            select(func.sum(unspent)).where(own, attempts.c.state == "running", unspent > 0).scalar_subquery(),
        )
    ).one()
    return Balance(allowance, int(spent or 0), int(held or 0))
