"""Every spelling of a date, as RE2 patterns over folded text.

Groups name the fields. `first` and `second` are a day and a month in an order that the value may not
tell. In a range, the fields of the other end carry the suffix `_start` or `_end`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Any

from deid_engine.dates.words import (
    MONTH_NAMES,
    ORDINALS,
    SHORT_WEEKDAYS,
    WEEKDAYS,
    any_of,
    compiled,
    listed,
    options,
)
from deid_engine.dates.zones import FIXED_LABEL, SEASONAL_LABEL
from deid_engine.pattern_set import ColumnSearch, PatternSet

_FORMS_IN_A_GROUP = 12


class Shape(Enum):
    """Forms of one shape need the same evidence from their surroundings."""

    CERTAIN = auto()
    WRITTEN = auto()
    WRITTEN_LIST = auto()
    NUMERIC = auto()
    SHORT_NUMERIC = auto()
    YEARLESS = auto()
    NUMERIC_MONTH = auto()
    COMPACT = auto()
    LABELLED = auto()
    EPOCH = auto()
    BARE_EPOCH = auto()
    SERIAL = auto()
    KEYED_SERIAL = auto()
    CALENDAR_FIELD = auto()
    ARGUMENTS = auto()
    LONE_DAY = auto()
    LONE_ZONE = auto()


@dataclass(frozen=True)
class Form:
    name: str
    shape: Shape
    source: str  # Group 1 is the date; one character of boundary lies on each side.

    @cached_property
    def pattern(self) -> Any:
        return compiled(self.source)

    @cached_property
    def groups(self) -> list[tuple[str, int]]:
        return [(group.decode(), index) for group, index in self.pattern.groupindex.items()]


def _group(name: str, pattern: str) -> str:
    return f"(?P<{name}>{pattern})"


# Mail wraps lines anywhere, quotes them with ">", and leaves quoted-printable undecoded.
_BREAK = r"(?: {0,2}(?:=20|=)?(?:\r\n?|\n)[> \t]{0,24})"
_GAP = rf"(?: {{1,3}}|{_BREAK})"
_COMMA = rf"(?: ?,{_GAP}?|{_GAP})"
_JOIN = rf"(?:{_GAP}?(?:--?|&|\+){_GAP}?|,?{_GAP}{listed('joiners')}{_GAP}(?:the )?|/)"

_DD, _MM = r"(?:0[1-9]|[12]\d|3[01])", r"(?:0[1-9]|1[0-2])"
_D, _M = rf"(?:{_DD}|[1-9])", rf"(?:{_MM}|[1-9])"
_YYYY = r"(?:1[789]|2[01])\d\d"
_RECENT = r"(?:19|20)\d\d"
_NAME = any_of(name.decode() for name in MONTH_NAMES)
_SUFFIX = r"(?:ste|st|nd|rd|th|er|de|e|\.?\^|o)"
_WEEKDAY = any_of(WEEKDAYS + SHORT_WEEKDAYS)

_DAY, _DAY2 = _group("day", _D), _group("day", _DD)
_MONTH, _MONTH2 = _group("month", _M), _group("month", _MM)
_YEAR, _YEAR2 = _group("year", _YYYY), _group("year", r"\d\d")
_ANY_YEAR = _group("year", rf"{_YYYY}|\d\d")
_RECENT_YEAR = _group("year", _RECENT)
_NAMED = _group("month", _NAME)
_NTH = _DAY + _group("ordinal", _SUFFIX) + "?"
# A raised ending comes out of a PDF or a scan with a space before it, or in it.
_TORN_NTH = _DAY + _group("ordinal", r" (?:st|nd|rd|th)| ?(?:s t|n d|r d|t h)")
_SPELLED_DAY = _group("day", any_of(ORDINALS).replace("\\-", "[- ]"))
_FIRST, _SECOND = _group("first", _D), _group("second", _D)
_PAIR = _group("first", _DD) + _group("second", _DD)

_TO_DAY = rf"\.?(?:{_GAP}(?:the )?)?"
_TO_MONTH = rf"(?:\.{_GAP}?|{_GAP}(?:(?:day of|of|de|di){_GAP})?|{_GAP}d')?"
_TO_YEAR = rf"\.?(?:{_GAP}(?:of|del ano|del|de){_GAP}|{_COMMA})"
_TO_SHORT_YEAR = rf"\.?{_COMMA}?'"
_TIGHT = r"[-/.~]"

_HH, _SIXTY = r"(?:[01]\d|2[0-4])", r"[0-5]\d"
_MERIDIEM = r"(?:[ap]\.m\.|[ap]\.?m\b)"
_OFFSET = r"[-+](?:0\d|1[0-4])(?:[:']?(?:00|30|45))?"
_LABEL = _group("label", f"{SEASONAL_LABEL}|{FIXED_LABEL}") + r"\b"
_TIME = (
    rf"(?P<hour>{_HH}|\d)(?:[:h](?P<minute>{_SIXTY})(?::(?P<seconds>[0-6]\d)(?:[.,]\d{{1,9}})?)?"
    rf"|(?P<loose>\.{_SIXTY}(?:\.{_SIXTY})?|-{_SIXTY}-{_SIXTY}))?"
    rf"(?:{_GAP}?(?P<meridiem>{_MERIDIEM}|uhr\b|uur\b))?"
)
_PACKED_TIME = rf"(?P<hour>{_HH})(?P<minute>{_SIXTY})(?:(?P<seconds>{_SIXTY})(?:\.\d{{1,9}}|\d{{3}})?)?"
_ANY_TIME = rf"(?:\d\d?(?:[:.h]\d\d){{1,2}}(?: ?{_MERIDIEM}|[ap]| uhr)?|\d\d? ?(?:{_MERIDIEM}|uhr))"

# These are tried where a date ends, or for the weekday, where it starts.
TIME = compiled(
    rf"(?P<lead>[t:~]|,?{_GAP}(?:{listed('before_time')}{_GAP}|[-@] )?|,|\t| {{4,12}}){_TIME}(?:\D|$)"
)
MERIDIEM = compiled(rf"{_GAP}?(?:{_MERIDIEM}|uhr\b|uur\b)")
TIME_RANGE_END = compiled(rf"( ?(?:-|to) ?{_ANY_TIME})(?:\D|$)")
OFFSET = compiled(rf"(?:z\b|(?P<lead>{_GAP})?(?P<offset>{_OFFSET})(?:[^\d:]|:\D|$))")
GMT_OFFSET = compiled(rf"{_GAP}(?:gmt|utc)(?P<offset>{_OFFSET}|[-+]\d(?::[03]0)?)(?:\D|$)")
LABEL = compiled(rf"{_GAP}?(?P<open>\()?{_LABEL}(?P<close>\))?")
ECHOED_OFFSET = compiled(rf"{_GAP}\((?:gmt|utc)?(?P<echo>{_OFFSET})\)")
LATE_YEAR = compiled(rf"{_GAP}{_YEAR}(?:\D|$)")
WEEKDAY = compiled(rf"\b(?P<weekday>{_WEEKDAY})\.?{_COMMA}(?:(?:the|den|der|le|el|il|dia){_GAP})?$")
LIST_FIELD = compiled(
    rf"(?P<year>\d{{4}})|'(?P<short_year>\d\d)|(?P<day>\d\d?)(?P<ordinal>{_SUFFIX}\b)?|(?P<month>{_NAME})|=20|[a-z]+"
)


_ANY_NTH = rf"{_D}{_SUFFIX}?"
_ENGLISH_NTH = rf"{_D}(?:st|nd|rd|th)"
_OPTIONAL_YEAR = rf"(?:{_TO_YEAR}{_YYYY}|{_TO_SHORT_YEAR}\d\d)?"
_MONTH_FIRST_ITEM = rf"(?:{_NAME}{_TO_DAY})?{_ANY_NTH}"
_DAY_FIRST_ITEM = rf"{_ANY_NTH}(?:{_TO_MONTH}{_NAME}|\.)?"
_NEXT = rf"(?:{_JOIN}|,{_GAP})"
LISTED_DAY = compiled(_ANY_NTH + _NEXT)
_END_YEAR = rf"(?:/(?P<year_end>{_YYYY}|\d\d))?"
_SEPARATORS = {"slash": "/", "dash": "-", "dot": r"\.", "underscore": "~", "backslash": r"\\"}

# Where two forms read the same text, the earlier wins.
_SPELLINGS: list[tuple[str, Shape, str]] = [
    *(
        spelling
        for name, mark in _SEPARATORS.items()
        for spelling in (
            (f"year_first_{name}", Shape.NUMERIC, f"{_YEAR}{mark}{_MONTH}{mark}{_DAY}"),
            (f"year_last_{name}", Shape.NUMERIC, f"{_FIRST}{mark}{_SECOND}{mark}{_YEAR}"),
            (f"short_year_{name}", Shape.SHORT_NUMERIC, f"{_FIRST}{mark}{_SECOND}{mark}{_YEAR2}"),
        )
    ),
    ("spaced_marks", Shape.NUMERIC, rf"{_FIRST}(?:\. | ?/ | - ){_SECOND}(?:\. | ?/ | - ){_YEAR}"),
    ("spaced_dots", Shape.NUMERIC, rf"{_YEAR}\. {_MONTH}\. {_DAY}"),
    ("arguments", Shape.ARGUMENTS, f"{_RECENT_YEAR}, ?{_MONTH}, ?{_DAY}"),
    ("exif", Shape.NUMERIC, f"{_YEAR}:{_MONTH2}:{_DAY2}"),
    ("cjk", Shape.CERTAIN, rf"(?:{_YEAR}\x01 ?)?{_MONTH}\x02 ?{_DAY}\x03"),
    ("cjk_month", Shape.CERTAIN, rf"{_YEAR}\x01 ?{_MONTH}\x02"),
    ("iso_week", Shape.CERTAIN, rf"{_YEAR}-?w(?P<week>0[1-9]|[1-4]\d|5[0-3])(?:-?[1-7])?"),
    ("filetime", Shape.CERTAIN, r"filetime=\[(?P<low>[0-9a-f]{8}):(?P<high>01[0-9a-f]{6})\]"),
    ("month_fused_year", Shape.WRITTEN, rf"{_NAMED}(?P<year>0\d)"),
    ("month_day", Shape.WRITTEN, f"{_NAMED}{_TO_DAY}{_NTH}"),
    ("month_day_year", Shape.WRITTEN, f"{_NAMED}{_TO_DAY}{_NTH}{_TO_YEAR}{_YEAR}"),
    ("month_day_short_year", Shape.WRITTEN, f"{_NAMED}{_TO_DAY}{_NTH}{_TO_SHORT_YEAR}{_YEAR2}"),
    ("month_day_tight", Shape.WRITTEN, f"{_NAMED}{_TIGHT}{_NTH}{_TIGHT}{_ANY_YEAR}"),
    ("month_day_packed", Shape.WRITTEN, f"{_NAMED}{_DAY2}{_TIGHT}?{_RECENT_YEAR}"),
    ("day_month", Shape.WRITTEN, f"{_NTH}(?:{_TO_MONTH}|[-/~]){_NAMED}"),
    ("day_month_year", Shape.WRITTEN, f"{_NTH}{_TO_MONTH}{_NAMED}{_TO_YEAR}{_YEAR}"),
    ("day_month_short_year", Shape.WRITTEN, f"{_NTH}{_TO_MONTH}{_NAMED}{_TO_SHORT_YEAR}{_YEAR2}"),
    ("day_month_bare_year", Shape.WRITTEN, rf"{_NTH}(?:\.? | de ){_NAMED}\.? (?:de )?{_YEAR2}"),
    ("day_month_torn_of", Shape.WRITTEN, f"{_TORN_NTH}{_GAP}(?:day )?of{_GAP}{_NAMED}(?:{_TO_YEAR}{_YEAR})?"),
    ("day_month_torn", Shape.WRITTEN, f"{_TORN_NTH}{_GAP}{_NAMED}{_TO_YEAR}{_YEAR}"),
    ("month_day_torn", Shape.WRITTEN, f"{_NAMED}{_TO_DAY}{_TORN_NTH}{_TO_YEAR}{_YEAR}"),
    ("spelled_month", Shape.WRITTEN, f"{_SPELLED_DAY}{_GAP}(?:day )?of{_GAP}{_NAMED}(?:{_TO_YEAR}{_YEAR})?"),
    ("month_spelled", Shape.WRITTEN, f"{_NAMED} (?:the )?{_SPELLED_DAY}(?:{_TO_YEAR}{_YEAR})?"),
    ("day_month_tight", Shape.WRITTEN, rf"{_DAY}{_TIGHT}?{_NAMED}\.?{_TIGHT}?{_ANY_YEAR}"),
    ("day_month_dashed", Shape.WRITTEN, f"{_DAY} - {_NAMED} - {_YEAR}"),
    ("month_day_comma_year", Shape.WRITTEN, rf"{_NAMED}{_TO_DAY}{_NTH}, (?P<year>[09]\d)"),
    ("day_month_comma_year", Shape.WRITTEN, rf"{_NTH}{_TO_MONTH}{_NAMED}, (?P<year>[09]\d)"),
    ("year_month_day", Shape.WRITTEN, rf"{_YEAR}(?:[-/.~ ]|\. )?{_NAMED}(?:[-/.~]|\.? {{1,2}})?{_DAY}"),
    ("month_year", Shape.WRITTEN, f"{_NAMED}(?:{_TO_YEAR}|{_TIGHT})?{_YEAR}"),
    ("month_short_year", Shape.WRITTEN, f"{_NAMED}(?:{_TO_SHORT_YEAR}|[-/~]){_YEAR2}"),
    ("month_late_year", Shape.WRITTEN, rf"{_NAMED} ?(?P<year>00|[7-9]\d)"),
    ("year_month", Shape.WRITTEN, f"{_YEAR}[-/~]{_NAMED}"),
    (
        "month_days",
        Shape.WRITTEN_LIST,
        f"{_NAME}{_TO_DAY}{_ANY_NTH}(?:{_NEXT}{_MONTH_FIRST_ITEM}){{1,7}}{_OPTIONAL_YEAR}",
    ),
    (
        "days_month",
        Shape.WRITTEN_LIST,
        f"(?:{_DAY_FIRST_ITEM}{_NEXT}){{1,7}}{_ANY_NTH}{_TO_MONTH}{_NAME}{_OPTIONAL_YEAR}",
    ),
    (
        "months_year",
        Shape.WRITTEN_LIST,
        rf"(?:{_NAME}\.?{_NEXT}){{1,5}}{_NAME}{_TO_YEAR}{_YYYY}",
    ),
    (
        "dotted_range",
        Shape.NUMERIC,
        rf"(?P<day_start>{_D})\.(?:(?P<month_start>{_M})\.)? ?(?:-|bis) ?{_DAY}\.{_MONTH}\.{_ANY_YEAR}",
    ),
    (
        "slash_range",
        Shape.YEARLESS,
        rf"{_FIRST}/{_SECOND} ?[-&] ?(?P<first_end>{_D})/(?P<second_end>{_D}){_END_YEAR}",
    ),
    ("day_range", Shape.YEARLESS, rf"{_MONTH}/{_DAY}-(?P<day_end>{_D}){_END_YEAR}"),
    ("yearless_slash", Shape.YEARLESS, f"{_FIRST}/{_SECOND}"),
    ("yearless_dash", Shape.YEARLESS, f"{_FIRST}-{_SECOND}"),
    ("yearless_dot", Shape.YEARLESS, rf"{_DAY}\.{_MONTH}\."),
    ("yearless_stamp", Shape.YEARLESS, rf"{_FIRST}\.{_SECOND}"),
    ("slash_short_month", Shape.YEARLESS, rf"{_MONTH}/(?P<year>00|[7-9]\d)"),
    ("month_then_year", Shape.NUMERIC_MONTH, f"{_MONTH}[-/.]{_RECENT_YEAR}"),
    ("year_then_month", Shape.NUMERIC_MONTH, f"{_RECENT_YEAR}[-/~.]{_MONTH2}"),
    ("compact", Shape.COMPACT, f"{_RECENT_YEAR}{_MONTH2}{_DAY2}(?:[-t~ ]?{_PACKED_TIME})?"),
    (
        "log_stamp",
        Shape.COMPACT,
        rf"{_YEAR2}{_MONTH2}{_DAY2}[ ~t](?:{_HH}{_SIXTY}{_SIXTY}|[ \d]\d:\d\d:\d\d)",
    ),
    ("compact_hour", Shape.LABELLED, f"{_RECENT_YEAR}{_MONTH2}{_DAY2}{_HH}"),
    ("glog", Shape.CERTAIN, rf"[iwef]{_MONTH2}{_DAY2} {_HH}:\d\d:\d\d\.\d{{6}}"),
    ("short_year_first", Shape.LABELLED, rf"(?P<year>3[2-9]|[4-9]\d|00)[-/.]{_MONTH2}[-/.]{_DAY2}"),
    ("spaced", Shape.LABELLED, f"{_FIRST} {_SECOND} {_YEAR}"),
    ("spaced_year_first", Shape.LABELLED, f"{_YEAR} {_MONTH2} {_DAY2}"),
    ("packed_year_last", Shape.LABELLED, f"{_PAIR}{_RECENT_YEAR}"),
    ("packed_month", Shape.LABELLED, f"{_RECENT_YEAR}{_MONTH2}"),
    ("packed_short", Shape.LABELLED, f"{_YEAR2}{_MONTH2}{_DAY2}"),
    ("packed_short_year_last", Shape.LABELLED, f"{_PAIR}{_YEAR2}"),
    ("epoch", Shape.EPOCH, r"(?P<epoch>-?[1-9]\d{8,18})(?:\.\d{1,9})?"),
    ("bare_epoch", Shape.BARE_EPOCH, r"(?P<epoch>1[4-9]\d{8}(?:\d{3}){0,3})(?:\.\d{1,9})?"),
    ("serial", Shape.SERIAL, r"(?P<serial>[1-5]\d{4})(?:[.,]\d{1,12})?"),
    ("keyed_serial", Shape.KEYED_SERIAL, r"(?P<serial>[2-5]\d{4})(?:\.\d{1,12})?"),
    ("calendar_field", Shape.CALENDAR_FIELD, rf"(?P<field>\d{{1,3}}|{_NAME})"),
    (
        "lone_day",
        Shape.LONE_DAY,
        rf"(?:the{_GAP})?(?P<lone_day>{_ENGLISH_NTH}(?:{_NEXT}{_ENGLISH_NTH}){{0,3}})",
    ),
    ("lone_zone", Shape.LONE_ZONE, rf"(?:[-+]\d{{4}} \()?(?P<label>{SEASONAL_LABEL})"),
]


def _bounded(shape: Shape, pattern: str) -> str:
    """RE2 has no look-around, so the boundaries are matched. Letters beside digits are judged later."""
    if shape in (Shape.SERIAL, Shape.CALENDAR_FIELD):
        return rf"^\s+({pattern})\s+$"
    if shape is Shape.KEYED_SERIAL:
        return rf"""(?:date|datum|dt|time|at|on)\\?["']?[:=] ?\\?["']?({pattern})(?:[\s"'\\;&}})]|,\D)"""
    is_lone = shape in (Shape.LONE_DAY, Shape.LONE_ZONE)
    starts_with_word = pattern.removeprefix("(?:").startswith((_NAME, _NAMED, _SPELLED_DAY))
    left = "[^a-z]" if is_lone or starts_with_word else r"\D"
    right = r"[^a-z\d]" if is_lone or shape is Shape.WRITTEN_LIST else r"\D"
    return f"{left}({pattern}){right}"


_FORMS = [Form(name, shape, _bounded(shape, spelling)) for name, shape, spelling in _SPELLINGS]
_EVERY_FORM = PatternSet([form.source.encode() for form in _FORMS], options(), _FORMS_IN_A_GROUP)
_IN_COLUMNS = ColumnSearch([form.source.encode() for form in _FORMS], options(), _FORMS_IN_A_GROUP)


def have_forms(cells: Sequence[bytes], but_for: Collection[Shape]) -> list[bool]:
    """The cells are folded. A tab stands in for the line feed that pads a view."""
    return _IN_COLUMNS.suspects(
        [b"\t%s\t" % cell for cell in cells],
        lambda matched: [index for index in matched if _FORMS[index].shape not in but_for],
    )


def forms_in(view: bytes) -> list[Form]:
    """The forms worth searching for."""
    return [_FORMS[index] for index in _EVERY_FORM.matching(view)]
