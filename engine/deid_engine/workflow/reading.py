"""Gathers one file's texts, and the changes that the scrub makes to them, into records."""

import re
from collections.abc import Sequence
from datetime import timedelta
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from deid_engine.business_ids import BusinessIds
from deid_engine.date_order import Order
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.passage import Role
from deid_engine.stand_ins import SHAPE
from deid_engine.workflow import times
from deid_engine.workflow.records import Draft, Record, events_of_message, events_of_row
from deid_engine.workflow.vocabulary import LIMITS, Column, Use, column_of, stated_outcomes, terminal_status

Changes = Sequence[tuple[Span, str]]

_MOST = LIMITS["hub"]  # A record with more objects is skipped, so one more is all that need be kept.
_PARTIES = (Kind.ID, Kind.EMAIL, Kind.USERNAME, Kind.NAME, Kind.ORG)
_THREAD_HEADERS = ("message-id", "in-reply-to", "references")
_OF_A_MESSAGE = ("recorded", "created", "sent", "other")
_SLACK_TS = re.compile(r"\d{9,10}\.\d{6}")
_SPELLED_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|[^\W\d]{3}\W{1,2}(?:\d\d?\w{0,2}\W{1,2})?\d{4}\b")
_KEYED_BY_ID = re.compile(r".*\d{2}[^.]*\.")


class Layout(Enum):
    TABLE = auto()  # What is in no row is no record.
    TREE = auto()  # What is in no list is one record, but for objects under keys such as `SO-4100`.
    JSON = auto()  # A tree that may hold chat.
    MAIL = auto()
    MAILBOX = auto()


class Field(NamedTuple):
    role: Role
    label: str
    path: str
    column: Column
    keyed_object: str


