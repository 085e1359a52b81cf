"""Realistic stand-ins. Each word of a name has a surrogate of its own, so all the forms of a name agree."""

import itertools
import re
import string
import threading
from collections import Counter
from collections.abc import Callable
from random import Random

from deid_engine.identity.map import IdentityMap
from deid_engine.identity.names import has_a_prefix, whole_words
from deid_engine.kinds import Kind
from deid_engine.lexicon import fold, fused, is_ordinary, words_of
from deid_engine.normal import is_below_its_domain, normalized, registered_domain
from deid_engine.stand_ins import StandIns
from deid_engine.surrogates import words
from deid_engine.surrogates.originals import Originals

_Draw = Callable[[Random, int], str]

_RESERVED_DOMAIN = "example"
_PHONE_TRIES = 64  # There are only some 70,000 fictional numbers.
_MOST_PAIRS = 2000
_MOST_NAME_WORDS = 6
_JOINT = re.compile(r"%20|[-_.+,^](?=\w)")


class Surrogates(StandIns):
    def __init__(
        self, salt: bytes, digits: int, memory: IdentityMap, originals: Originals, written: set[str]
    ) -> None:
        """Each surrogate that it gives is added to `written`."""
        super().__init__(salt, digits, memory.drawn)
        self._stored = memory.surrogates
        self._redacted = memory.redactions(salt)
        self._originals = originals
        self._lock = threading.RLock()
        # Two runs at once may have drawn one surrogate for two values. The first to commit keeps it.
        self._holders = {
            each.lower(): index for index, drawn in reversed(self._stored.items()) for each in drawn
        }
        self._written = written
        self._mailboxes: Counter[tuple[str, str]] = Counter()
        self.pairs: dict[str, str] = {}  # Some real names, each with its surrogate.

    def text(self, kind: Kind, value: str, *, brackets: bool = True, written: str = "") -> str:
        if kind is Kind.NAME and has_a_prefix(written):
            value = written
        with self._lock:
            surrogate = self._surrogate(kind, value) if brackets else ""
        if not surrogate:
            return super().text(kind, value, brackets=brackets)
        if len(written.split()) == 1:
            surrogate = _unspaced(kind, surrogate, written)
        self._written.add(surrogate)
        return surrogate

    def add_pairs(self, pairs: dict[str, str]) -> None:
        self.pairs.update(itertools.islice(pairs.items(), _MOST_PAIRS - len(self.pairs)))

    def _surrogate(self, kind: Kind, value: str) -> str:
        normal = normalized(kind, value)
        match kind:
            case Kind.NAME if "@" not in value:
                return self._name(whole_words(value))
            case Kind.EMAIL if "@" in value:
                return self._email(normal)
            case Kind.ORG:
                trade = self._random(kind, normal).choice(words.listed("trades"))
                return f"{self._drawn_for(kind, normal, words.coined)} {trade}"
            case Kind.DOMAIN:
                is_host = is_below_its_domain(value)
                host = f"{self._drawn_for(kind, normal, words.coined).lower()}." if is_host else ""
                return host + self._mail_domain(value)
            case Kind.LOCATION:
                return self._drawn_for(kind, normal, words.coined)
            case Kind.ADDRESS:
                return self._drawn_for(kind, normal, _street_address)
            case Kind.PHONE:
                return self._drawn_for(kind, normal, _phone)
        return ""

    def _name(self, real: list[str]) -> str:
        if not 0 < len(real) <= _MOST_NAME_WORDS:
            return ""
        # In Chinese or Korean one character is a whole name.
        name = " ".join(
            self._initial(word, real[-1]) if len(word) == 1 and word.islower() else self._word(word)
            for word in real
        )
        if len(self.pairs) < _MOST_PAIRS:
            self.pairs[" ".join(real)] = name
        return name

    def _word(self, real: str) -> str:
        def draw(random: Random, attempt: int) -> str:
            votes, sort = (
                self._originals.given_votes[real],
                words.sorts_of_listed_names().get(real, words.FAMILY),
            )
            if votes < 0:
                sort = words.FAMILY
            elif votes > 0 and sort == words.FAMILY:
                sort = random.choice((words.FEMALE, words.MALE))
            return words.name_word(sort, random, attempt)

        return self._drawn_for(Kind.NAME, real, draw)

    def _initial(self, letter: str, family: str) -> str:
        if given := self._originals.given_names.get((letter, family)):
            return f"{self._word(given)[0]}."
        turn = self._random(Kind.NAME, family).randrange(1, len(string.ascii_uppercase))
        return f"{string.ascii_uppercase[(ord(letter) - ord('a') + turn) % len(string.ascii_uppercase)]}."

    def _email(self, address: str) -> str:
        local, _, domain = address.rpartition("@")
        spelled = [word for word in words_of(local) if word.isalpha() and len(word) > 1][:2]
        real = self._originals.owners.get(address) or spelled or [local]
        name, domain = ".".join(map(self._word, real)).lower(), self._mail_domain(domain)

        def numbered(_random: Random, _attempt: int) -> str:
            self._mailboxes[name, domain] += 1  # Counting from 1 each time would be quadratic.
            number = self._mailboxes[name, domain]
            return f"{name}{number if number > 1 else ''}@{domain}"

        return self._drawn_for(Kind.EMAIL, address, numbered)

    def _mail_domain(self, host: str) -> str:
        # Drawn as a company's name is, so that a company and its domain agree.
        owner = fused(registered_domain(host).partition(".")[0])
        return f"{self._drawn_for(Kind.ORG, owner, words.coined).lower()}.{_RESERVED_DOMAIN}"

    def _drawn_for(self, kind: Kind, normal: str, draw: _Draw) -> str:
        """The one that it had, unless that has since turned up as a real value."""
        index = self._index(kind, normal).hex()
        earlier = self._stored.get(index, [])
        for each in earlier:
            if self._holders[each.lower()] == index and not self._is_real(kind, each):
                return each
        random = self._random(kind, normal)
        for attempt in itertools.count():
            if not (new := draw(random, attempt)):
                return ""
            is_free = new.lower() not in self._holders and not is_ordinary(new.lower())
            if is_free and not self._is_real(kind, new) and not self._redacted.has(new):
                break
        self._stored[index], self._holders[new.lower()] = [*earlier, new], index
        return new

    def _is_real(self, kind: Kind, surrogate: str) -> bool:
        if kind is Kind.PHONE:
            telling = [normalized(kind, surrogate)]
        elif kind is Kind.ADDRESS:
            telling = [fold(surrogate.split()[1])]
        else:
            telling = [word.rstrip(string.digits) for word in words_of(surrogate) if word != _RESERVED_DOMAIN]
        return any(map(self._originals.has, telling))

    def _random(self, kind: Kind, normal: str) -> Random:
        return Random(self._digest(kind, normal))


def _unspaced(kind: Kind, surrogate: str, written: str) -> str:
    """A space where the value had none would break a link, a name in code or a field of a log."""
    joint, pieces = _JOINT.search(written), surrogate.split()
    if kind is Kind.ORG and not joint:
        del pieces[1:]
    unspaced = (joint[0] if joint else "").join(piece.rstrip(".") for piece in pieces)
    return unspaced.lower() if written.islower() else unspaced


def _street_address(random: Random, attempt: int) -> str:
    return (
        f"{random.randrange(1, 2000)} {words.coined(random, attempt)} {random.choice(words.listed('ways'))}"
    )


def _phone(random: Random, attempt: int) -> str:
    return words.fictional_phone(random) if attempt < _PHONE_TRIES else ""
