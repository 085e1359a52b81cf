"""What is written for a date of which only the year may stay."""

import re

from deid_engine import dates
from deid_engine.ensemble import Span
from deid_engine.hits import Detector
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.stand_ins import StandIns

_READ_AS_A_DATE = f"{Detector.RULES}:date."
_MESSAGE_TIME = re.compile(r"\d{10}\.\d{6}")
_MICROSECONDS = 10**6
_MICROSECONDS_A_DAY = 24 * 3600 * _MICROSECONDS
_NUMBER_AFTER, _NUMBER_BEFORE = re.compile(r"[-/._]\d\d?(?!\d)"), re.compile(r"(?<!\d)\d\d?[-/._]\Z")


def has_fields(span: Span) -> bool:
    """Whether `dates` read it. A holiday, a bare month and a bare year of birth come from other rules."""
    return any(source.startswith(_READ_AS_A_DATE) for source in span.sources)


class DateCutter:
    def __init__(self, stand_ins: StandIns, earliest_year: int) -> None:
        """Any date before `earliest_year` may be a birth date that nothing labels."""
        self._stand_ins = stand_ins
        self._earliest_year = earliest_year
        self._messages: dict[int, int] = {}

    def replacement(self, text: str, span: Span, role: Role) -> str:
        year = dates.cut(span.value, self._earliest_year) if has_fields(span) else dates.NO_YEAR
        if _MESSAGE_TIME.fullmatch(span.value):
            return "{}.{:06}".format(*divmod(self._message_key(span.value.replace(".", "")), _MICROSECONDS))
        if len(span.value) == len(year) == 16 and text.endswith("/p", 0, span.start):
            return str(self._message_key(span.value))
        if role in (Role.KEY, Role.IDENTIFIER):  # Two keys of one year must stay two.
            name = self._stand_ins.text(Kind.ID, f"date {span.value}", brackets=role is Role.KEY)
            return f"{year} {name}" if role is Role.KEY and year != dates.NO_YEAR else name
        if len(year) != 4:
            return year
        if role is Role.NUMBER and span.value.startswith(year) and span.value.isdecimal():
            return f"{year}0101".ljust(len(span.value), "0")[: len(span.value)]
        # The year of `2024-03-14_02` would make a month of the number beside it.
        before = _NUMBER_BEFORE.search(text, max(0, span.start - 3), span.start)
        return f"[{year}]" if before or _NUMBER_AFTER.match(text, span.end) else year

    def _message_key(self, microseconds: str) -> int:
        """Slack names a message by its time, so each gets a meaningless instant of 1 January to itself."""
        midnight, old = int(dates.cut(microseconds)), int(microseconds)
        instant = self._stand_ins.draw(f"message {old}")
        while self._messages.setdefault(new := midnight + instant % _MICROSECONDS_A_DAY, old) != old:
            instant += 1
        return new
