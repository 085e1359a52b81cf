"""One row, JSON object or message, as the score sees it."""

from dataclasses import dataclass, field
from typing import NamedTuple

from deid_engine.business_classes import JOINING_DIGITS
from deid_engine.workflow.events import event


class Record(NamedTuple):
    number: int
    is_message: bool
    raw_objects: tuple[str, ...]  # Each a class and a core, before the scrub.
    objects: tuple[str, ...]  # Tokens, as `ORDER_<hex>`.
    thread: tuple[str, ...]  # Ids that the other messages of its conversation may have too.
    parties: tuple[tuple[str, bool], ...]  # Stand-ins, each with whether it is an actor's.
    events: tuple[int, ...]

    def __repr__(self) -> str:
        return f"Record({self.number})"


@dataclass(repr=False, slots=True)
class Draft:
    """A record whose cells are still coming. Its dicts without values are sets that keep their order."""

    number: int
    raw_objects: dict[str, None] = field(default_factory=dict)
    objects: dict[str, None] = field(default_factory=dict)
    thread: list[str] = field(default_factory=list)
    parties: dict[str, bool] = field(default_factory=dict)
    times: list[tuple[str, str]] = field(default_factory=list)  # Activities, and their cells as shipped.
    statuses: dict[str, None] = field(default_factory=dict)
    stated: dict[str, None] = field(default_factory=dict)
    has_text: bool = False
    has_its_id: bool = False
    is_among_messages: bool = False


def joining_part(token: str) -> str:
    return token[: token.rindex("_") + 1 + JOINING_DIGITS]


def events_of_row(timed: list[tuple[str, int]], draft: Draft) -> list[int]:
    """In `timed`, the time of an update has no activity."""
    events = [event(seconds, activity) for activity, seconds in timed if activity]
    if draft.statuses:
        latest, given = max((seconds for _, seconds in timed), default=None), dict(timed)
        events += (event(latest, status) for status in draft.statuses if status not in given)
    return events


def events_of_message(activity: str, seconds: int | None, draft: Draft) -> list[int]:
    return [event(seconds, activity), *(event(seconds, each, is_stated=True) for each in draft.stated)]
