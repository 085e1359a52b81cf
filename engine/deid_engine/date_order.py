"""Apart from `dates`, so that reading a policy does not compile their patterns."""

from enum import StrEnum


class Order(StrEnum):
    """How to read a date such as 03/04/2001."""

    MONTH_FIRST = "month_first"
    DAY_FIRST = "day_first"
