"""Tells a field that follows from a label from one that only goes along with it, or matches it by chance.

A relation counts if it removes 98% of the mistakes that guessing the commonest value would make, and if
unrelated columns would show it less than once in 100,000 times.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.bool_]

_MISTAKES_LEFT = 0.02
_LOG_CHANCE = math.log(1e-5)
_LOG_CHANCE_OF_A_COPY = math.log(1e-2)  # Equal values need less proof than a recoding does.


class Column:
    """The values of a field in the sampled rows, as hashes."""

    def __init__(self, hashes: Sequence[int], numbers: Sequence[float]) -> None:
        self.hashes, self.numbers = np.asarray(hashes, np.int64), np.asarray(numbers, np.float64)
        self.is_filled: Rows = self.hashes != 0

    @cached_property
    def codes(self) -> NDArray[np.intp]:
        return np.unique(self.hashes, return_inverse=True)[1]


def is_a_copy(field: Column, label: Column) -> bool:
    """The field may be filled in only some rows."""
    rows = field.is_filled
    are_equal = field.hashes[rows] == label.hashes[rows]
    if not rows.any() or (~are_equal).sum() > _MISTAKES_LEFT * _mistakes_of_guessing(label.codes[rows]):
        return False
    shares = np.bincount(label.codes) / len(rows)
    return bool(np.log(shares[label.codes[rows][are_equal]]).sum() < _LOG_CHANCE_OF_A_COPY)


def follows_from(effect: Column, cause: Column, rows: Rows) -> bool:
    """Only a value of `cause` that comes again is evidence, so unique ids explain nothing."""
    effects, causes = effect.codes[rows], cause.codes[rows]
    repeats = np.bincount(causes)[causes] > 1
    effects, causes = effects[repeats], causes[repeats]
    if not len(effects):
        return False
    width = effects.max() + 1
    pairs, sizes = np.unique(causes * width + effects, return_counts=True)
    order = np.lexsort((-sizes, pairs // width))
    commonest = order[np.unique(pairs[order] // width, return_index=True)[1]]
    if len(effects) - sizes[commonest].sum() > _MISTAKES_LEFT * _mistakes_of_guessing(effects):
        return False
    shares = np.bincount(effects)[pairs[commonest] % width] / len(effects)
    return bool(((sizes[commonest] - 1) * np.log(shares)).sum() < _LOG_CHANCE)


def keeps_the_order(field: Column, label: Column, rows: Rows) -> bool:
    """For a numeric label whose values seldom repeat, and a field that scales, ranks or bins it."""
    rows = rows & np.isfinite(field.numbers) & np.isfinite(label.numbers)
    values, labels = field.numbers[rows], label.numbers[rows]
    if len(np.unique(labels)) != len(np.unique(labels + 1j * values)):
        return False
    steps = np.diff(values[np.argsort(labels)])
    if (steps > 0).any() == (steps < 0).any():
        return False
    sizes = np.unique(values, return_counts=True)[1]
    return sum(map(math.lgamma, sizes + 1)) - math.lgamma(len(values) + 1) < _LOG_CHANCE


def _mistakes_of_guessing(codes: NDArray[np.intp]) -> int:
    return len(codes) - int(np.bincount(codes).max())
