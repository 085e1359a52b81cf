"""What is written in place of a span."""

import re
from dataclasses import dataclass

from deid_engine import data, dates
from deid_engine.business_ids.tokens import CLASS_OF_A_TOKEN, Token
from deid_engine.cut_dates import DateCutter
from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.profiles import Profile
from deid_engine.stand_ins import StandIns

# Areas of 20,000 people or fewer.
_RESTRICTED_ZIP3 = frozenset(data.load("profiles")["restricted_zip3"])
_COARSENED = frozenset({Kind.DATE, Kind.DOB, Kind.AGE, Kind.POSTCODE, Kind.GEO})
_OF_FREE_TEXT = frozenset(Role) - {Role.NUMBER, Role.IDENTIFIER, Role.CODE}
_CONSTANT = f"{Detector.RULES}:{dates.CONSTANT}"
_ZIP = re.compile(r"(\d{3,5})(?:[\s-]{0,4}\d{4})?")
_ZIP3 = re.compile(r"\d{3}")
_OUTWARD_PART = re.compile(r"([A-Z]{1,2}\d[A-Z\d]?) ?\d[A-Z][A-Z\d]|(\d{4}) ?[A-Z]{2}", re.IGNORECASE)
_DEGREES = re.compile(r"-?\d{1,3}(?=\.\d+$)")
_LINE_BREAKS = re.compile(r"(?:\r\n?|\n)[> \t]*")
_IN_AN_IDENTIFIER = re.compile(r"\w")


@dataclass(frozen=True)
class DateHabits:
    """How one file writes its dates."""

    order: dates.Order = dates.Order.MONTH_FIRST
    year: int | None = None


class Replacer:
    def __init__(self, stand_ins: StandIns, profile: Profile, this_year: int) -> None:
        self._stand_ins = stand_ins
        self._weeks = stand_ins.weeks
        self._age_cap = profile.age_cap
        self._this_year = this_year
        self._is_hipaa = profile.is_hipaa
        earliest_year = 0 if profile.age_cap is None else this_year - profile.age_cap
        self._cutter = DateCutter(stand_ins, earliest_year) if profile.dates == "year" else None

    def replacement(self, text: str, span: Span, role: Role, habits: DateHabits) -> str:
        if span.kind in _COARSENED and (coarse := self._coarser(text, span, role, habits)) is not None:
            return coarse
        if span.kind is Kind.ID and (id_class := CLASS_OF_A_TOKEN.get(span.sources)):
            token = Token(id_class, self._stand_ins.business_digits(span.value))
            return (
                token.number if role is Role.NUMBER else token.text(brackets=not _is_bare(text, span, role))
            )
        written = text[span.start : span.end]
        if role in _OF_FREE_TEXT and "\n" not in written and "\r" not in written:
            return self._stand_ins.text(span.kind, span.value, written=written)
        if role is Role.NUMBER:
            return self._stand_ins.number(span.kind, span.value)
        bare = _is_bare(text, span, role)
        kind = Kind.ID if role is Role.IDENTIFIER and span.kind in (Kind.EMAIL, Kind.IP) else span.kind
        stand_in = self._stand_ins.text(kind, span.value, brackets=not bare, written=written)
        if span.kind is Kind.SECRET:
            return stand_in
        return stand_in + "".join(_LINE_BREAKS.findall(text, span.start, span.end))

    def _coarser(self, text: str, span: Span, role: Role, habits: DateHabits) -> str | None:
        """For the kinds that keep part of their meaning. None if this value is not of the usual form."""
        match span.kind:
            case Kind.DATE if is_constant(span):
                return span.value
            case Kind.DATE if Detector.STRUCTURE not in span.detectors and self._cutter:
                return self._cutter.replacement(text, span, role)
            case Kind.DATE if Detector.STRUCTURE not in span.detectors:
                return dates.shift(span.value, self._weeks, habits.order, habits.year)
            case Kind.DOB if Detector.STRUCTURE not in span.detectors:
                return dates.birth_year(span.value, habits.order, self._this_year, self._age_cap)
            case Kind.AGE:
                return f"{self._age_cap}" if role is Role.NUMBER else f"{self._age_cap}+"
            case Kind.POSTCODE if self._is_hipaa and role is Role.FIELD and _ZIP3.fullmatch(span.value):
                return "000" if span.value in _RESTRICTED_ZIP3 else span.value
            # HIPAA spares nothing smaller than a state but the first three digits of a ZIP code.
            case Kind.POSTCODE if not self._is_hipaa or _is_a_zip_code(span.value.strip(), role):
                return _district(span.value.strip(), role)
            case Kind.GEO if role is Role.NUMBER and (degrees := _DEGREES.match(span.value)):
                return "0.0" if self._is_hipaa else f"{degrees[0]}.0"
        return None


def _is_bare(text: str, span: Span, role: Role) -> bool:
    return role is Role.IDENTIFIER or (role is Role.CODE and _is_in_an_identifier(text, span))


def _is_in_an_identifier(text: str, span: Span) -> bool:
    neighbours = text[max(0, span.start - 1) : span.start] + text[span.end : span.end + 1]
    return _IN_AN_IDENTIFIER.search(neighbours) is not None


def is_constant(span: Span) -> bool:
    """Whether it is a public date, such as an API's version, that stays as it is."""
    return _CONSTANT in span.sources


def _is_a_zip_code(postcode: str, role: Role) -> bool:
    found = _ZIP.fullmatch(postcode)
    return found is not None and (len(found[1]) == 5 or role is Role.NUMBER)


def _district(postcode: str, role: Role) -> str | None:
    if outward := _OUTWARD_PART.fullmatch(postcode):
        return outward[1] or outward[2]
    if not (found := _ZIP.fullmatch(postcode)):
        return None
    if len(found[1]) < 5 and role is not Role.NUMBER:
        return found[1][:2].ljust(len(found[1]), "X")
    area = found[1].zfill(5)[:3]  # A number has lost its leading zeros.
    area = "000" if area in _RESTRICTED_ZIP3 else area
    return str(int(f"{area}00")) if role is Role.NUMBER else f"{area}XX"
