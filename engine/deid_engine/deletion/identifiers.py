"""Reads a person's identifiers as they were typed. A complaint names a line, never what is on it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from deid_engine import columns
from deid_engine.deletion.names import part_of_a_name
from deid_engine.kinds import SPREADING_KINDS, Kind
from deid_engine.lexicon import LONGEST_KEY, fused, is_ordinary, is_ordinary_abroad, is_proper, words_of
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
_LABELLED = re.compile(r"""["']?([^\W\d][\w .#'-]{0,39}?)["']?\s*([:=,])\s*(\S.*)""")
# A comma also stands inside a name or an address, but never between a name and a number.
_BETWEEN_VALUES = re.compile(
    r"[\t;|]|\"\s*,\s*\"|,\s*\"?(?=[+(]?\d[\d ()./-]{8,}\"?\s*(?:,|$))"
    r"|,(?=\s*[\"']?[^\W\d][\w .#'-]{0,39}[\"']?\s*[:=])"  # Nor before a label.
    r"|(?<=\d{3}[ .-]\d{4}),|(?<=\d{9}),"  # Nor after a long number.
)
_ONLY_WORDS = re.compile(r"(?:[^\W\d]|[ .,#'’()/-])+")
_LIKE_A_SURNAME = (Kind.ADDRESS, Kind.LOCATION, Kind.ORG)  # As labels: Street, Town, Church.
_WHOLE_PHONE = re.compile(r"\d(?:[ ().-]{0,2}\d){9}")
_BESIDE_A_PHONE = (None, Kind.NAME, Kind.PHONE, Kind.EMAIL)
_FEWEST_PHONE_DIGITS, _MOST_PHONE_DIGITS = 7, 17  # With `00` before the country.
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
    if re.match(r"#(?!\w*\d)", line) or _is_a_header(line):
        return
    label, kind, shape = "", None, None
    for cell in map(_bare, _BETWEEN_VALUES.split(line)):
        awaits_a_value = kind is Kind.NAME and not shape and bool(_ONLY_WORDS.fullmatch(cell))
        own_label, own_kind, cell = ("", None, cell) if awaits_a_value else _labelled(cell)
        if name := _name_in(own_label):
            yield Identifier(number, Kind.NAME, name, False)
            own_label, own_kind = "", None
        # A label also covers the values after the first, as long as they look alike.
        if own_label or (shape and shape != _kind_by_shape(cell)):
            label, kind, shape = own_label, own_kind, None
        for value, is_all in _values_in(cell, kind):
            shape = shape or _kind_by_shape(cell)
            fits = is_all and not (kind is Kind.EMAIL and "@" not in value)
            yield _identifier(number, value, kind if fits else None, label)


def _name_in(label: str) -> str:
    """`Ada Voss: …` and `Anna Street: …` have one, and `GitHub login: …` has none."""
    if _is_a_label(label) or _names_a_number(label):
        return ""
    if _kind_of(label) not in (None, *_LIKE_A_SURNAME):
        label = label.rpartition(" ")[0]
    return label if _may_be_a_name(label) else ""


def _names_a_number(label: str) -> bool:
    words = columns.words_in_label(label)
    return len(words) > 1 and words[-1] in ("id", "number", "no", "code")


def _identifier(number: int, value: str, stated: Kind | None, label: str) -> Identifier:
    is_an_email = stated is not Kind.MESSAGE_ID and bool(EMAIL.fullmatch(value))
    kind = Kind.EMAIL if is_an_email else stated or _kind_by_shape(value)
    if len(fused(value)) > LONGEST_KEY and not is_an_email:
        raise UnusableRequest(f"line {number} has a value of more than {LONGEST_KEY} letters and digits")
    # Only a number or a code is sought under its label. Before anything else, an odd one may be the person.
    named = _kind_of(label)
    is_odd = (named in _LIKE_A_SURNAME and " " in label) if named else label and not _is_ordinary_text(label)
    if (is_odd and kind in (Kind.EMAIL, Kind.PHONE, Kind.NAME)) or _runs_together(value, kind, stated):
        raise UnusableRequest(
            f"line {number} is not understood, so give each identifier a line and a kind, as in `name: …`"
        )
    return Identifier(number, kind, value, is_an_email or stated is not None, "" if is_an_email else label)


def _runs_together(value: str, kind: Kind, stated: Kind | None) -> bool:
    if kind is Kind.NAME:
        return bool(re.search(r"[\d:=@]", value))
    if kind is Kind.PHONE:
        is_spaced = " " in value or "/" in value
        return is_spaced and sum(map(str.isdecimal, phone_without_extension(value))) > _MOST_PHONE_DIGITS
    if re.search(r"[^\W\d]: ", value):
        return True
    if kind in _LIKE_A_SURNAME and _WHOLE_PHONE.search(value):
        return True
    opening = re.split(r"\S*[\d@]", value)[0]
    return kind in (Kind.ADDRESS, Kind.ID) and not stated and _may_be_a_name(opening)


def _values_in(cell: str, kind: Kind | None) -> Iterator[tuple[str, bool]]:
    """Each with whether it is what the cell's label is about."""
    addresses = EMAIL.findall(cell) if kind is not Kind.MESSAGE_ID else []
    yield from ((each, False) for each in addresses)
    # What is left of `Ada Voss <ada@example.org>` is a name.
    for piece in EMAIL.split(re.sub("(?i)mailto:", "", cell)) if addresses else [cell]:
        piece = _bare(re.sub(r"^\s*[])]|[(\[]\s*$", "", piece) if addresses else piece)
        words, *numbers = _around_a_phone(piece) if addresses or kind in _BESIDE_A_PHONE else [piece]
        if is_cut := bool(addresses or numbers):
            words = _without_a_label(words)
        if fused(words):
            yield words, not is_cut or kind is Kind.NAME
        yield from ((each, kind is Kind.PHONE) for each in numbers)


def _around_a_phone(text: str) -> list[str]:
    """The words, and then a number that stands before or after them."""
    for found in _PHONE.finditer(text):
        before, after = text[: found.start()], text[found.end() :]
        words, digits = _bare(f"{before} {after}").strip(" ()-–/"), sum(map(str.isdecimal, found[1]))
        stands_apart = not (before[-1:].isalnum() or (after[:1].isalnum() and found[0][-1] != " "))
        if stands_apart and digits >= _FEWEST_PHONE_DIGITS and not re.search(r"\d", words):
            is_a_label = _kind_of(words) is Kind.PHONE or any(map(_is_a_phones_label, words.split()))
            if is_a_label or _may_be_a_name(words):
                return [words, found[0].strip()]
    return [text]


def _is_a_phones_label(word: str) -> bool:
    return _kind_of(word) is Kind.PHONE


def _without_a_label(words: str) -> str:
    """`Ada Voss, tel.` has one at its end."""
    rest, _, last = words.rpartition(" ")
    if _is_a_label(words) and _kind_of(words):
        return ""
    return _bare(rest).strip(" (-–") if _kind_of(last) in (Kind.PHONE, Kind.EMAIL) else words


def _labelled(cell: str) -> tuple[str, Kind | None, str]:
    cell = re.sub(r"(?<=[^\W\d])\s*[:=]$", "", cell)  # A form's empty field.
    if ((kind := _kind_of(cell)) or _names_a_number(cell)) and _is_a_label(cell):
        return cell, kind, ""  # Its value is the next cell.
    if not (found := _LABELLED.fullmatch(cell)) or _kind_by_shape(cell) in (Kind.IP, Kind.MAC):
        return "", None, cell
    label, separator, rest = found.groups()
    # Before a comma, a word such as `Street` or `Bank` may be a surname.
    if separator == "," and fused(label) not in _KINDS and _kind_by_shape(rest) is Kind.NAME:
        return "", None, cell
    kind = _kind_of(label)
    return (label, kind, _bare(rest)) if kind or separator != "," else ("", None, cell)


def _kind_of(label: str) -> Kind | None:
    return _KINDS.get(fused(label)) or columns.kind_of_label(label)


def _is_a_header(line: str) -> bool:
    cells = [cell for cell in map(_bare, re.split("[\t;,|]", line)) if cell]
    if _HEADINGS.issuperset(map(fused, cells)):
        return True
    labels = [cell for cell in cells if _is_a_label(cell)]
    # `name,Will Price` has a label too, and `name,email,notes` a column that says nothing.
    return sum(bool(_kind_of(cell)) for cell in labels) >= min(2, len(cells)) and all(
        cell in labels or _is_ordinary_text(cell) for cell in cells
    )


def _is_a_label(text: str) -> bool:
    """And nothing else. `Anna Street` ends like one."""
    if not _ONLY_WORDS.fullmatch(text):
        return False
    *leading, _ = words = columns.words_in_label(text) or [""]
    if fused(text) in _KINDS:
        return True
    is_plain = all(_is_a_word(each) and (_kind_of(each) or not is_proper(each)) for each in leading)
    return is_plain and (bool(_kind_of(text)) or not any(map(_may_name_someone, words)))


def _may_be_a_name(text: str) -> bool:
    words = words_of(text)
    return len(words) > 1 and bool(_ONLY_WORDS.fullmatch(text)) and any(map(_may_name_someone, words))


def _is_ordinary_text(text: str) -> bool:
    words = columns.words_in_label(text) if text.isascii() else words_of(text)
    return bool(_ONLY_WORDS.fullmatch(text)) and not any(map(_may_name_someone, words))


def _may_name_someone(word: str) -> bool:
    return (
        (len(word) > 2 or not word.isascii())
        and not _kind_of(word)
        and (is_proper(word) or not _is_a_word(word))
    )


def _is_a_word(word: str) -> bool:
    return len(word) < 2 or is_ordinary(word) or is_ordinary_abroad(word) or bool(_kind_of(word))


def _bare(text: str) -> str:
    return " ".join(text.strip(_AROUND_A_VALUE).split())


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
