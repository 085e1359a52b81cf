"""Finds the few places in a long text where a known value may start, with no Python step for each word."""

import re
from collections.abc import Callable, Collection
from itertools import compress, islice

import numpy as np
from numpy.typing import NDArray

from deid_engine.lexicon import WORD, fold

_HEAD = 8  # So many characters of a key are one machine word.
_LONGEST_SPELLED_HEAD = 160  # With the longest gap after each of them.
_OTHER, _DIGIT, _LOWER, _UPPER, _ACCENTED = range(5)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(_HEAD)], np.uint64)
_SLOTS_FOR_A_KEY, _MOST_SLOT_BITS = 64, 26
_KEYS_AT_ONCE = 1 << 18


def _class_of(character: str) -> int:
    if not (WORD.match(character) and len(fold(character)) == 1 and fold(character).isascii()):
        return _OTHER
    if not character.isascii():
        return _ACCENTED
    return _DIGIT if character.isdigit() else _LOWER if character.islower() else _UPPER


_LATIN_1 = bytes(range(256)).decode("latin-1")
_CLASSES = bytes(map(_class_of, _LATIN_1))
_FOLDED = bytes(ord(fold(each)) if _class_of(each) else 0 for each in _LATIN_1)
_BETWEEN_WORDS = bytes(code for code in range(256) if not _CLASSES[code])
_ANOTHER_LETTER = re.compile(rf"[^\x00-\x7f{''.join(filter(_class_of, _LATIN_1))}](?<=\w)")


class Sieve:
    def __init__(self, keys: Collection[str], word_lengths: range, is_wanted: Callable[[str], bool]) -> None:
        """A folded token whose length is in `word_lengths` also passes if it `is_wanted`."""
        bits = min(_MOST_SLOT_BITS, (_SLOTS_FOR_A_KEY * (len(keys) + 1)).bit_length())
        self._shift = np.uint64(64 - bits)
        self._is_taken = np.zeros(1 << bits, bool)
        heads = filter(str.isascii, (key[:_HEAD] for key in keys))
        while len(some := np.fromiter(islice(heads, _KEYS_AT_ONCE), f"S{_HEAD}")):
            self._is_taken[self._slots(some.view("<u8"))] = True
        self._word_lengths = word_lengths
        self._is_wanted = is_wanted

    def starts(self, text: str) -> list[int]:
        """The offset of each token from which a key may be spelled. It is wrong about `unread` lines."""
        raw = text.encode("latin-1", "replace")
        offsets, lengths = _tokens(raw)
        fused = raw.translate(_FOLDED, _BETWEEN_WORDS)
        edges = np.concatenate(([0], np.cumsum(lengths)))
        passes = self._open_a_key(fused, edges)
        long = np.flatnonzero((lengths >= self._word_lengths.start) & (lengths < self._word_lengths.stop))
        words = map(fused.decode().__getitem__, map(slice, edges[long].tolist(), edges[long + 1].tolist()))
        passes[list(compress(long.tolist(), map(self._is_wanted, words)))] = True
        starts: list[int] = offsets[passes].tolist()
        return starts

    def unread(self, text: str) -> list[tuple[int, int]]:
        """Runs of whole lines in which a key's head may have a letter that has no ASCII form."""
        runs: list[tuple[int, int]] = []
        while not text.isascii() and (letter := _ANOTHER_LETTER.search(text, runs[-1][1] if runs else 0)):
            start = text.rfind("\n", 0, max(0, letter.start() - _LONGEST_SPELLED_HEAD)) + 1
            start = runs.pop()[0] if runs and start <= runs[-1][1] else start
            runs.append((start, text.find("\n", letter.end()) + 1 or len(text)))
        return runs

    def _open_a_key(self, fused: bytes, edges: NDArray[np.intp]) -> NDArray[np.bool_]:
        """A long key's head may end anywhere. A short key ends where a token does."""
        at_each_offset = np.ndarray(len(fused), "<u8", fused + bytes(_HEAD), strides=(1,))
        heads = at_each_offset[edges[:-1]]
        passes: NDArray[np.bool_] = self._is_taken[self._slots(heads)]
        tokens, ends = np.arange(len(heads)), np.append(edges, [len(fused) + _HEAD] * _HEAD)
        for count in range(1, _HEAD):
            lengths = ends[tokens + count] - ends[tokens]
            tokens, lengths = tokens[is_short := lengths < _HEAD], lengths[is_short]
            passes[tokens[self._is_taken[self._slots(heads[tokens] & _FIRST_BYTES[lengths])]]] = True
        return passes

    def _slots(self, heads: NDArray[np.uint64]) -> NDArray[np.int64]:
        return ((heads * _MULTIPLIER) >> self._shift).view(np.int64)


def _tokens(raw: bytes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The start and the length of each run of digits or letters, and of each hump of camelCase."""
    classes = np.frombuffer(b"\0%s\0" % raw.translate(_CLASSES), np.uint8)
    left, right = classes[:-1], classes[1:]
    parts = (np.minimum(left, _LOWER) != np.minimum(right, _LOWER)) | ((left == _LOWER) & (right == _UPPER))
    starts = np.flatnonzero(parts & (right != _OTHER))
    return starts, np.flatnonzero(parts & (left != _OTHER)) - starts
