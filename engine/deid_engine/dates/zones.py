"""Zone labels and offsets. Left alone, they tell the season of the true date."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from deid_engine.dates.words import DATA, any_of, fold, in_case_of


@dataclass(frozen=True)
class _Zone:
    rules: ZoneInfo
    standard_minutes: int

    def minutes_at(self, wall_clock: datetime) -> int:
        return (self.rules.utcoffset(wall_clock) or timedelta()) // timedelta(minutes=1)

    def uses(self, minutes: int) -> bool:
        return minutes in (self.standard_minutes, self.standard_minutes + 60)


class _Labels(NamedTuple):
    zone: _Zone
    standard: str
    summer: str
    neutral: str


def _load() -> tuple[list[_Zone], dict[bytes, _Labels]]:
    zones = []
    labels: dict[bytes, _Labels] = {}
    for entry in DATA["zones"]:
        zones.append(_Zone(ZoneInfo(entry["key"]), entry["standard_minutes"]))
        for names in entry["labels"]:
            for name in set(names[:2]) - set(DATA["fixed_labels"]):
                labels.setdefault(fold(name), _Labels(zones[-1], *names))
    return zones, labels


_ZONES, _LABELS = _load()  # The likeliest zone for an offset comes first.
_SEASONLESS_LABELS = ("", "GMT", "UTC", "ET", "CT", "MT", "PT")  # The offset beside them still moves.
SEASONAL_LABEL = any_of(label.decode() for label in _LABELS).replace("\\ ", r"\s{1,3}")
FIXED_LABEL = any_of(DATA["fixed_labels"])


def _labels_of(label: str) -> _Labels | None:
    return _LABELS.get(b" ".join(fold(label).split()))


def neutral(label: str) -> str:
    labels = _labels_of(label)
    return _relabel(label, labels.neutral) if labels else label


def minutes_at(label: str, wall_clock: datetime) -> int:
    """The offset from UTC that a label stands for, or 0."""
    labels = _labels_of(label)
    return labels.zone.minutes_at(wall_clock) if labels else 0


def moved(offset: str, label: str, old: datetime, new: datetime) -> tuple[str, str]:
    """The offset and label for `new`. Whether they were right for `old` leaves no trace."""
    labels = _labels_of(label)
    zone = labels.zone if labels else None
    if offset:
        minutes = offset_minutes(offset)
        if label.upper() in _SEASONLESS_LABELS:
            zone = _guess(minutes, old)
        elif zone and not zone.uses(minutes):
            zone = None  # "+0800 (CST)" is China.
    if zone is None:
        return offset, label
    minutes = zone.minutes_at(new)
    if labels:
        label = _relabel(label, labels.summer if minutes > zone.standard_minutes else labels.standard)
    return offset and respell_offset(offset, minutes), label


def _guess(minutes: int, wall_clock: datetime) -> _Zone | None:
    if minutes == 0:
        return None
    candidates = [zone for zone in _ZONES if zone.uses(minutes)]
    # Alaska is rarer than a Pacific clock that ignores summer time.
    if minutes != -480:
        candidates.sort(key=lambda zone: zone.minutes_at(wall_clock) != minutes)
    return candidates[0] if candidates else None


def offset_minutes(offset: str) -> int:
    digits = "".join(filter(str.isdecimal, offset))
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    return (int(hours) * 60 + int(minutes)) * (1 if fold(offset[0]) == b"+" else -1)


def respell_offset(offset: str, minutes: int) -> str:
    # No listed zone crosses UTC or changes by part of an hour, so only the hours differ.
    width = 2 - sum(map(str.isdecimal, offset)) % 2
    return f"{offset[0]}{abs(minutes) // 60:0{width}}{offset[1 + width :]}"


def _relabel(old: str, new: str) -> str:
    return new if new.endswith(" time") else in_case_of(old, new)
