"""A profile says what is removed, what is kept and what is held."""

from dataclasses import dataclass

from deid_engine import data
from deid_engine.kinds import Kind
from deid_engine.sensitive import Category

# What a clinical record is made of.
_CLINICAL = frozenset({Category.HEALTH, Category.GENETIC, Category.RACIAL_ETHNIC})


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

    def holds(self, category: Category) -> bool:
        if category is Category.SEXUAL_MINOR:
            return True
        if category is Category.MINOR:
            return self.minors == "hold"
        if self.special_categories == "flag_clinical":
            return category not in _CLINICAL
        return self.special_categories == "hold"


PROFILES = {name: Profile(name=name, **fields) for name, fields in data.load("profiles")["profiles"].items()}
