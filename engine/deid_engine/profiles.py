"""A profile says what is removed, what is kept and what is held."""

from dataclasses import dataclass

from deid_engine import data
from deid_engine.kinds import Kind
from deid_engine.sensitive import Category

# What a clinical record is made of.
_CLINICAL = frozenset({Category.HEALTH, Category.GENETIC, Category.RACIAL_ETHNIC})
_STRICTEST_FIRST: dict[str, tuple[object, ...]] = {
    "dates": ("year", "deal_offset", "keep"),
    "zip3": (True, False),
    "age_cap": (*range(18, 121), None),
    "places": ("tokenize", "keep"),
    "stand_ins": ("random", "keyed"),
    "third_party_companies": ("tokenize", "keep"),
    "special_categories": ("hold", "flag_clinical", "flag"),
    "minors": ("hold", "flag"),
    "fallback_allowed": (False, True),
    "faces": ("blur", "keep"),
    "voices": ("hold", "keep"),
    "linkage_table": ("off", "risk_checked"),
}


@dataclass(frozen=True, kw_only=True)
class Profile:
    name: str
    dates: str
    zip3: bool
    age_cap: int | None
    places: str
    stand_ins: str
    third_party_companies: str
    special_categories: str
    minors: str
    fallback_allowed: bool
    faces: str = "blur"
    voices: str = "hold"
    linkage_table: str = "risk_checked"
    surrogates: str = "tags"
    skus: str = "keep"

    @property
    def draws(self) -> bool:
        """Whether only the deal's map can say what a value became before."""
        return self.stand_ins == "random" or self.surrogates == "realistic"

    @property
    def is_hipaa(self) -> bool:
        return self.name.startswith("hipaa_")

    @property
    def rule_groups(self) -> tuple[str, ...]:
        """Rules that would cost ordinary business text too many words. Each is a file of patterns."""
        return ("hipaa",) * self.is_hipaa + ("year",) * (self.dates == "year")

    @property
    def kept_kinds(self) -> frozenset[Kind]:
        keeps = {
            Kind.DATE: self.dates == "keep",
            Kind.DOB: self.dates == "keep",
            Kind.POSTCODE: not self.zip3,
            Kind.AGE: self.age_cap is None,
            Kind.LOCATION: self.places == "keep",
            Kind.ORG: self.third_party_companies == "keep",
        }
        return frozenset(kind for kind, kept in keeps.items() if kept)

    def looser_than(self, other: "Profile") -> list[str]:
        """The fields in which this one lets more through."""
        return [
            name
            for name, order in _STRICTEST_FIRST.items()
            if order.index(getattr(self, name)) > order.index(getattr(other, name))
        ]

    def holds(self, category: Category) -> bool:
        if category is Category.SEXUAL_MINOR:
            return True
        if category is Category.MINOR:
            return self.minors == "hold"
        if self.special_categories == "flag_clinical":
            return category not in _CLINICAL
        return self.special_categories == "hold"


PROFILES = {name: Profile(name=name, **fields) for name, fields in data.load("profiles")["profiles"].items()}
