"""The date of `--since`, as people type it."""

import re
from datetime import UTC, datetime

from dateutil import parser
from dateutil.relativedelta import relativedelta

from agentlab_pipeline.core.errors import BadInputError
from agentlab_pipeline.core.form import quoted

_AGO = re.compile(r"(?i)(\d{1,4})[ .]?(day|week|month|year)s?(?:[ .]ago)?")


def read_since(typed: str) -> datetime:
    """Git's own reading takes any mistake for the present. With no zone, a date is in UTC."""
    if ago := _AGO.fullmatch(typed.strip()):
        then: datetime = datetime.now(UTC) - relativedelta(**{f"{ago[2].lower()}s": int(ago[1])})
        return then
    starts_with_the_year = bool(re.match(r"\s*\d{4}", typed))
    try:
        if not re.search(r"\d{4}", typed):
            raise ValueError(typed)
        first, second = (
            parser.parse(typed, default=datetime(2000, 1, 1, tzinfo=UTC), dayfirst=order and not starts_with_the_year)
            for order in (False, True)
        )
    except (ValueError, OverflowError):
        raise BadInputError(f"--since takes a date such as 2025-01-31 or `2 years ago`, not {quoted(typed)}.") from None
    if first != second:
        raise BadInputError(f"{quoted(typed)} could be {first:%Y-%m-%d} or {second:%Y-%m-%d}. Write one of those.")
    return datetime.fromtimestamp(first.timestamp(), UTC)
