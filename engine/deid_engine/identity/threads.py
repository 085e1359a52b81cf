"""Whom a greeting means: in its own thread, a first name is often enough."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from deid_engine import data
from deid_engine.ensemble import Span
from deid_engine.identity.graph import People
from deid_engine.identity.names import parts_of
from deid_engine.kinds import Kind

_GREETING = re.compile(rf"(?i)(?:\A|\n)[ \t]*(?:{data.load('people')['greetings']})[ ,]{{1,3}}\Z")
_AFTER_A_BARE_GREETING = re.compile(r" ?[,:-]|[ \t]*\r?\n")
_REACH = 32


@dataclass(repr=False)
class Message:
    own_id: str = ""  # Stand-ins, like those below.
    references: list[str] = field(default_factory=list)
    replies_to: list[str] = field(default_factory=list)
    participants: list[bytes] = field(default_factory=list)  # Sightings, as the graph stores them.
    greeted: dict[str, str] = field(default_factory=dict)  # The given name behind each stand-in.


class Mention(NamedTuple):
    thread: str
    message: str
    stand_in: str
    person: int


def greeted_name(text: str, span: Span) -> str:
    """Empty unless the span is a lone name that a greeting addresses."""
    if span.kind is not Kind.NAME or len(parts := parts_of(span.value)) != 1:
        return ""
    before = text[max(0, span.start - _REACH) : span.start]
    opens_the_text = span.start < _REACH and not before.strip()
    is_greeted = _GREETING.search(before) or (opens_the_text and _AFTER_A_BARE_GREETING.match(text, span.end))
    return parts[0] if is_greeted else ""


def mentions_in(messages: Sequence[Message], people: People) -> Iterator[Mention]:
    for thread in _threads(messages):
        participants = {people.sighted(each) for message in thread for each in message.participants}
        # The first of References is where the thread began.
        name = min(
            (not each.references, not each.replies_to, each.references or each.replies_to or [each.own_id])
            for each in thread
        )[2][0]
        called = people.by_given_name(
            participants, (word for each in thread for word in each.greeted.values())
        )
        for message in thread:
            for stand_in, given in message.greeted.items():
                if len(meant := called[given]) == 1:
                    yield Mention(name, message.own_id, stand_in, *meant)


def _threads(messages: Sequence[Message]) -> Iterator[list[Message]]:
    parents: dict[str, str] = {}

    def root(its_id: str) -> str:
        while (parent := parents.setdefault(its_id, its_id)) != its_id:
            parents[its_id] = parents[parent]
            its_id = parent
        return its_id

    identified = [message for message in messages if message.own_id]
    for message in identified:
        for earlier in (*message.references, *message.replies_to):
            parents[root(message.own_id)] = root(earlier)
    threads: dict[str, list[Message]] = defaultdict(list)
    for message in identified:
        threads[root(message.own_id)].append(message)
    return iter(threads.values())
