"""Turns label probabilities on tokens into hits on whole words."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind

Probabilities = NDArray[np.float32]
_Extent = tuple[int, int]

# A word, or one other visible character. In scripts written without spaces each character stands alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]"
_PIECE = regex.compile(rf"{_LETTER}(?:[{_LETTER}\p{{M}}]|\p{{Cf}}++(?={_LETTER}))*+|\S\p{{M}}*+", regex.V1)
_ASCII_PIECE = re.compile(r"[A-Za-z0-9]+|\S", re.ASCII)  # The same, and quicker.
# A tab or a blank line ends any value; a single line break may be wrapping.
_HARD_GAP = regex.compile(r"\t|(?>\r\n|\r|\n) *+[\r\n]")


@dataclass(slots=True)
class _Piece:
    index: int
    start: int
    end: int
    score: float
    opens: bool  # The model says that a new value starts here.


class SpanDecoder:
    def __init__(
        self, labels: Sequence[str], kinds: Mapping[str, Kind], detector: Detector, bands: Sequence[float]
    ) -> None:
        """`labels` are the network's, such as `O` and `B-PER`; `kinds` maps their entity types."""
        self._detector = detector
        self._bands = bands
        self._kinds = list(dict.fromkeys(kinds.values()))
        self._is_kind = np.array(
            [[kinds.get(label[2:]) is kind for kind in self._kinds] for label in labels], np.float32
        )
        self._opens_kind = self._is_kind * np.array([[label[0] in "BS"] for label in labels])

    def hits(self, text: str, offsets: Sequence[tuple[int, int]], probabilities: Probabilities) -> list[Hit]:
        scores = probabilities @ self._is_kind
        likely = scores >= self._bands[0]
        if not likely.any():
            return []
        opens = probabilities @ self._opens_kind > scores / 2
        bounds = [match.span() for match in (_ASCII_PIECE if text.isascii() else _PIECE).finditer(text)]
        ends, hits = [end for _, end in bounds], []
        for column in np.flatnonzero(likely.any(axis=0)).tolist():
            kind = self._kinds[column]
            tokens = np.flatnonzero(likely[:, column]).tolist()
            rows = zip(
                map(offsets.__getitem__, tokens),
                scores[tokens, column].tolist(),
                opens[tokens, column].tolist(),
                strict=True,
            )
            pieces = _scored_pieces(bounds, ends, rows)
            for run in _runs(text, pieces, self._bands):
                if kept := _trimmed(text, run, kind):
                    start, end = kept[0].start, kept[-1].end
                    score = min(1.0, max(piece.score for piece in kept))
                    hits.append(Hit(start, end, kind, text[start:end], self._detector, score))
        return sorted(hits, key=lambda hit: (hit.start, hit.end))


def _scored_pieces(
    bounds: Sequence[_Extent], ends: Sequence[int], likely: Iterable[tuple[_Extent, float, bool]]
) -> list[_Piece]:
    """The pieces that a likely token touches, each scored by its likeliest token."""
    pieces: dict[int, _Piece] = {}
    for (start, end), score, opens in likely:
        index = bisect_right(ends, start)
        while index < len(bounds) and bounds[index][0] < end:
            if index not in pieces:
                pieces[index] = _Piece(index, *bounds[index], score, opens)
            elif score > pieces[index].score:
                pieces[index].score = score
            index += 1
    return list(pieces.values())


def _runs(text: str, pieces: Sequence[_Piece], bands: Sequence[float]) -> Iterator[Sequence[_Piece]]:
    first = 0
    for n in range(1, len(pieces) + 1):
        if n == len(pieces) or not _continues(text, pieces[n - 1], pieces[n], bands):
            yield pieces[first:n]
            first = n


def _continues(text: str, before: _Piece, piece: _Piece, bands: Sequence[float]) -> bool:
    if piece.index != before.index + 1 or bisect_right(bands, piece.score) != bisect_right(
        bands, before.score
    ):
        return False
    return piece.start == before.end or not (piece.opens or _HARD_GAP.search(text, before.end, piece.start))


def _trimmed(text: str, run: Sequence[_Piece], kind: Kind) -> Sequence[_Piece]:
    """Without the quotes and separators that share a token with a value's first or last word."""
    if kind is Kind.SECRET:
        return run
    words = [n for n, piece in enumerate(run) if text[piece.start].isalnum()]
    if not words:
        return ()
    first = words[0]
    while kind is Kind.PHONE and first and text[run[first - 1].start] in "(+":
        first -= 1
    return run[first : words[-1] + 1]
