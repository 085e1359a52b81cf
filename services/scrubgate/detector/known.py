"""A frozen survey, to and from the messages that carry it between detectors."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice

from deid_engine.known import KnownValues
from deid_engine.known.forms import Form, Reach
from deid_engine.known.table import Catalogue, FormTable
from scrubgate.spans import KINDS
from scrubgate.v1.detector_pb2 import Known

_IN_A_MESSAGE = 10_000


def packed(known: KnownValues, aliases: Mapping[str, str]) -> Iterator[Known]:
    forms, pairs = iter(known), iter(aliases.items())
    while some := list(islice(forms, _IN_A_MESSAGE)):
        keys, cuts, kinds, values, reaches, derived = zip(*some, strict=True)
        cuts = tuple(each.to_bytes(each.bit_length() // 8 + 1, signed=True) for each in cuts)
        yield Known(keys=keys, cuts=cuts, kinds=kinds, values=values, reaches=reaches, derived=derived)
    while some_aliases := dict(islice(pairs, _IN_A_MESSAGE)):
        yield Known(aliases=some_aliases)


def unpacked(messages: Iterable[Known]) -> tuple[KnownValues, dict[str, str]]:
    table = FormTable(Catalogue())
    aliases: dict[str, str] = {}
    for each in messages:
        cuts = (int.from_bytes(number, signed=True) for number in each.cuts)
        kinds = map(KINDS.__getitem__, each.kinds)
        for form in map(Form, each.keys, cuts, kinds, each.values, map(Reach, each.reaches), each.derived):
            table.put(form)
        aliases.update(each.aliases)
    return KnownValues(table), aliases
