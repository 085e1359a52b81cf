"""The event log, in the JSON form of OCEL 2.0, with an object or an event on each line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from functools import cache
from itertools import islice

from deid_engine.workflow.cases import Cases
from deid_engine.workflow.events import STEP_BITS, UNTIMED, activity_of, is_checkable
from deid_engine.workflow.ledger import Ledger
from deid_engine.workflow.private import system_id
from deid_engine.workflow.times import DAY, EPOCH
from deid_engine.workflow.vocabulary import ACTIVITIES, LIMITS

_LINES_IN_A_CHUNK = 4000
_ATTRIBUTES = [{"name": name, "type": "string"} for name in ("system", "machine_checkable")]
_OWN_FORM = re.compile(r"(event_|conversation_|s)\d{1,9}|(\d{4}-\d\d-\d\d)T(\d\d:\d\d:\d\d)Z", re.ASCII)


class Log:
    """Its names are stand-ins and fixed words, so none needs escaping."""

    def __init__(self, ledger: Ledger, cases: Cases, places: Mapping[int, int]) -> None:
        """`places` has each system's place by size."""
        self._ledger, self._cases, self._places = ledger, cases, places
        self._records = [
            record
            for record in range(len(ledger))
            if min(ledger.events[record], default=UNTIMED) < UNTIMED
            # A hub is in no case, but what happened to it is still an event.
            and (cases.is_in_one[record] or ledger.is_business[ledger.objects[record][0]])
        ]
        # Readers drop an object that has no event, and would be left with relations to nothing.
        self._has_object = bytearray(len(ledger.names))
        self._has_party = bytearray(len(ledger.party_names))
        self._activities: set[str] = set()
        self.days: set[str] = set()
        self.events = 0
        for record in self._records:
            for number in ledger.objects[record]:
                self._has_object[number] = True
            for party in ledger.parties[record]:
                self._has_party[party >> 1] = True
            for event in filter(UNTIMED.__gt__, ledger.events[record]):
                self._activities.add(activity_of(event))
                self.days.add(_day((event >> STEP_BITS) // DAY))
                self.events += 1

    def chunks(self) -> Iterator[str]:
        """Each ends outside a string."""
        names = zip(self._ledger.names, self._has_object, strict=True)
        types = {_type_of(name) for name, is_there in names if is_there}
        parties = zip(self._ledger.party_names, self._has_party, strict=True)
        types |= {_type_of_party(name) for name, is_there in parties if is_there}
        activities = [each for each in ACTIVITIES if each in self._activities]
        yield '{"objectTypes":['
        yield from _listed(json.dumps({"name": each, "attributes": []}) for each in sorted(types))
        yield '],"eventTypes":['
        yield from _listed(json.dumps({"name": each, "attributes": _ATTRIBUTES}) for each in activities)
        yield '],"objects":['
        yield from _listed(self._objects())
        yield '],"events":['
        yield from _listed(self._events())
        yield "]}\n"

    def _objects(self) -> Iterator[str]:
        names, related = self._ledger.names, self._related()
        for number, name in enumerate(names):
            if self._has_object[number]:
                yield _object(name, _type_of(name), [names[other] for other in related.pop(number, ())])
        for name, is_there in zip(self._ledger.party_names, self._has_party, strict=True):
            if is_there:
                yield _object(name, _type_of_party(name), [])

    def _related(self) -> dict[int, list[int]]:
        most = LIMITS["relations_of_an_object"]
        related: dict[int, list[int]] = defaultdict(list)
        for record in range(len(self._ledger)):
            objects = list(filter(self._has_object.__getitem__, self._cases.linking(record)))
            for number in objects if len(objects) > 1 else ():
                if room := most - len(own := related[number]):
                    own += islice((each for each in objects if each != number and each not in own), room)
        return related

    def _events(self) -> Iterator[str]:
        ledger, count = self._ledger, 0
        for record in self._records:
            objects = [ledger.names[number] for number in ledger.objects[record]]
            relations = [_relation(name, _type_of(name)) for name in objects]
            for party in ledger.parties[record]:
                name = ledger.party_names[party >> 1]
                relations.append(_relation(name, "actor" if party & 1 else _type_of_party(name)))
            related, system = ",".join(relations), system_id(self._places[ledger.systems[record]])
            for event in filter(UNTIMED.__gt__, ledger.events[record]):
                count += 1
                day, second = divmod(event >> STEP_BITS, DAY)
                yield (
                    f'{{"id":"event_{count}","type":"{activity_of(event)}",'
                    f'"time":"{_day(day)}T{_clock(second)}Z",'
                    f'"attributes":[{{"name":"system","value":"{system}"}},'
                    f'{{"name":"machine_checkable","value":"{"yes" if is_checkable(event) else "no"}"}}],'
                    f'"relationships":[{related}]}}'
                )


class Distinct:
    """All that a log says, with nothing said twice, since the gates are slow and a log repeats itself.

    It works on the log's own text, so whatever a fault wrote there is in it too.
    """

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def new_in(self, chunk: str) -> list[str]:
        """Its strings and what stands between them. A time counts as its day and its clock.

        The log's own counters lose their digits, which come from no file but would match account numbers.
        """
        pieces: set[str] = set()
        for piece in set(chunk.split('"')) - self._seen:
            pieces.update(filter(None, own.groups()) if (own := _OWN_FORM.fullmatch(piece)) else [piece])
        new = pieces - self._seen
        self._seen |= new
        return sorted(new)


def _listed(lines: Iterable[str]) -> Iterator[str]:
    lines, comma = iter(lines), ""
    while some := ",\n".join(islice(lines, _LINES_IN_A_CHUNK)):
        yield f"{comma}\n{some}"
        comma = ","
    yield "\n"


def _object(name: str, its_type: str, related: Iterable[str]) -> str:
    relations = ",".join([_relation(other, _type_of(other)) for other in related])
    return f'{{"id":"{name}","type":"{its_type}","attributes":[],"relationships":[{relations}]}}'


def _relation(name: str, qualifier: str) -> str:
    return f'{{"objectId":"{name}","qualifier":"{qualifier}"}}'


def _type_of(name: str) -> str:
    return name.rpartition("_")[0].lower()


def _type_of_party(name: str) -> str:
    return "sku" if name.startswith("[SKU_") else "party"


@cache
def _day(since_1970: int) -> str:
    return (EPOCH + timedelta(since_1970)).isoformat()


@cache
def _clock(second: int) -> str:
    return f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}"
