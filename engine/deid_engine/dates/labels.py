"""What a column header, JSON key or mail header says about the dates under it."""

from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Any

from deid_engine.dates.words import compiled, fold, listed

_LONGEST = 128  # Of a long key path, the end is what names the value.

FUSED_DATE = r"(?:\b|[^pin]|[^u]p|[^a]n)date"  # "shipdate", but not "update", "validate" or "mandate".
_BIRTH = compiled(
    rf"\b(?:{listed('birth_names')}|born|geboren|nee? le|nat[oa] il|d o b)\b|birth ?d|ofbirth|dob\b"
    "|geburtsd|naissance|nacimiento|nascita|nascimento|geboorted"
)
_DATE = compiled(rf"\b{listed('date_names')}\b|{FUSED_DATE}\b|datum\b| on$")
_PLAIN_DATE = compiled(rf"\b{listed('plain_date_names')}\b|{FUSED_DATE}\b|datum\b")
_QUANTITY = compiled(rf"\b{listed('quantity_names')}\b")
_TIME = compiled(rf"\b{listed('time_names')}\b|time\b|timestamp|date\b|datum\b| (?:at|on)$|edat$|^t$")
_NUMBER = compiled(rf"\b{listed('number_names')}$")
_VERSION = compiled(rf"\b{listed('version_names')}$")
_API_VERSION = compiled(rf"\b{listed('versioned_things')} ?version$")
_NAMESPACE = compiled(r"^xmlns\b|(?:namespace|schema|schema ?location)$")
_DATE_WORD = rf"(?:{FUSED_DATE}|datum|\b(?:dt|dos|fecha|dob|birthday|data d[aeio]))\b"
_WHOLE_DATE = compiled(_DATE_WORD)
# In `Order date` and `Date of order`, the other words only say which date. `Sales to date` is an amount.
_ABOUT_A_DATE = compiled(
    rf"{_DATE_WORD}(?: ?time| utc| local)*$|^(?:date (?:of|d[eu]?)|fecha del?|data d[aeio]) "
)
_UP_TO_A_DATE = compiled(r"\b(?:to|by|per|at|on|for|as of|since|before|after) .*date|todate")
_AT, _IN_A_ZONE = "(?:at|on|am|le|el|il|em|op)", "(?: utc| local)?$"
_MOMENT = compiled(
    rf"(?:{listed('happenings')} ?{_AT}|date ?time|dttm){_IN_A_ZONE}"
    r"|^(?:last ?)?(?:created|updated|modified)$"
)
_ENDS_AS_A_TIME = compiled(
    rf"(?:\b(?:{listed('happenings')}|{listed('time_names')}|data|day|deadline|eta|valid (?:from|to))"
    rf"|(?:start|end|create|update)time|timestamp| {_AT}){_IN_A_ZONE}"
)
_CLOCK = compiled(rf"(?:time|timestamp|\bts|zeit|heure|hora|tijd){_IN_A_ZONE}")
_AMOUNT = compiled(rf"\b(?:{listed('quantity_names')}|{listed('amount_names')})s?\b")
_OTHER_NUMBER = compiled(
    rf"\b(?:{listed('number_names')}|{listed('quantity_names')}|{listed('other_number_names')})s?\b"
    r"|[a-z](?:[^al]id|key|num)\b|^value$"
)
_CALENDAR_FIELDS = {
    largest: compiled(rf"^(?:{listed('calendar_owners')} ?)?{listed(names)}(?: ?(?:name|number|num|no|nr))?$")
    for largest, names in (
        (12, "month_fields"),
        (31, "day_fields"),
        (53, "week_fields"),
        (366, "year_day_fields"),
    )
}
_ONLY_LETTERS = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256))


class Label:
    def __init__(self, label: str) -> None:
        # HTML's `data-` says nothing, and one reader keeps it where another drops it.
        label = label.removeprefix("data-")[-_LONGEST:]
        humps = (
            f" {this}" if last.islower() and this.isupper() else this for last, this in pairwise(f" {label}")
        )
        self.words = b" ".join(fold("".join(humps)).translate(_ONLY_LETTERS).split())
        self.birth = self._says(_BIRTH)

    def _says(self, pattern: Any) -> bool:
        return bool(self.words and pattern.search(self.words))

    @cached_property
    def number(self) -> bool:
        return self._says(_NUMBER) or (self._says(_QUANTITY) and not self.plain_date)

    @cached_property
    def plain_date(self) -> bool:
        return self.birth or (self._says(_PLAIN_DATE) and not self._says(_NUMBER))

    @cached_property
    def version(self) -> bool:
        return self._says(_VERSION)

    @cached_property
    def date(self) -> bool:
        return self.plain_date or (self._says(_DATE) and not self.number)

    @cached_property
    def time(self) -> bool:
        return self.date or (self._says(_TIME) and not self.number)

    @cached_property
    def whole_date(self) -> bool:
        if self._says(_OTHER_NUMBER):
            return self._says(_ABOUT_A_DATE) and not self._says(_UP_TO_A_DATE)
        return self._says(_WHOLE_DATE)

    @cached_property
    def moment(self) -> bool:
        """`created_at`, `Shipped On`."""
        return self._says(_MOMENT) and not self._says(_AMOUNT)

    @cached_property
    def may_be_a_time(self) -> bool:
        """`Timestamp`, `Hired` and `Due` are also put over counters and amounts."""
        return self.whole_date or self.moment or (self._says(_ENDS_AS_A_TIME) and not self._says(_AMOUNT))

    @cached_property
    def clock(self) -> bool:
        return self._says(_CLOCK)

    @cached_property
    def other_number(self) -> bool:
        """Whether any word of it speaks of an id or an amount. MongoDB's `$numberLong` is only a type."""
        return self._says(_OTHER_NUMBER) and self.words != b"number long"

    @cached_property
    def api_version(self) -> bool:
        return self._says(_API_VERSION)

    @cached_property
    def namespace(self) -> bool:
        return self._says(_NAMESPACE)

    @cached_property
    def largest_in_calendar(self) -> int:
        """12 over the month of a date, 31 over its day, and so on. 0 over anything else."""
        return next((largest for largest, names in _CALENDAR_FIELDS.items() if self._says(names)), 0)

    @cached_property
    def speaks_of_dates(self) -> bool:
        return self.date or self.whole_date or self.moment or self.largest_in_calendar > 0


label_of = lru_cache(4096)(Label)
