"""The time of day of a typed date."""

import re

DAY_SECONDS = 86_400
_CLOCK = re.compile(r"T(\d\d):(\d\d)(?::(\d\d))?", re.ASCII)


def seconds_into_day(iso: str) -> int:
    hours, minutes, seconds = map(int, found.groups("0")) if (found := _CLOCK.search(iso)) else (0, 0, 0)
    return 3600 * hours + 60 * minutes + seconds
