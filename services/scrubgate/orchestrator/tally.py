from collections import Counter
from dataclasses import dataclass, field, fields

from deid_engine.card.census import Census


@dataclass
class Tally:
    """Counts for the reports. Each is by kind, detector, category or name of the figure."""

    removed: Counter[str] = field(default_factory=Counter)
    hits: Counter[str] = field(default_factory=Counter)
    sensitive_flagged: Counter[str] = field(default_factory=Counter)
    sensitive_released: Counter[str] = field(default_factory=Counter)
    gate_hits: Counter[str] = field(default_factory=Counter)
    languages: Counter[str] = field(default_factory=Counter)
    failed_detectors: Counter[str] = field(default_factory=Counter)
    health_signs: Counter[str] = field(default_factory=Counter)
    figures: Counter[str] = field(default_factory=Counter)
    census: Census = field(default_factory=Census)

    def add(self, other: "Tally") -> None:
        for each in fields(self):
            getattr(self, each.name).update(getattr(other, each.name))
