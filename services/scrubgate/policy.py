"""An operator's own terms, patterns and field rules."""

import hashlib
import re
from functools import lru_cache
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from deid_engine.date_order import Order
from deid_engine.exemptions import compile_pattern
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused

KEEP, DROP = "keep", "drop"
MAX_PATTERNS = 10_000
_INDEXES = re.compile(r"\[[\d*]*\]")


def _checked_pattern(pattern: str) -> str:
    if compile_pattern(pattern).fullmatch(""):
        raise ValueError("the pattern matches empty text")
    return pattern


def checked_term(term: str) -> str:
    if not 2 <= len(fused(term)) <= 128:
        raise ValueError("a term needs 2 to 128 letters or digits")
    return term


@lru_cache(4096)
def steps_of(place: str) -> tuple[str, ...]:
    """A field's place without what people spell differently: case, punctuation and list indexes."""
    return tuple(filter(None, map(fused, _INDEXES.sub("", place).split("."))))


def _checked_fields(actions: dict[str, Any]) -> dict[str, Any]:
    places = set(map(steps_of, actions))
    if () in places:
        raise ValueError("a field's name needs a letter or a digit")
    if len(places) < len(actions):
        raise ValueError("two rules name the same field")
    return actions


def _checked_path(pattern: str) -> str:
    if not pattern.strip("./\\ "):
        raise ValueError("a path cannot be empty")
    return pattern.strip()


def _checked_version(version: int) -> int:
    if version != 1:
        raise ValueError("this release reads only version 1")
    return version


def _checked_action(action: str) -> str:
    if action not in (KEEP, DROP, *Kind):
        raise ValueError(f"a rule is keep, drop or one of {', '.join(Kind)}")
    return action


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _country(code: str) -> str:
    if not re.fullmatch("[a-z]{2}", code):
        raise ValueError("a country is its two-letter code, such as us or de")
    return "uk" if code == "gb" else code


Lowered = BeforeValidator(_lower)
Blankable = BeforeValidator(lambda value: None if _lower(value) in ("", "~", "null", "none") else value)
Version = Annotated[int, AfterValidator(_checked_version)]
Pattern = Annotated[str, AfterValidator(_checked_pattern)]
Term = Annotated[str, AfterValidator(checked_term)]
Country = Annotated[str, Lowered, AfterValidator(_country)]
Action = Annotated[str, Lowered, AfterValidator(_checked_action)]


class Closed(BaseModel):
    """A misspelt key is refused: ignoring it would quietly ship what it was meant to remove."""

    # With a length to check, pydantic also refuses text that is not valid Unicode.
    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, str_max_length=1 << 16)

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, fields: object) -> object:
        """`Deny-Terms` is `deny_terms`, and a list whose items are all commented out is absent."""
        if not isinstance(fields, dict):
            return fields
        keys = [re.sub(r"[\s-]+", "_", str(key).strip().lower()) for key in fields]
        if len(set(keys)) < len(keys):
            raise ValueError("a key appears twice")
        return {
            key: value
            for key, value in zip(keys, fields.values(), strict=True)
            if value != "" or key == "age_cap"
        }


class ExtraPattern(Closed):
    pattern: Pattern
    kind: Annotated[Kind, Lowered] = Kind.ID


_ExtraOrItsPattern = Annotated[
    ExtraPattern, BeforeValidator(lambda v: {"pattern": v} if isinstance(v, str) else v)
]


class Overrides(Closed):
    dates: Annotated[Literal["deal_offset", "year", "keep"], Lowered] = "deal_offset"
    zip3: bool = True
    age_cap: Annotated[Annotated[int, Field(ge=18, le=120)] | None, Blankable] = None
    places: Annotated[Literal["tokenize", "keep"], Lowered] = "tokenize"
    third_party_companies: Annotated[Literal["tokenize", "keep"], Lowered] = "tokenize"
    special_categories: Annotated[Literal["hold", "flag_clinical", "flag"], Lowered] = "hold"
    minors: Annotated[Literal["hold", "flag"], Lowered] = "hold"
    faces: Annotated[Literal["blur", "keep"], Lowered] = "blur"
    voices: Annotated[Literal["hold", "keep"], Lowered] = "hold"
    fallback_allowed: bool = False
    stand_ins: Annotated[Literal["keyed", "random"], Lowered] = "keyed"
    surrogates: Annotated[Literal["tags", "realistic"], Lowered] = "tags"
    linkage_table: Annotated[Literal["risk_checked", "off"], Lowered] = "risk_checked"
    skus: Annotated[Literal["keep", "tokenize"], Lowered] = "keep"


class Policy(Closed):
    version: Version = 1
    deny_terms: tuple[Term, ...] = ()
    allow_terms: tuple[Term, ...] = ()
    keep_patterns: Annotated[tuple[Pattern, ...], Field(max_length=MAX_PATTERNS)] = ()
    extra_patterns: Annotated[tuple[_ExtraOrItsPattern, ...], Field(max_length=MAX_PATTERNS)] = ()
    never_share: tuple[Annotated[str, AfterValidator(_checked_path)], ...] = ()
    countries: tuple[Country, ...] = ("us", "uk", "ca", "au", "in")
    full_read: bool = False  # The large models read all text, and not only what the small one doubts.
    # No table ships with fewer rows than this that agree in all their quasi-identifiers.
    k_anonymity: Annotated[Annotated[int, Field(ge=2, le=1000)] | None, Blankable] = None
    quasi_identifiers: Annotated[dict[str, bool], AfterValidator(_checked_fields)] = {}  # Overrules labels.
    date_order: Annotated[Order, Lowered] | None = None
    fields: Annotated[dict[str, Action], AfterValidator(_checked_fields)] = {}
    profile: Overrides = Overrides()  # Only the fields that the file names take effect.

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude_unset=True).encode()).hexdigest()
