"""Finds known values in a text, whatever their case and whatever stands between their words."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from deid_engine import view
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.known.context import agrees
from deid_engine.known.forms import Form, Reach
from deid_engine.lexicon import LOWER_CASE_IN_A_NAME, WORD, fold, fused, is_ordinary, is_proper
from deid_engine.passage import Passage

if TYPE_CHECKING:
    from deid_engine.known.sieve import Sieve

_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
# Digits, letters and the humps of camelCase are tokens of their own.
_TOKEN = re.compile(rf"\d+|[{_UNSPACED}]|{_LETTER}(?:(?!(?<=[a-z])[A-Z]){_LETTER}|(?!))*+")
_ASCII_TOKEN = re.compile(r"[0-9]+|[A-Z]+[a-z]*|[a-z]+")  # The same, and quicker.
_JOINS_A_WORD = re.compile(rf"\d|{_LETTER}")
# A little punctuation, or the end of a line and the next one's quote marks.
_GAP = re.compile(r"[^\r\n]{1,3}|[ ,]{0,2}\r?\n[> \t]{0,12}")
_GAP_IN_A_NUMBER = re.compile(r"[ ./()-]{1,3}")
_GAP_IN_A_NAME = re.compile(r"[\s>]+|[._'’+/^-]|\.?,? ?|\.?\s?[&-]\s?|,\s+")
_SUBDOMAINS = re.compile(r"(?<![\w.-])(?:www\.)?((?:[a-z0-9-]+\.)*)$", re.IGNORECASE)
_IN_THE_MARKED_CASE = (Reach.MARKED_IN_TITLE_CASE, Reach.MARKED_WITH_CAPITALS)
_PREFIX = 4
_FUSED_LENGTHS = range(7, 33)
_SHORTEST_SIFTED = 1024
_CONTEXT_REACH = 128  # No further from a value does the text have a say in it.
_WORDS_REMEMBERED = 1 << 16
_INSIDE_A_WORD = 5  # Shorter values turn up by chance inside hashes and other words.


class KnownValues:
    def __init__(self, forms: Mapping[str, Form]) -> None:
        self._forms = forms
        self._longest: dict[str, int] = {}
        for key in forms:
            if len(key) > self._longest.get(key[:_PREFIX], 0):
                self._longest[key[:_PREFIX]] = len(key)
        self._openings = {prefix[:length] for prefix in self._longest for length in range(_PREFIX + 1)}
        self._longest_key = max(self._longest.values(), default=0)
        self._is_fused = lru_cache(_WORDS_REMEMBERED)(self._is_two_names_fused)
        self._may_start_with = lru_cache(_WORDS_REMEMBERED)(self._opens_a_value)

    def __len__(self) -> int:
        return len(self._forms)

    def __iter__(self) -> Iterator[Form]:
        return iter(self._forms.values())

    def verdict_on(self, value: str) -> Form | None:
        """What the job as a whole takes this value for."""
        return self._forms.get(fused(value))

    def find(self, passage: Passage, *, unambiguous_only: bool = False) -> list[Hit]:
        text = passage.text
        starts = self._starts(text)
        hits = list(self._scan(text, starts, passage, unambiguous_only)) if starts else []
        if view.may_be_encoded(text) and (decoded := view.decode(text)).changed:
            plain = {(hit.start, hit.end) for hit in hits}
            for hit in self._scan(
                decoded.text, self._starts_near_changes(decoded), passage, unambiguous_only
            ):
                start, end = decoded.original(hit.start, hit.end)
                if (start, end) not in plain:
                    hits.append(Hit(start, end, hit.kind, hit.value, Detector.KNOWN))
        return hits

    def may_find(self, texts: Sequence[str]) -> list[bool]:
        """A quick test of a column. Where it says no, `find` finds nothing."""
        joined = "\n".join(texts)
        # `find` sifts a long text itself.
        if len(texts) == 1 or not _SHORTEST_SIFTED <= len(joined) < _SHORTEST_SIFTED * len(texts):
            return [True] * len(texts)
        suspects = view.may_each_be_encoded(texts)
        ends = list(accumulate(len(text) + 1 for text in texts))
        for start in self._starts(joined):
            suspects[bisect_right(ends, start)] = True
        return suspects

    def _starts(self, text: str) -> list[int]:
        """The tokens at which a value may start."""
        if len(text) < _SHORTEST_SIFTED:
            return self._starts_by_word(text, 0, len(text))
        starts = self._sieve.starts(text)
        for first, end in self._sieve.unread(text):
            starts[bisect_left(starts, first) : bisect_left(starts, end)] = self._starts_by_word(
                text, first, end
            )
        return starts

    def _starts_by_word(self, text: str, first: int, end: int) -> list[int]:
        tokens = (_ASCII_TOKEN if text.isascii() else _TOKEN).finditer(text, first, end)
        return [token.start() for token in tokens if self._may_start_with(token[0])]

    @cached_property
    def _sieve(self) -> "Sieve":
        from deid_engine.known.sieve import Sieve  # A small job is over before numpy would have loaded.

        return Sieve(self._forms, _FUSED_LENGTHS, self._is_fused)

    def _starts_near_changes(self, decoded: view.View) -> Iterator[int]:
        """Any other start leads to what it led to before the text was decoded."""
        text, starts, done = decoded.text, self._starts(decoded.text), 0
        for start, end in decoded.lines_near_changes(_CONTEXT_REACH, _CONTEXT_REACH):
            # A value that reaches these lines may have started on an earlier one.
            first = start
            while first > done and sum(map(len, WORD.findall(text, first, start))) < self._longest_key:
                first -= max(start - first, 2 * self._longest_key)
            yield from starts[bisect_left(starts, max(first, done)) : bisect_left(starts, end)]
            done = end

    def _scan(
        self, text: str, starts: Iterable[int], passage: Passage, unambiguous_only: bool
    ) -> Iterator[Hit]:
        tokens, taken = _ASCII_TOKEN if text.isascii() else _TOKEN, 0
        folded: Callable[[str], str] = str.lower if text.isascii() else fold
        for start in starts:
            if start < taken:
                continue
            for end, known in reversed(self._candidates(tokens.finditer(text, start), folded)):
                if _is_spelled_as(known, text, start, end) and (
                    not _needs_a_cue(known, text, start, end)
                    or (not unambiguous_only and agrees(known.kind, text, start, end, passage))
                ):
                    first, last = _extent(known, text, start, end)
                    yield Hit(first, last, known.kind, known.value or text[first:last], Detector.KNOWN)
                    taken = end
                    break
            else:
                if (token := tokens.match(text, start)) and self._is_fused(folded(token[0])):
                    yield Hit(*token.span(), Kind.NAME, token[0], Detector.KNOWN)

    def _opens_a_value(self, token: str) -> bool:
        word = fold(token)
        return word[:_PREFIX] in self._openings or self._is_fused(word)

    def _is_two_names_fused(self, word: str) -> bool:
        """`orlavantreese` or `ovantreese`, where a table gave the two names in two cells."""
        if len(word) not in _FUSED_LENGTHS or word in self._forms or is_ordinary(word) or is_proper(word):
            return False
        for cut in range(1, len(word) - 3):
            family = self._forms.get(word[cut:])
            if family and family.kind is Kind.NAME and family.reach in (Reach.ANYWHERE, Reach.MARKED):
                given = self._forms.get(word[:cut])
                if (given and given.kind is Kind.NAME and cut > 2) or (cut == 1 and len(word) > 7):
                    return True
        return False

    def _candidates(
        self, tokens: Iterable[re.Match[str]], folded: Callable[[str], str]
    ) -> list[tuple[int, Form]]:
        """Each value that these tokens start with, and where it ends."""
        key, found, longest = "", [], None
        for token in tokens:
            key += folded(token[0])
            if known := self._forms.get(key):
                found.append((token.end(), known))
            if len(key) >= _PREFIX and len(key) >= (
                longest := longest or self._longest.get(key[:_PREFIX], 0)
            ):
                break
        return found


def _needs_a_cue(known: Form, text: str, start: int, end: int) -> bool:
    if known.reach not in _IN_THE_MARKED_CASE:
        return known.reach is Reach.CUED
    if not WORD.fullmatch(word := text[start:end]):
        return False
    return word.islower() or (word.isupper() and known.reach is Reach.MARKED_IN_TITLE_CASE)


def _is_spelled_as(known: Form, text: str, start: int, end: int) -> bool:
    words, gaps = WORD.findall(text, start, end), WORD.split(text[start:end])[1:-1]
    position, is_marked = 0, known.reach > Reach.ANYWHERE
    kind = Kind.ID if is_marked else known.kind
    for word, gap in zip(words, gaps, strict=False):
        position += len(fold(word))
        if not (known.cuts >> position & 1 and _may_part(kind, known.key.isdecimal(), gap)):
            return False
    if not _stands_apart(known, text, start, end):
        return False
    if not gaps and known.cuts > 0 and not is_marked and is_ordinary(known.key):
        return False  # `T. Rain` is not in "train".
    if known.reach not in (Reach.JOINED, Reach.CAPITALISED):
        return True
    spaced = any(map(str.isspace, "".join(gaps)))
    capitalised = not any(word.islower() and fold(word) not in LOWER_CASE_IN_A_NAME for word in words)
    if known.reach is Reach.JOINED and not gaps and len(known.key) < _INSIDE_A_WORD:
        return False
    if known.reach is Reach.JOINED and spaced:
        return capitalised and len(words[0]) == 1 and gaps == [". "]
    if known.reach is Reach.CAPITALISED:
        if known.kind is Kind.NAME and end - start < _INSIDE_A_WORD and text[start:end].isupper():
            return False  # An acronym.
        return capitalised or (known.cuts > 0 and not spaced and known.kind is Kind.NAME)
    return True


@lru_cache(256)
def _may_part(kind: Kind, is_a_number: bool, gap: str) -> bool:
    if not _GAP.fullmatch(gap):
        return False
    if is_a_number:
        return bool(_GAP_IN_A_NUMBER.fullmatch(gap))
    if kind in (Kind.USERNAME, Kind.EMAIL):
        return " " not in gap
    if kind is Kind.DOMAIN:
        return gap in (".", "-")
    return kind not in (Kind.NAME, Kind.ORG, Kind.LOCATION) or bool(_GAP_IN_A_NAME.fullmatch(gap))


def _stands_apart(known: Form, text: str, start: int, end: int) -> bool:
    if known.key.isdecimal():  # Not one side of a decimal point.
        before, after = text[max(0, start - 2) : start], text[end : end + 2]
        return not (re.fullmatch(r"\d\.", before) and text[start:end].isdecimal()) and not (
            re.fullmatch(r"\.\d", after) and known.reach is Reach.CUED
        )
    inside = (start > 0 and _JOINS_A_WORD.match(text, start - 1)) or _JOINS_A_WORD.match(text, end)
    return not inside or (len(known.key) >= _INSIDE_A_WORD and known.reach is not Reach.CUED)


def _extent(known: Form, text: str, start: int, end: int) -> tuple[int, int]:
    if known.kind is Kind.DOMAIN and (host := _SUBDOMAINS.search(text, max(0, start - 100), start)):
        return host.start(1), end
    if known.kind in (Kind.SECRET, Kind.PHONE) and (words := list(WORD.finditer(known.value))):
        lead, tail = known.value[: words[0].start()], known.value[words[-1].end() :]
        start -= len(lead) if text.endswith(lead, 0, start) else 0
        end += len(tail) if text.startswith(tail, end) else 0
    return start, end
