"""Looks for the owner's terms in what is about to ship."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from scrubgate.recheck.decoding import decode
from scrubgate.recheck.search import Finding
from scrubgate.recheck.standins import blanked
from scrubgate.wire import Segment

TERM = "owner_term"
# A part, an acronym, a typo or an odd spacing. Only the orchestrator has a dictionary to judge it by.
NEAR = "owner_near"

_WORD = re.compile(r"[^\W_]+")
_PLAIN_GAP = re.compile(r"[ ._/+-]?|\r?\n")
_BREAKS_A_TERM = re.compile(r"[\0\x01]|[\W_]{4}|\n.*\n")
_DISGUISES = dict(zip("аеорсухіјѕкмтвнαεικνορτυ0134", "aeopcyxijskmtbhaeikvoptuolea", strict=True))
_INSIDE_A_WORD = 8
_WITH_A_TYPO = 8
_SHORTEST_PART = 5
_FEW_NEEDLES, _PIECE = 200, 5


class _OneLetterEach(dict[int, str]):
    """For `str.translate`: a letter without its case, accent or disguise, and a space for anything else."""

    def __missing__(self, code: int) -> str:
        letter = _bare(chr(code).lower())[:1]
        self[code] = _DISGUISES.get(letter, letter).replace("i", "l") if letter.isalnum() else " "
        return self[code]


class OwnerSearch:
    def __init__(self, names: Sequence[str], common_words: Collection[str]) -> None:
        """Both are in lower case, with one space between words."""
        self._table = _OneLetterEach()
        names = list(map(_bare, names))
        self._common = frozenset(map(_bare, common_words))
        self._names = set(names)
        parts = {word for name in names for word in name.split() if len(word) >= _SHORTEST_PART}
        self._needles = {
            name: name.translate(self._table).replace(" ", "")
            for name in (*names, *sorted(parts - self._common))
        }
        self._acronyms = {
            "".join(word[0] for word in words).upper()
            for words in map(str.split, names)
            if len(words) > 2 and all(len(word) > 3 and word.isalpha() for word in words)
        }
        self._typos = {
            shorter: needle
            for name, needle in self._needles.items()
            if len(needle) >= _WITH_A_TYPO and name not in self._common and not any(map(str.isdigit, name))
            for shorter in _less_a_letter(needle)
        }
        self._lengths = {len(shorter) + more for shorter in self._typos for more in (0, 1)}

    def findings_in(self, readings: Sequence[Segment]) -> list[Finding]:
        offsets = list(accumulate((len(reading.text) + 1 for reading in readings), initial=0))
        text = blanked("\0".join(reading.text for reading in readings))
        spans = set(self._spans(text))
        if (decoded := decode(text)).text != text:
            spans |= {
                (*decoded.source_span(start, end), kind)
                for start, end, kind in self._spans(blanked(decoded.text))
            }
        places = ((bisect_right(offsets, start) - 1, start, end, kind) for start, end, kind in sorted(spans))
        return [Finding(at, start - offsets[at], end - offsets[at], kind) for at, start, end, kind in places]

    def _spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        letters = text.translate(self._table)
        squeezed = letters.replace(" ", "")
        if present := self._present(squeezed):
            places = [at for at, letter in enumerate(letters) if letter != " "]
            for name in present:
                for found in re.finditer(re.escape(self._needles[name]), squeezed):
                    yield from self._judged(name, text, places[found.start()], places[found.end() - 1] + 1)
        typos = {
            word for word in set(letters.split()) if len(word) in self._lengths and self._is_a_typo(word)
        }
        for word in typos:
            for found in re.finditer(rf"(?<!\S){re.escape(word)}(?!\S)", letters):
                if text[found.start() : found.end()].isalpha():
                    yield *found.span(), NEAR
        for acronym in filter(text.__contains__, self._acronyms):
            yield from ((*found.span(), NEAR) for found in re.finditer(rf"\b{re.escape(acronym)}\b", text))

    def _present(self, squeezed: str) -> list[str]:
        needles = self._needles
        if len(needles) > _FEW_NEEDLES:  # One pass over the text then costs less than one for each.
            pieces = {squeezed[at : at + _PIECE] for at in range(len(squeezed))}
            needles = {
                name: needle
                for name, needle in needles.items()
                if len(needle) < _PIECE or (needle[:_PIECE] in pieces and needle[-_PIECE:] in pieces)
            }
        return [name for name, needle in needles.items() if needle in squeezed]

    def _judged(self, name: str, text: str, start: int, end: int) -> Iterator[tuple[int, int, str]]:
        written = text[start:end]
        letters_expected, letters = (sum(map(str.isalpha, each)) for each in (name, written))
        if (
            _BREAKS_A_TERM.search(written)
            or 2 * letters <= letters_expected != 0
            or letters > letters_expected
        ):
            return
        if name in self._common and not written[0].isupper():
            return
        if text[start - 1 : start].isalnum() or text[end : end + 1].isalnum():
            if letters >= _INSIDE_A_WORD and written.isalpha() and name not in self._common:
                while text[start - 1 : start].isalpha():
                    start -= 1
                while text[end : end + 1].isalpha():
                    end += 1
                yield start, end, NEAR
            return
        bare = _bare(written)
        is_as_given = _WORD.findall(bare.lower()) == name.split() and all(
            map(_PLAIN_GAP.fullmatch, _WORD.split(bare))
        )
        yield start, end, TERM if is_as_given and name in self._names else NEAR

    def _is_a_typo(self, word: str) -> bool:
        for shorter in _less_a_letter(word) & self._typos.keys():
            meant = self._typos[shorter]
            wrong = [at for at, (one, other) in enumerate(zip(word, meant, strict=False)) if one != other]
            if len(word) != len(meant) or (wrong and wrong[-1] - wrong[0] <= (sorted(word) == sorted(meant))):
                return True
        return False


def _bare(text: str) -> str:
    letters = (char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    return unicodedata.normalize("NFC", "".join(letters))


def _less_a_letter(word: str) -> set[str]:
    return {word} | {word[:cut] + word[cut + 1 :] for cut in range(len(word))}
