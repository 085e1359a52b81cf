"""Near typos: one letter added, dropped, changed or swapped, and letters that pass for one another."""

from collections.abc import Iterable

from deid_engine.lexicon import is_ordinary, is_proper, words_of
from deid_engine.owner.spellings import Spelling, Where

_LOOKALIKES = str.maketrans("01i345øłđ", "olleasold")
_SHORTEST_WORD = 3
_SHORTEST_NAME = 4  # For a swap, a doubled letter or a look-alike.
_ANY_SLIP = 6


def outline(folded: str) -> str:
    return folded.translate(_LOOKALIKES)


class Slips:
    def __init__(self, outlines: Iterable[str]) -> None:
        self._meant: dict[str, set[str]] = {}
        self._ends: set[str] = set()
        self._longest = 0
        for word in outlines:
            if len(word) >= _SHORTEST_WORD:
                self._ends |= {word[:2], word[-2:]}
                self._longest = max(self._longest, len(word))
                for shorter in _with_one_left_out(word):
                    self._meant.setdefault(shorter, set()).add(word)

    def meant_by(self, word: str) -> list[str]:
        # One slip cannot reach both ends of a word of five letters.
        is_far = len(word) > 4 and word[:2] not in self._ends and word[-2:] not in self._ends
        if is_far or not _SHORTEST_WORD <= len(word) <= self._longest + 1:
            return []
        near = {each for shorter in _with_one_left_out(word) for each in self._meant.get(shorter, ())}
        return sorted(each for each in near - {word} if _is_one_slip_from(word, each))


def is_a_slip(spelling: Spelling, value: str) -> bool:
    """Whether a text that is close to a spelling is a typo of it, and not something else."""
    pieces = words_of(value)
    key, written = "".join(spelling.words), "".join(pieces)
    is_mostly_letters = 2 * sum(map(str.isalpha, written)) > len(written)
    if spelling.where < Where.CAPITALISED or not is_mostly_letters or key.isdecimal():
        return False
    if len(key) < _SHORTEST_NAME or is_ordinary(written) or is_proper(written):
        return False
    if outline(written) == outline(key):
        return True
    if others := [piece for piece in pieces if len(piece) > 2 and is_ordinary(piece) and piece not in key]:
        # A slip may make another word, as in `Acme Crop`, if the rest is right.
        is_anchored = any(len(piece) > 3 and piece in spelling.words for piece in pieces)
        return len(others) == 1 and is_anchored and value[0].isupper()
    if len(key) < _ANY_SLIP:
        return spelling.is_given and set(written) == set(key)
    # Many other names, and words of other languages, are one letter away from a word this short.
    return len(key) > _ANY_SLIP or spelling.is_given or (value[0].isupper() and not is_proper(key))


def _with_one_left_out(word: str) -> set[str]:
    return {word, *(word[:at] + word[at + 1 :] for at in range(len(word)))}


def _is_one_slip_from(word: str, meant: str) -> bool:
    """Of two words that are the same with at most one letter left out of each."""
    if len(word) != len(meant):
        return True
    first, *others = (at for at, (one, other) in enumerate(zip(word, meant, strict=True)) if one != other)
    return not others or (others == [first + 1] and sorted(word) == sorted(meant))
