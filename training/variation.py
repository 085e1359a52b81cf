"""Rewrites a labelled text, so that the model learns from context and not from who is in it."""

import re
from collections import defaultdict

from deid_engine.kinds import Kind
from deid_engine.lexicon import PARTICLES
from training.examples import Example, Piece, respelled
from training.inventions import Inventor

_NAME_WORD = re.compile(r"[^\W\d_]{2,}")
_TIGHT_MARK = re.compile(r"\s?(['’!?()/#@-])\s?")
_WORD_START = re.compile(r"(?<![\w'’])[a-z]")
_LEADS_TO_A_PLACE = re.compile(r"\b(?:at|to|from|in|en|à|em|a|nach|naar) $")


def with_other_values(example: Example, inventor: Inventor) -> Example:
    """A name's word gets the same replacement throughout."""
    chance = inventor.chance
    givens: dict[str, str] = defaultdict(inventor.given)
    families: dict[str, str] = defaultdict(inventor.family)
    companies: dict[str, str] = defaultdict(inventor.company)
    swapped_share = chance.choice((0, 0, 0.5, 1))

    def other_word(word: re.Match[str]) -> str:
        if word[0] in PARTICLES:
            return word[0]
        is_given = word.start() == 0 and (" " in word.string or len(word[0]) % 3 > 0)
        new = (givens if is_given else families)[word[0].lower()]
        return new.upper() if word[0].isupper() else new.lower() if word[0].islower() else new

    def other(piece: Piece, before: str) -> Piece:
        roll = chance.random()
        match piece.kind:
            case Kind.NAME if roll < swapped_share:
                return piece._replace(text=_NAME_WORD.sub(other_word, piece.text))
            case Kind.ORG if roll < swapped_share / 4:
                return piece._replace(text=companies[piece.text])
            case Kind.LOCATION if roll < 0.15 and _LEADS_TO_A_PLACE.search(before):
                return Piece(inventor.address(), Kind.ADDRESS)
            case Kind.LOCATION if roll < 0.3:
                return piece._replace(text=inventor.town())
            case Kind.ADDRESS if roll < 0.3 and piece.text[0].isdecimal() and " " in piece.text:
                return piece._replace(text=inventor.street())
            case Kind.PHONE if roll < 0.3:
                return piece._replace(text=inventor.phone())
        return piece

    return list(map(other, example, ["", *(piece.text[-8:] for piece in example)]))


def typed_otherwise(example: Example, inventor: Inventor) -> Example:
    chance = inventor.chance
    roll = chance.random()
    if roll < 0.10:
        example = respelled(example, str.lower)
    elif roll < 0.13:
        example = respelled(example, str.upper)
    elif roll < 0.21:
        example = respelled(example, str.lower, Kind.NAME)
    elif roll < 0.25:
        example = respelled(example, str.upper, Kind.NAME, Kind.ORG, Kind.ADDRESS)
    elif roll < 0.27:
        example = respelled(example, lambda text: _WORD_START.sub(lambda letter: letter[0].upper(), text))
    roll = chance.random()
    if roll < 0.04:  # As text comes out of a tokenizer, or a scan.
        return respelled(example, lambda text: _TIGHT_MARK.sub(r" \1 ", text))
    if roll < 0.08:
        return respelled(example, lambda text: text.replace("\n", " "))
    return example
