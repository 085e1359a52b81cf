"""What a workbook's strings, numbers and formulas say to someone who opens it."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from xml.etree.ElementTree import Element

from scrubgate.recheck.readers.plain import readings
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint, Segment

FIELD, NUMBER = Hint(ROLE_FIELD), Hint(ROLE_NUMBER)
DATES = "d"  # Stands for every format that shows a date.

_DATE_FORMAT_IDS = frozenset((14, 15, 16, 17, 22, *range(27, 32), 36, *range(50, 59)))
_DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]|(?i:general)')
_DIVIDED_DIGITS = re.compile(r"[( ]*0+(?:[-() ]+0+)+")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_FORMULA_PIECE = re.compile(
    r""""(?P<text>(?:[^"]|"")*+)"|'(?P<sheet>(?:[^']|'')++)'!|\[(?P<column>(?:'.|[^\[\]'])++)\]"""
    r"|DATE\((?P<day>\d{4},\d\d?,\d\d?)\)|\$?[A-Z]{1,3}\$?\d{1,7}\b|(?P<word>[\w.]{3,})"
)
_PIECES_REMEMBERED = 1 << 16


def decoded(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text


def take_string(element: Element) -> str:
    """Its runs, joined. They are emptied, so that what is left can be read as markup."""
    runs = [*element.findall("{*}t"), *element.findall("{*}r/{*}t")]
    text = "".join(run.text or "" for run in runs)
    for run in runs:
        run.text = None
    return decoded(text).strip()


@lru_cache(1024)
def picture_of(format_id: int, code: str | None) -> str:
    """DATES, a mask such as `000-00-0000`, or nothing for a plain number."""
    if code is None:
        return DATES if format_id in _DATE_FORMAT_IDS else ""
    first = code.partition(";")[0]
    is_counted = re.search(r"(?i)\[[hms]+\]", code) or re.search("#|0(?<![.,0].)", _DECORATION.sub("", first))
    if re.search("(?i)[dy]|mmm", _DECORATION.sub("", first)) and not is_counted:
        return DATES
    mask = re.sub(r'[\\"]', "", first)
    return mask if _DIVIDED_DIGITS.fullmatch(mask) else ""


def shown(stored: str, picture: str, *, from_1904: bool) -> tuple[str, bool]:
    """A number as it is shown, and whether that is still a number."""
    if not (picture or "." in stored or "E" in stored or "e" in stored):
        return stored, True
    try:
        number = float(stored)
    except ValueError:
        return stored, False
    if picture == DATES and 366 < number // 1 < 2_957_000:
        return _day(int(number) + 1462 * from_1904), False
    text = f"{number:.0f}" if number.is_integer() and abs(number) < 1e21 else f"{number:.15g}"
    if picture not in ("", DATES) and text.isdigit() and len(text) <= picture.count("0"):
        return picture.replace("0", "{}").format(*text.zfill(picture.count("0"))).strip(), False
    return text, True


@lru_cache(1 << 16)
def _day(serial: int) -> str:
    return without_time((date(1899, 12, 30) + timedelta(serial)).isoformat())


def without_time(text: str) -> str:
    """1 January is how a year alone is stored."""
    found = re.fullmatch(r"(\d{4}-\d\d-\d\d)(?:T[\d:.]{5,18}Z?)?", text)
    return found[1].removesuffix("-01-01") if found else text


class FormulaReader:
    """Reads a formula's constants and names, each only once."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def read(self, formula: str) -> Iterator[Segment]:
        for found in _FORMULA_PIECE.finditer(decoded(formula)):
            if not (kind := found.lastgroup) or found[0] in self._seen:
                continue
            if len(self._seen) < _PIECES_REMEMBERED:
                self._seen.add(found[0])
            if kind == "day":
                yield from readings("{}-{:0>2}-{:0>2}".format(*found[kind].split(",")), FIELD)
            elif kind != "word":
                yield from readings(found[kind].replace('""', '"').replace("''", "'"), FIELD)
            elif len(found[0]) > 6 or not found[0].replace(".", "").isdigit():
                yield from readings(shown(found[0], "", from_1904=False)[0], NUMBER)
