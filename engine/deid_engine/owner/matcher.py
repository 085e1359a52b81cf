"""Finds the owner's spellings, whatever their case, gaps, look-alike letters, encoding or single slip."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from deid_engine import view
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import fold, fused, is_ordinary, is_proper
from deid_engine.owner.context import means_the_owner
from deid_engine.owner.slips import Slips, is_a_slip, outline
from deid_engine.owner.spellings import TABLES, Spelling, Where, alias_of, is_common, spellings_of
from deid_engine.passage import Passage

_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# Digits, letters and the humps of camelCase are tokens of their own.
_TOKEN = re.compile(
    rf"[A-Z]?[a-z]++(?![^\x00-\x7f])|\d+|[{_UNSPACED}]|{_LETTER}(?:(?!(?<=[a-z])[A-Z]){_LETTER}|(?!))*+"
)
_GAP = re.compile(r"[^\r\n]{0,3}|[ \t]{4,40}|[-,]?[ \t]{0,8}\r?\n[>#*/ \t]{0,40}")
_HOST_BEFORE = re.compile(r"(?<![\w-])(?:www\.)?((?:[a-zA-Z0-9-]+\.)*[a-zA-Z0-9-]*)\Z")
_HOST_AFTER = re.compile(r"[a-zA-Z0-9-]*(?:\.[a-zA-Z0-9-]+)*")
_SIGNS_FOR_LETTERS = {"@": "a", "$": "s", "!": "l", "|": "l", "€": "e"}
_TOKENS_REMEMBERED = 1 << 16
_LONGEST_TOKEN = 256
_INSIDE_A_WORD = 6  # A shorter name turns up inside other words by chance.
_TERM, _PART, _TYPO = "term", "part", "typo"


class _Token(NamedTuple):
    readings: tuple[str, ...]  # Its outline, then those of the words that it may be a slip for.
    inside: tuple[tuple[int, int, Spelling], ...]


class Owner:
    def __init__(self, terms: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        """`aliases` gives the company that each short name was defined for."""
        self._spellings: dict[str, list[Spelling]] = {}
        for term in terms:
            self._add(spellings_of(term))
        self._index()
        if own := [alias_of(*pair) for pair in sorted((aliases or {}).items()) if self._is_named_by(pair[1])]:
            self._add(own)
            self._index()

    def find(self, passage: Passage, is_exempt: Callable[[int, int], bool] = lambda *_: False) -> list[Hit]:
        """A policy can keep an acronym, a part or a near typo, but never a term."""
        hits = list(self._scan(passage.text, passage))
        if (decoded := view.decode(passage.text)).changed:
            for hit in self._scan(decoded.text, passage):
                hits.append(
                    Hit(*decoded.original(hit.start, hit.end), hit.kind, hit.value, hit.detector, 1, hit.rule)
                )
        return [hit for hit in hits if hit.rule == _TERM or not is_exempt(hit.start, hit.end)]

    def _is_named_by(self, company: str) -> bool:
        return any(hit.kind is not Kind.NAME for hit in self.find(Passage(company)))

    def _add(self, spellings: Iterable[Spelling]) -> None:
        for each in spellings:
            rivals = self._spellings.setdefault(outline("".join(each.words)), [])
            rivals.append(each)
            # The longest value, so that a domain's label takes the stand-in of the company.
            rivals.sort(key=lambda rival: (not rival.is_given, -rival.where, -len(rival.value), rival.value))

    def _index(self) -> None:
        self._starts = {key[:length] for key in self._spellings for length in range(1, len(key) + 1)}
        spellings = [each for rivals in self._spellings.values() for each in rivals]
        self._first_digits = {each.words[0][0] for each in spellings if each.words[0][0].isdecimal()}
        sure = [each for each in spellings if each.where >= Where.CAPITALISED]
        self._slips = Slips(outline(word) for each in sure for word in ("".join(each.words), *each.words))
        self._embedded: dict[str, list[Spelling]] = {}
        self._affixes: dict[str, Spelling] = {}
        for each in sure:
            key = "".join(each.words)
            if len(key) >= _INSIDE_A_WORD and not is_common(key) and (each.is_given or not is_proper(key)):
                self._embedded.setdefault(key[:_INSIDE_A_WORD], []).append(each)
            elif each.is_given or (each.kind is Kind.ORG and each.where is Where.ANYWHERE):
                self._affixes[key] = each
        self._token = lru_cache(_TOKENS_REMEMBERED)(self._read)
        self._may_start = lru_cache(_TOKENS_REMEMBERED)(self._starts_a_spelling)

    def _scan(self, text: str, passage: Passage) -> Iterator[Hit]:
        # Most texts end here, at one look-up for each token.
        starts = [index for index, may in enumerate(map(self._may_start, _TOKEN.findall(text))) if may]
        tokens = list(_TOKEN.finditer(text)) if starts else []
        covered = 0
        for first in starts:
            start = tokens[first].start()
            if start < covered:
                continue
            if hit := next(self._hits_from(tokens, first, passage), None):
                covered = hit.end
                yield hit
            else:
                for at, to, spelling in self._token(tokens[first][0]).inside:
                    yield _hit(spelling, text, start + at, start + to, _rule(spelling))

    def _hits_from(self, tokens: list[re.Match[str]], first: int, passage: Passage) -> Iterator[Hit]:
        """The longest first."""
        text, start = tokens[first].string, tokens[first].start()
        keys, found = [""], list[tuple[int, str]]()
        for last in range(first, len(tokens)):
            gap = text[tokens[last - 1].end() : tokens[last].start()] if last > first else ""
            if gap in _SIGNS_FOR_LETTERS:
                keys += [key + _SIGNS_FOR_LETTERS[gap] for key in keys]
            readings = self._token(tokens[last][0]).readings
            keys = [key + reading for key in keys for reading in readings if key + reading in self._starts]
            if not keys or not _GAP.fullmatch(gap):
                break
            found += [(tokens[last].end(), key) for key in reversed(keys) if key in self._spellings]
        for end, key in reversed(found):
            for spelling in self._spellings[key]:
                is_exact = fused(text[start:end]) == "".join(spelling.words)
                if (is_exact or is_a_slip(spelling, text[start:end])) and means_the_owner(
                    spelling, text, start, end, passage
                ):
                    rule = _rule(spelling) if is_exact else _TYPO
                    yield _hit(spelling, text, start, end, rule)

    def _starts_a_spelling(self, token: str) -> bool:
        if token.isdecimal():
            return token[0] in self._first_digits or (len(token) == 1 and outline(token) in self._starts)
        readings, inside = self._read(token)
        return bool(inside) or not self._starts.isdisjoint(readings)

    def _read(self, token: str) -> _Token:
        word = fold(token)
        if word.isdecimal():
            return _Token((outline(word),), ())
        inside = [] if is_ordinary(word) or is_proper(word) else list(self._inside(word))
        if inside and len(word) != len(token):  # Folding has moved the letters.
            inside = [(0, len(token), inside[0][2])]
        return _Token((outline(word), *self._slips.meant_by(outline(word))), tuple(inside))

    def _inside(self, word: str) -> Iterator[tuple[int, int, Spelling]]:
        for at in range(len(word) - _INSIDE_A_WORD + 1):
            for spelling in self._embedded.get(word[at : at + _INSIDE_A_WORD], ()):
                if word.startswith(key := "".join(spelling.words), at):
                    yield at, at + len(key), spelling
        # A short name or a dictionary word counts only beside a whole word: `acmecorp`, `myacme`.
        for cut in range(2, min(len(word), _LONGEST_TOKEN) - 1) if self._affixes else ():
            if word[:cut] in self._affixes and cut > 2 and is_common(word[cut:]):
                yield 0, cut, self._affixes[word[:cut]]
            elif word[cut:] in self._affixes and len(word) - cut > 2 and is_common(word[:cut]):
                yield cut, len(word), self._affixes[word[cut:]]


def _rule(spelling: Spelling) -> str:
    return _TERM if spelling.is_given else _PART


def _hit(spelling: Spelling, text: str, start: int, end: int, rule: str) -> Hit:
    if spelling.kind in (Kind.ORG, Kind.DOMAIN) and (host := _host_around(spelling, text, start, end)):
        return Hit(*host, Kind.DOMAIN, text[host[0] : host[1]], Detector.OWNER, rule=rule)
    kind = Kind.ORG if spelling.kind is Kind.DOMAIN else spelling.kind
    value = spelling.value or (spelling.words[0] if spelling.kind is Kind.DOMAIN else text[start:end])
    return Hit(start, end, kind, value, Detector.OWNER, rule=rule)


def _host_around(spelling: Spelling, text: str, start: int, end: int) -> tuple[int, int] | None:
    """A host goes whole, so that what is left of it is still a host, and tells nothing."""
    before = _HOST_BEFORE.search(text, max(0, start - 100), start)
    after = _HOST_AFTER.match(text, end, end + 100)
    if not (before and after) or not _HOST_AFTER.fullmatch(text, start, end):
        return None
    is_a_domain = spelling.kind is Kind.DOMAIN and "." in text[start:end]
    if "." in after[0] and after[0].rpartition(".")[2].lower() in TABLES["top_levels"]:
        return before.start(1), after.end()
    return (before.start(1), end) if is_a_domain else None
