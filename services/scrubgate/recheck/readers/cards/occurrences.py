"""An exception to a monthly or yearly series names one of its occurrences, and so says nothing of its own."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import islice, takewhile

from scrubgate.recheck.readers.cards.lines import Property

_MOST = 5000


class Occurrences:
    def __init__(self, properties: Iterable[Property]) -> None:
        self._records: dict[int, dict[str, str]] = {}
        for each in properties:
            if each.name in ("UID", "DTSTART", "DUE", "RRULE") and not each.is_in_a_zone:
                self._records.setdefault(each.record, {}).setdefault(each.name, each.value)
        self._series = {each.get("UID"): each for each in self._records.values() if "RRULE" in each}

    def explain(self, line: Property, day: str) -> bool:
        if line.name not in ("EXDATE", "RECURRENCE-ID"):
            return False
        own = self._records.get(line.record, {})
        series = own if "RRULE" in own else self._series.get(own.get("UID"), {})
        if not re.search("MONTH|YEAR|WEEKNO", rule := series.get("RRULE", "")):
            return False
        from dateutil.rrule import rrulestr

        with suppress(ValueError, IndexError):
            start = datetime.strptime(
                (series.get("DTSTART") or series.get("DUE", "")).replace("-", "")[:8], "%Y%m%d"
            )
            dates = rrulestr(re.sub(r";?(?:UNTIL|COUNT)=\w+", "", rule).strip(";"), dtstart=start)
            return day in takewhile(day.__ge__, (f"{each:%Y%m%d}" for each in islice(dates, _MOST)))
        return False
