"""Finds dates in any spelling, and moves them by whole weeks in that spelling or cuts them to the year."""

from deid_engine.date_order import Order
from deid_engine.dates.cutting import NO_YEAR, cut, new_year_in
from deid_engine.dates.finding import CONSTANT, find, guesses, may_find
from deid_engine.dates.meaning import birth_year, order_of, year_of
from deid_engine.dates.serials import has_days, in_column_of_days
from deid_engine.dates.shifting import shift

__all__ = [
    "CONSTANT",
    "NO_YEAR",
    "Order",
    "birth_year",
    "cut",
    "find",
    "guesses",
    "has_days",
    "in_column_of_days",
    "may_find",
    "new_year_in",
    "order_of",
    "shift",
    "year_of",
]
