"""Reads a person's identifiers as they were typed. A complaint names a line, never what is on it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deid_engine import columns
from deid_engine.deletion.names import part_of_a_name
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.lexicon import LONGEST_KEY, fused
from deid_engine.normal import ip_address

MOST_IDENTIFIERS, LONGEST_LINE = 200, 1000
EMAIL = re.compile(r"\w[\w.+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
# The others are moved or made coarser, so they have no stand-in.
KINDS_WITH_STAND_INS = SPREADING_KINDS | {Kind.IP}

_KINDS = {fused(kind): kind for kind in Kind} | {
    "mailto": Kind.EMAIL,
    "person": Kind.NAME,
    "user": Kind.USERNAME,
}
_HEADINGS = frozenset({"identifier", "identifiers", "value", "values", "kind", "type"})
_BULLET = re.compile(r"^(?:[-*•]|[1-9]\d?[.)])\s+")
_LABELLED = re.compile(r"""["']?([^\W\d][\w .#'-]{0,39}?)["']?\s*([:=\t;,|])\s*(\S.*)""")
# A comma also stands inside a name or an address, but never between a name and a number.
_BETWEEN_VALUES = re.compile(r"[\t;|]|\"\s*,\s*\"|,\s*\"?(?=[+(]?\d[\d ()./-]{8,}\"?\s*(?:,|$))")
_AROUND_A_VALUE = " ,\"'`<>“”„"
_PHONE = re.compile(r"(?i)([+(]*\d[\d ()./\u2010-\u2015-]{5,24}\d)\s*(?:(?:ext\.?|x|#)\s*\d{1,6})?")
_SHAPES = {
    Kind.DATE: re.compile(r"\d{4}([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2\d{4}"),
    Kind.SSN: re.compile(r"\d{3}-\d\d-\d{4}"),
    Kind.CARD: re.compile(r"[3-6]\d{3}(?:[ -]?\d){11,15}"),
    Kind.IBAN: re.compile(r"(?i)[a-z]{2}\d\d(?: ?[a-z\d]){11,30}"),
    Kind.MAC: re.compile(r"(?i)[\da-f]{2}(?:[:-][\da-f]{2}){5}"),
    Kind.UK_NINO: re.compile(r"(?i)[a-z]{2}(?: ?\d\d){3} ?[a-d]"),
    Kind.PHONE: _PHONE,
    Kind.USERNAME: re.compile(r"@\S+"),
    Kind.ADDRESS: re.compile(r"(?=.*\d)(?=.*[^\W\d_]{4})\S+ .+"),
    Kind.NAME: re.compile(r"[^\d@]+"),
}


class UnusableRequest(ValueError):
    """Its argument completes the sentence `The identifiers cannot be used:`."""


class Identifier(NamedTuple):
    line: int
    kind: Kind
    value: str
    is_stated: bool  # Its kind was given, and not told from its shape.
    label: str = ""  # What stood before it, such as a column's header.

    def __repr__(self) -> str:
        return f"Identifier(line={self.line}, {self.kind})"


def read(lines: Iterable[str]) -> list[Identifier]:
    identifiers: list[Identifier] = []
    for number, line in enumerate(lines, 1):
        if len(line) > LONGEST_LINE:
            raise UnusableRequest(f"line {number} has more than {LONGEST_LINE:,} characters")
        identifiers += _on_line(number, line)
        if len(identifiers) > MOST_IDENTIFIERS:
            raise UnusableRequest(f"there are more than {MOST_IDENTIFIERS}")
    if not identifiers:
        raise UnusableRequest("there are none, so give one a line")
    return _with_a_split_name(identifiers)


def phone_without_extension(value: str) -> str:
    found = _PHONE.fullmatch(value)
    return found[1] if found else value


def _on_line(number: int, line: str) -> Iterator[Identifier]:
    # A pasted phone number often comes between marks of direction.
    visible = (each for each in unicodedata.normalize("NFKC", line) if unicodedata.category(each) != "Cf")
    line = _BULLET.sub("", "".join(visible).strip().strip(";,|\t"))
    if re.match(r"#(?!\w*\d)", line) or _HEADINGS.issuperset(map(fused, re.split("[\t;,|]", line))):
        return
    label, kind, line = _labelled(line)
    for cell in _BETWEEN_VALUES.split(line):
        addresses = EMAIL.findall(cell) if kind is not Kind.MESSAGE_ID else []
        yield from (Identifier(number, Kind.EMAIL, each, True) for each in addresses)
        if addresses:  # What is left of `Ada Voss <ada@example.org>` is a name.
            cell = re.sub(r"(?i)mailto:|[<(\[]\s*[])>]", "", EMAIL.sub("", cell))
        value = " ".join(cell.strip(_AROUND_A_VALUE).split())
        if len(fused(value)) > LONGEST_KEY:
            raise UnusableRequest(f"line {number} has a value of more than {LONGEST_KEY} letters and digits")
        if fused(value):
            stated = None if addresses else kind
            yield Identifier(number, stated or _kind_by_shape(value), value, stated is not None, label)


def _labelled(line: str) -> tuple[str, Kind | None, str]:
    if not (found := _LABELLED.fullmatch(line)) or _kind_by_shape(line) in (Kind.IP, Kind.MAC):
        return "", None, line
    label, separator, rest = found.groups()
    kind = _KINDS.get(fused(label))
    # Before a comma, a word such as `Street` or `Bank` may be a surname.
    if separator == "," and not kind and _kind_by_shape(rest) is Kind.NAME:
        return "", None, line
    kind = kind or columns.kind_of_label(label)
    return (label, kind, rest) if kind or separator in ":=" else ("", None, line)


def _kind_by_shape(value: str) -> Kind:
    if ip_address(value):
        return Kind.IP
    return next((kind for kind, shape in _SHAPES.items() if shape.fullmatch(value)), Kind.ID)


def _with_a_split_name(identifiers: list[Identifier]) -> list[Identifier]:
    """A form gives the first name and the surname on two lines."""
    parts = {part_of_a_name(each.label): each for each in identifiers if each.kind is Kind.NAME}
    if not ((given := parts.get("given")) and (family := parts.get("family"))):
        return identifiers
    whole = given._replace(value=f"{given.value} {family.value}", label="")
    return [whole if each is given else each for each in identifiers if each is not family]
