"""The stand-ins that a person became, from the salt and the map's lookup section."""

import itertools
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from deid_engine.deletion.identifiers import Identifier
from deid_engine.deletion.spellings import SHARED_FORMS, Form, Spelling, spellings_of
from deid_engine.identity.carried import Carried
from deid_engine.identity.digests import KEY_BYTES
from deid_engine.identity.names import whole_words
from deid_engine.kinds import Kind
from deid_engine.normal import normalized
from deid_engine.stand_ins import StandIns

_ENTRY = re.compile(rb'"([0-9a-f]{16})":(\[[^]]*\])')
_RANDOM_DIGITS = re.compile("[0-9a-f]{16}")
_ANY_RANDOM_DIGITS = re.compile(rb'\["[0-9a-f]{16}"')
_NUMERIC = re.compile(r"[\d ()+./-]+")
_PIECE_BYTES = 1 << 12  # It inflates a thousandfold at most.
_LONGEST_ENTRY, _MOST_DRAWS = 1 << 16, 8


class Candidate(NamedTuple):
    line: int
    kind: Kind
    form: Form
    stand_in: str

    @property
    def is_shared(self) -> bool:
        return self.form in SHARED_FORMS


class Candidates:
    def __init__(
        self, identifiers: Sequence[Identifier], salt: bytes, digits: int, lookup_sections: Iterable[bytes]
    ) -> None:
        spellings = [(each.line, spelling) for each in identifiers for spelling in spellings_of(each)]
        replay = _Replay(salt, digits)
        replay.load({index for _, each in spellings for index in replay.indexes(each)}, lookup_sections)
        self._all: dict[str, Candidate] = {}
        self._listed: set[str] = set()
        # Where two spellings give one stand-in, the one that is the person's own comes first.
        for line, spelling in sorted(spellings, key=lambda each: each[1].form in SHARED_FORMS):
            for stand_in, is_number, was_drawn in replay.stand_ins(spelling):
                form = Form.NUMBER if is_number and spelling.form not in SHARED_FORMS else spelling.form
                self._all.setdefault(stand_in, Candidate(line, spelling.kind, form, stand_in))
                if was_drawn or spelling.is_likely:
                    self._listed.add(stand_in)

    def carried_by(self, delivery: Carried) -> list[Candidate]:
        carried = [each for each in self._all.values() if delivery.has(each.stand_in)]
        self._listed.update(each.stand_in for each in carried)
        return carried

    def worth_listing(self) -> list[Candidate]:
        """What was drawn or delivered, and the likely keyed ones, whether or not a job wrote them."""
        return sorted(
            (each for each in self._all.values() if each.stand_in in self._listed), key=lambda each: each.line
        )


class _Replay(StandIns):
    """Spells stand-ins as a job does, but reads each draw where a job would make it."""

    def __init__(self, salt: bytes, digits: int) -> None:
        super().__init__(salt, digits)
        self._domain = self._stand_in_for_domain  # type: ignore[assignment]  # A value may have several.
        self._is_random = False
        self._draws: dict[str, list[str]] = {}
        self._chosen: dict[str, bytes] | None = None  # None: keyed.

    def indexes(self, spelling: Spelling) -> list[str]:
        """Of all that may have been drawn for it."""
        return [*self._needed(spelling), *self._word_indexes(spelling)]

    def load(self, wanted: set[str], lookup_sections: Iterable[bytes]) -> None:
        """A section may list millions of values, so it is never unpacked whole."""
        for section in lookup_sections:
            inflater, text = zlib.decompressobj(), b""
            for at in range(0, len(section), _PIECE_BYTES):
                text = text[text.rfind(b"]") + 1 :][-_LONGEST_ENTRY:]
                text += inflater.decompress(section[at : at + _PIECE_BYTES])
                self._is_random = self._is_random or _ANY_RANDOM_DIGITS.search(text) is not None
                for index, drawn in _ENTRY.findall(text):
                    if (name := index.decode()) in wanted:
                        self._draws.setdefault(name, []).extend(json.loads(drawn))

    def stand_ins(self, spelling: Spelling) -> Iterator[tuple[str, bool, bool]]:
        """Each with whether it is the form for a number, and whether it was drawn."""
        kind, value, *_ = spelling
        yield from ((each, False, True) for each in self._surrogates(spelling))
        needed = self._needed(spelling) if self._is_random else []
        is_drawn = bool(needed)
        for choice in itertools.product(*map(self._digits_drawn, needed)):
            self._chosen = dict(zip(needed, choice, strict=True)) if is_drawn else None
            forms = [self.text(kind, value), *([self.number(kind, value)] * bool(_NUMERIC.fullmatch(value)))]
            yield from ((each, bool(place), is_drawn) for place, each in enumerate(forms))

    def _needed(self, spelling: Spelling) -> list[str]:
        """The indexes from which its stand-in is made: an address has one of its own, and its domain's."""
        self._chosen = {}
        self.text(spelling.kind, spelling.value)
        if _NUMERIC.fullmatch(spelling.value):
            self.number(spelling.kind, spelling.value)
        return list(self._chosen)

    def _digest(self, kind: str, normal_value: str) -> bytes:
        if self._chosen is None or kind is Kind.MESSAGE_ID:
            return super()._digest(kind, normal_value)
        return self._chosen.setdefault(self._index(kind, normal_value).hex(), bytes(KEY_BYTES))

    def _digits_drawn(self, index: str) -> list[bytes]:
        return [bytes.fromhex(each) for each in self._drawn_at(index) if _RANDOM_DIGITS.fullmatch(each)]

    def _surrogates(self, spelling: Spelling) -> Iterator[str]:
        """A name's is made word by word, so whether the words stood together is not known."""
        if not (indexes := self._word_indexes(spelling)):
            return
        drawn = (
            [each for each in self._drawn_at(index) if not _RANDOM_DIGITS.fullmatch(each)]
            for index in indexes
        )
        yield from map(" ".join, itertools.islice(itertools.product(*drawn), _MOST_DRAWS**2))

    def _word_indexes(self, spelling: Spelling) -> list[str]:
        kind, value, *_ = spelling
        pieces = whole_words(value) if kind is Kind.NAME else [normalized(kind, value)]
        return [self._index(kind, piece).hex() for piece in pieces]

    def _drawn_at(self, index: str) -> list[str]:
        return list(dict.fromkeys(self._draws.get(index, ())))
