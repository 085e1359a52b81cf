"""The card's exact figures. `section` decides how much of each a recipient sees."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Portion(NamedTuple):
    """Of `among` things, `having` have some property."""

    having: int = 0
    among: int = 0
    weight: float | None = None  # Their share of the bytes, where that is what is reported.
    sample: int = 0  # How many the figure is estimated from. 0: it is exact.


@dataclass(frozen=True, kw_only=True)
class CardFacts:
    exact_duplicates: Portion = field(default_factory=Portion)
    near_duplicates: Portion = field(default_factory=Portion)
    machine_generated: Portion = field(default_factory=Portion)
    padding: Portion = field(default_factory=Portion)
    redacted: Portion = field(default_factory=Portion)
    languages: Mapping[str, int] = field(default_factory=dict)  # Texts, by code.
    are_languages_sampled: bool = False
    tokens: int = 0
    span_days: int | None = None
    keeps_only_years: bool = False
    has_normalized_tables: bool = False
