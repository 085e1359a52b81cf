"""An event as one number, which sorts by time and then by activity."""

from deid_engine.workflow.vocabulary import ACTIVITIES

# The low byte is the step: twice the activity's number, plus one if only a sentence says so.
STEP_BITS, STEP_MASK = 8, 0xFF
_NO_TIME = 1 << 40
UNTIMED = _NO_TIME << STEP_BITS  # Every event with a time is lower.
_NUMBERS = {name: number for number, name in enumerate(ACTIVITIES)}


def event(seconds: int | None, activity: str, *, is_stated: bool = False) -> int:
    return (_NO_TIME if seconds is None else seconds) << STEP_BITS | _NUMBERS[activity] << 1 | is_stated


def activity_of(event: int) -> str:
    return ACTIVITIES[(event & STEP_MASK) >> 1]


def is_checkable(event: int) -> bool:
    return not event & 1
