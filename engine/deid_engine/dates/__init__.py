"""Finds dates in any spelling and moves them by whole weeks, each in its spelling, or cuts them to the year."""

from deid_engine.date_order import Order
from deid_engine.dates.cutting import cut
from deid_engine.dates.finding import CONSTANT, find, guesses, may_find
from deid_engine.dates.meaning import birth_year, order_of, year_of
from deid_engine.dates.shifting import shift

__all__ = [
    "CONSTANT",
    "Order",
    "birth_year",
    "cut",
    "find",
    "guesses",
    "may_find",
    "order_of",
    "shift",
    "year_of",
]
