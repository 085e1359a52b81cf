"""What must be known of a job's real values before the first surrogate is drawn."""

from collections import Counter
from collections.abc import Iterable, Sequence

from deid_engine.ensemble import Span
from deid_engine.identity.identifiers import spells
from deid_engine.identity.names import whole_words
from deid_engine.identity.pairing import Sighting, part_of_a_name
from deid_engine.kinds import Kind
from deid_engine.lexicon import fused, words_of
from deid_engine.normal import normalized

_WORDY = (Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ADDRESS, Kind.EMAIL, Kind.DOMAIN, Kind.USERNAME, Kind.ID)
_WITH_A_TYPO = 8
_LETTERS_ONLY = str.maketrans("0123456789", " " * 10)


class Originals:
    def __init__(self, terms: Sequence[str] = ()) -> None:
        self._taboo = {word for term in terms for word in (*words_of(term), fused(term))}
        self._near = {each for word in self._taboo if len(word) >= _WITH_A_TYPO for each in _typos(word)}
        self.given_votes: Counter[str] = Counter()  # Above zero, a word is mostly a given name.
        self.owners: dict[str, list[str]] = {}  # The name that goes with each email address.
        self.given_names: dict[tuple[str, str], str] = {}  # By initial and surname. Empty if there are two.

    def has(self, word: str) -> bool:
        """Also if it is a typo away from a term: the gates would take it for the owner."""
        return word in self._taboo or bool(self._near and self._near & _typos(word))

    def note(self, span: Span, label: str) -> None:
        if span.kind is Kind.PHONE:
            self._taboo.add(normalized(Kind.PHONE, span.value))
        elif span.kind in _WORDY:
            self._taboo.update(words_of(span.value.translate(_LETTERS_ONLY)))
        if span.kind is Kind.NAME:
            words = whole_words(span.value)
            self._taboo.update(words)
            if part := {"given": 1, "family": -1}.get(part_of_a_name(label), 0):
                self.given_votes.update(dict.fromkeys(words, part))
            elif len(words) > 1:
                self._note_name(words)

    def note_sightings(self, sightings: Iterable[Sighting]) -> None:
        for sighting in sightings:
            if len(name := " ".join(sighting.name).split()[:2]) == 2 and len(name[0]) > 1:
                self._note_name(name)
                for kind, value in sighting.identifiers:
                    if kind is Kind.EMAIL:
                        address = normalized(kind, value)
                        self._note_owner(address, name)

    def _note_owner(self, address: str, name: list[str]) -> None:
        rivals = (self.owners.get(address, name), name)
        self.owners[address] = min(rivals, key=lambda each: (not spells(address, each), each))

    def _note_name(self, words: list[str]) -> None:
        given, family = words[0], words[-1]
        self.given_votes[given] += 1
        self.given_votes[family] -= 1
        if len(given) > 1 and self.given_names.setdefault((given[0], family), given) != given:
            self.given_names[given[0], family] = ""


def _typos(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