class Reader:
    """Give it the file's texts in order."""

    def __init__(self, ids: BusinessIds, file_name: str, layout: Layout, order: Order, dates: str) -> None:
        """`dates` is the profile's rule for them."""
        self._ids, self._file_name, self._layout, self._order = ids, file_name, layout, order
        self._keeps_dates, self._cuts_dates = dates == "keep", dates == "year"
        self._is_mail = layout in (Layout.MAIL, Layout.MAILBOX)
        self._place: int | str = 0
        self._draft, self._outside = Draft(0), Draft(0)
        self._done: list[Record] = []

    def field(self, role: Role, label: str, path: str) -> Field | None:
        """None for keys and names."""
        if role in (Role.KEY, Role.IDENTIFIER) and not label:
            return None
        keyed = self._layout in (Layout.TREE, Layout.JSON) and _KEYED_BY_ID.match(path.removesuffix(label))
        # The parser labels every one of Slack's times `ts`.
        name = path.rpartition(".")[2] if label == "ts" else label
        return Field(role, label, path, column_of(name, path), keyed[0] if keyed else "")

    def add(self, record: int, field: Field, text: str, changes: Changes, clock: int = 0) -> None:
        """A typed date's text is its day, and `clock` its seconds into that day."""
        if place := record or field.keyed_object:
            if place != self._place:
                self._close(self._draft)
                self._place, self._draft = place, Draft(record)
            draft = self._draft
        elif self._layout in (Layout.TABLE, Layout.MAILBOX):
            return
        else:
            draft = self._outside
        if self._is_mail:
            self._add_to_mail(draft, field, text, changes)
        else:
            self._add_to_row(draft, field, text, changes, clock)

    def take(self, *, is_last: bool = False) -> list[Record]:
        """The linked records that are complete."""
        if is_last:
            self._close(self._draft)
            self._close(self._outside)
        done, self._done = self._done, []
        return done

    def _add_to_row(self, draft: Draft, field: Field, text: str, changes: Changes, clock: int) -> None:
        column = field.column
        if self._layout is Layout.JSON:
            _note_chat(draft, field, text, changes)
        if column.use is Use.STATUS and not changes and (status := terminal_status(text)):
            draft.statuses[status] = None
        elif (time := self._shipped_time(column.use, text, changes)) and len(draft.times) <= _MOST:
            if clock and not self._cuts_dates:
                time += f" {timedelta(seconds=clock % times.DAY)}"
            if column.use is not Use.NEVER:
                draft.times.append(("" if column.use is Use.UPDATE else column.activity, time))
            if len(changes) == 1 and changes[0][0].end - changes[0][0].start == len(text):
                return
        self._note_objects(draft, field, text, changes)

    def _add_to_mail(self, draft: Draft, field: Field, text: str, changes: Changes) -> None:
        header = field.label.lower()
        if header in _THREAD_HEADERS:
            # A second Message-ID is that of an attached message.
            if not (header == "message-id" and draft.has_its_id) and len(draft.thread) < _MOST:
                draft.thread.append(text)
            draft.has_its_id |= header == "message-id"
        elif header == "date":
            draft.times.append(("email", self._shipped_time(Use.TIME, text, changes)))
        else:
            self._note_objects(draft, field, text, changes)
            if field.role is Role.PROSE and header != "subject":
                draft.stated |= dict.fromkeys(stated_outcomes(_edited(text, changes)))

    def _shipped_time(self, use: Use, text: str, changes: Changes) -> str:
        """Only a date that the scrub has moved, since one that it left would put a case out of order."""
        if not changes:
            may_be_one = self._keeps_dates and (use is not Use.OTHER or _SPELLED_DATE.search(text, 0, 40))
            return text if may_be_one else ""
        if any(span.kind is not Kind.DATE for span, _ in changes) or (use is Use.OTHER and text.isdecimal()):
            return ""
        return shipped if (shipped := _edited(text, changes)) != text else ""

    def _note_objects(self, draft: Draft, field: Field, text: str, changes: Changes) -> None:
        place = field.label, field.path, self._file_name
        for reading in self._ids.find(text, field.role, *place):
            if reading.id_class.is_object and len(draft.raw_objects) <= _MOST:
                draft.raw_objects[f"{reading.id_class.name}:{reading.core}"] = None
        # From the replacements alone: what only looks like a token is the source's own text.
        for span, new in changes:
            tokens = self._ids.shipped(new, *place)
            for id_class, digits in tokens:
                if not id_class.is_object:
                    draft.parties[f"[{id_class.label}_{digits}]"] = False
                elif len(draft.objects) <= _MOST:
                    draft.objects[f"{id_class.label}_{digits}"] = None
            is_the_cell = not tokens and span.end - span.start == len(text)
            is_a_party = span.kind is Kind.EMAIL if self._is_mail else span.kind in _PARTIES
            if is_the_cell and is_a_party and SHAPE.fullmatch(new):
                draft.parties[new] = draft.parties.get(new) or field.column.is_actor

    def _close(self, draft: Draft) -> None:
        is_chat = draft.has_text and bool(draft.thread or draft.is_among_messages)
        is_message = self._is_mail or is_chat
        thread = tuple(draft.thread) if is_message else ()
        if not (draft.raw_objects or draft.objects or thread):
            return
        timed = [
            (name, seconds) for name, cell in draft.times if (seconds := self._seconds(cell)) is not None
        ]
        if self._is_mail:
            # In a mailbox the first is the envelope's, which has no zone.
            own = timed[: 1 + (self._layout is Layout.MAILBOX)]
            events = events_of_message("email", own[-1][1] if own else None, draft)
        elif is_chat:
            sent = next((seconds for name, seconds in timed if name in _OF_A_MESSAGE), None)
            others = [each for each in timed if each[0] not in _OF_A_MESSAGE]
            events = [*events_of_message("chat", sent, draft), *events_of_row(others, draft)]
        else:
            events = events_of_row(timed, draft)
        parties = tuple(islice(draft.parties.items(), LIMITS["parties_of_a_record"]))
        objects = tuple(draft.raw_objects), tuple(draft.objects)
        self._done.append(Record(draft.number, is_message, *objects, thread, parties, tuple(events)))

    def _seconds(self, cell: str) -> int | None:
        return (self._cuts_dates and times.new_year(cell)) or times.seconds_of(cell, self._order)


def _note_chat(draft: Draft, field: Field, text: str, changes: Changes) -> None:
    if field.column.is_chat_text:
        draft.has_text = True
        draft.is_among_messages |= field.path.startswith("messages.")
        draft.stated |= dict.fromkeys(stated_outcomes(_edited(text, changes)))
    elif text and len(draft.thread) < _MOST:
        is_its_own_ts = field.path in ("ts", "messages.ts") and _SLACK_TS.fullmatch(text)
        if is_its_own_ts or field.column.is_chat_thread:
            draft.thread.append(text)
        if is_its_own_ts:  # It dates the message, whichever of its times comes first.
            draft.times[:] = [each for each in draft.times if each[0] not in _OF_A_MESSAGE]


def _edited(text: str, changes: Changes) -> str:
    pieces: list[str] = []
    position = 0
    for span, new in changes:
        pieces += text[position : span.start], new
        position = span.end
    return "".join(pieces) + text[position:]
