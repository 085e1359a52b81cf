"""Reads a planned file as the records that will ship, for the data card."""

from collections import Counter
from itertools import compress, groupby
from operator import add

from deid_engine.card.census import SHORTEST_TEXT, Census, Record
from deid_engine.card.days import day_of
from deid_engine.card.texts import is_a_robot
from deid_engine.ensemble import Span
from deid_engine.kinds import Kind
from deid_engine.replacements import is_constant
from scrubgate import file_formats
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.planning import date_habits
from scrubgate.orchestrator.plans import Planned
from scrubgate.overlaps import overlap_after
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_LOG, ROLE_NUMBER, ROLE_PROSE, Hint

_Changes = dict[int, list[tuple[Span, str]]]


class Enumerator:
    """Give it one item's batches in order. Held records are left out, and so are headers and keys."""

    def __init__(self, context: Context, item: Item, census: Census) -> None:
        self._item, self._census = item, census
        self._order = date_habits(context, item).order
        self._keeps_only_years = context.profile.dates == "year"
        # Shards cut any `.log` between lines, whatever it holds.
        self._is_a_log = item.format == "log" or (
            item.format == "text" and item.name.lower().endswith(".log")
        )
        self._is_mail, self._is_code = item.format in file_formats.MAIL, item.format in ("code", "config")
        self._rest = Record(is_code=self._is_code)  # All that is in no record.
        self._number, self._record = 0, Record()  # The last record of a batch may go on in the next.
        self._overlap = ""

    def add(self, planned: Planned) -> None:
        table, hints = planned.batch.hint_table, planned.batch.hints[:]
        texts, changes = self._as_shipped(planned)
        counts = list(map([_is_content(hint) for hint in table].__getitem__, hints))
        labels = list(map([f"\x1e{hint.path}\x1f" for hint in table].__getitem__, hints))
        labelled = list(map(add, labels, texts))
        running = self._running_texts(planned, texts)
        beside = ["" if self._is_mail or at in running else f"{text}\n" for at, text in enumerate(texts)]
        senders = {at for at, hint in enumerate(table) if self._is_mail and hint.label.lower() == "from"}
        for number, group in groupby(
            compress(range(len(texts)), counts), planned.batch.records[:].__getitem__
        ):
            record, places = self._turn_to(number), list(group)
            if self._is_a_log:
                for place in places:
                    self._census.add_log(texts[place])
            else:
                record.add(
                    "".join(map(labelled.__getitem__, places)),
                    "".join(map(texts.__getitem__, places)),
                    "".join(filter(None, map(running.get, places))),
                    "".join(map(beside.__getitem__, places)),
                )
            for place in filter(changes.__contains__, places):
                self._count(record, changes[place])
            if senders and any(is_a_robot(planned.texts[at]) for at in places if hints[at] in senders):
                record.is_a_machines = True

    def finish(self) -> None:
        self._close()
        if self._is_a_log or (self._number and len(self._rest.text) < SHORTEST_TEXT):
            self._census.add_contents(self._rest)
        else:
            self._census.add(self._rest)

    def _turn_to(self, number: int) -> Record:
        if not number or self._is_a_log:
            return self._rest
        if number != self._number:
            self._close()
            self._number, self._record = number, Record()
        return self._record

    def _close(self) -> None:
        if self._number not in self._item.held_records:
            self._census.add(self._record)

    def _as_shipped(self, planned: Planned) -> tuple[list[str], _Changes]:
        """A long text comes as overlapping windows. What one repeats of the last is dropped."""
        texts, repeated = planned.texts.copy(), {}
        for place, text in enumerate(texts):
            if self._overlap and text.startswith(self._overlap):
                repeated[place] = len(self._overlap)
            self._overlap = overlap_after(text)
        changes: _Changes = {place: [] for place in repeated}
        for place, span, new in zip(planned.segments, planned.spans, planned.replacements, strict=True):
            changes.setdefault(place, []).append((span, new))
        for place, own in changes.items():
            text, position = texts[place], repeated.get(place, 0)
            pieces: list[str] = []
            if position:
                position = max([position, *(span.end for span, _ in own if span.start < position)])
                own[:] = [(span, new) for span, new in own if span.start >= position]
            for span, new in own:
                pieces += (text[position : span.start], new)
                position = span.end
            texts[place] = "".join(pieces) + text[position:]
        return texts, changes

    def _running_texts(self, planned: Planned, texts: list[str]) -> dict[int, str]:
        """Prose, source code, and cells that hold a sentence. A mail's headers are none of these."""
        roles = [hint.role for hint in planned.batch.hint_table]
        whole = (ROLE_PROSE, ROLE_CODE) if self._is_code else (ROLE_PROSE,)
        return {
            place: f"{text}\n"
            for place, (text, hint) in enumerate(zip(texts, planned.batch.hints[:], strict=True))
            if roles[hint] in whole
            or (
                len(planned.texts[place]) >= SHORTEST_TEXT  # Stand-ins alone make no sentence.
                and roles[hint] == ROLE_FIELD
                and not self._is_mail
                and (" " in text or not text.isascii())
            )
        }

    def _count(self, record: Record, changes: list[tuple[Span, str]]) -> None:
        for span, new in changes:
            if span.kind is not Kind.DATE or new.startswith("[DATE"):
                record.redactions += bool(new)
                record.redacted += len(new.encode())
            elif not is_constant(span) and (day := day_of(span.value, self._order)):
                # Every date moves by as much, so the source's dates are as far apart as the copy's.
                record.days = record.days or Counter()
                record.days[day.replace(month=1, day=1) if self._keeps_only_years else day] += 1


def _is_content(hint: Hint) -> bool:
    if hint.role == ROLE_NUMBER:  # With no place, it is a word of the format's own.
        return bool(hint.path) and hint.label != file_formats.ECHO
    return hint.role in (ROLE_PROSE, ROLE_CODE, ROLE_LOG, ROLE_FIELD) and hint.label != file_formats.ECHO
