"""Cuts examples into what the model reads: windows of tokens, each with its label."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from deid_engine.guesses import as_names_are_written
from scrubgate.detector.models.small import LABELS, Encoder, Small
from training.examples import Example, Piece, text_of
from training.inventions import Inventor
from training.layouts import Layouts
from training.variation import typed_otherwise, with_other_values

Window = tuple[NDArray[np.int64], NDArray[np.int64]]  # Tokens, and their labels.

IGNORED = -100
_SENTENCE_END = re.compile(r"(?<=[a-z]{2}[.!?] )|(?<=\n)(?!\n)")
_EXCERPT_CHARS = (40, 120, 300, 420, 420, 420)
_HEADERS = ("text", "body", "Notes", "comment", "message", "Description", "Subject", "content")
_EMPTY_SHARE = 0.4  # Of the excerpts with nothing in them, which teach the least.
_INVENTED_SHARE = 0.16  # Of the tokens.


def one_pass(examples: Sequence[tuple[Example, str]], encoder: Encoder, inventor: Inventor) -> list[Window]:
    """Each example, given with its language, varied anew; and invented ones among them."""
    chance, windows = inventor.chance, []
    for example, language in examples:
        inventor.language = language
        for excerpt in _excerpts(with_other_values(example, inventor), chance):
            if any(piece.kind for piece in excerpt) or chance.random() < _EMPTY_SHARE:
                header = [Piece(f"{chance.choice(_HEADERS)}: ")] if chance.random() < 0.2 else []
                windows += _windows(header + typed_otherwise(excerpt, inventor), encoder, language)
    layouts = Layouts(inventor)
    room = sum(len(tokens) for tokens, _ in windows) * _INVENTED_SHARE / (1 - _INVENTED_SHARE)
    while room > 0:
        for window in _windows(typed_otherwise(layouts.invented(), inventor), encoder, inventor.language):
            windows.append(window)
            room -= len(window[0])
    return windows


def _excerpts(example: Example, chance: random.Random) -> Iterator[Example]:
    """Whole sentences, of mixed lengths: a job has cells and one-line messages too."""
    excerpt: Example = []
    room = chance.choice(_EXCERPT_CHARS)
    for piece in example:
        sentences = [piece.text] if piece.kind or not piece.counts else _SENTENCE_END.split(piece.text)
        for number, sentence in enumerate(sentences):
            if number and room < 60 and excerpt:
                yield excerpt
                excerpt, room = [], chance.choice(_EXCERPT_CHARS)
            excerpt.append(piece._replace(text=sentence))
            room -= len(sentence)
    yield excerpt


def _windows(example: Example, encoder: Encoder, language: str) -> list[Window]:
    text = text_of(example)
    tokens, offsets = encoder.encode(as_names_are_written(text) if language == "en" else text)
    if not len(tokens):
        return []
    ends = list(accumulate(len(piece.text) for piece in example))
    owners = np.searchsorted(ends, [start for start, _ in offsets], side="right")
    opening = [_label(piece, "B") for piece in example]
    inside = [_label(piece, "I") for piece in example]
    labels = np.where(np.diff(owners, prepend=-1) > 0, np.take(opening, owners), np.take(inside, owners))
    count = -(-len(tokens) // Small.window)
    return list(zip(np.array_split(np.array(tokens), count), np.array_split(labels, count), strict=True))


def _label(piece: Piece, place: str) -> int:
    if not piece.counts:
        return IGNORED
    return LABELS.index(f"{place}-{piece.kind}") if piece.kind else 0
