"""How well a real name can be told from the surrogate that took its place. 0.5 is chance."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from deid_engine.lexicon import words_of
from deid_engine.surrogates.words import sorts_of_listed_names

FEWEST_PAIRS, FOLDS = 30, 5


class Distinguishability(NamedTuple):
    pairs: int
    auc: float  # Of a naive Bayes classifier over 1- to 3-grams, on folds that it was not trained on.
    list_auc: float  # Of a look-up in the published lists.


def measure(surrogates: Mapping[str, str]) -> Distinguishability | None:
    """Takes each real name's surrogate. None if they are too few."""
    pairs = [(_plain(real), _plain(surrogate)) for real, surrogate in sorted(surrogates.items())]
    if len(pairs) < FEWEST_PAIRS:
        return None
    scores: list[tuple[float, float]] = []
    for fold in range(FOLDS):
        score = _classifier([pair for number, pair in enumerate(pairs) if number % FOLDS != fold])
        scores += ((score(real), score(surrogate)) for real, surrogate in pairs[fold::FOLDS])
    looked_up = [(_share_listed(real), _share_listed(surrogate)) for real, surrogate in pairs]
    return Distinguishability(len(pairs), _auc(scores), _auc(looked_up))


def _plain(name: str) -> str:
    return " ".join(words_of(name))


def _grams(name: str) -> list[str]:
    padded = f" {name} "
    return [padded[at : at + size] for size in (1, 2, 3) for at in range(len(padded) - size + 1)]


def _classifier(pairs: Sequence[tuple[str, str]]) -> Callable[[str], float]:
    """Higher for what looks like a surrogate."""
    real, made = (Counter(gram for pair in pairs for gram in _grams(pair[side])) for side in (0, 1))
    vocabulary = len(real | made)
    prior = math.log((real.total() + vocabulary) / (made.total() + vocabulary))
    return lambda name: sum(math.log((made[gram] + 1) / (real[gram] + 1)) + prior for gram in _grams(name))


def _share_listed(name: str) -> float:
    return sum(word in sorts_of_listed_names() for word in name.split()) / max(1, len(name.split()))


def _auc(scores: Sequence[tuple[float, float]]) -> float:
    """The chance that a surrogate scores above a real name, with a tie as half."""
    real = sorted(score for score, _ in scores)
    wins = sum(bisect_left(real, score) + bisect_right(real, score) for _, score in scores)
    return wins / 2 / len(scores) ** 2
