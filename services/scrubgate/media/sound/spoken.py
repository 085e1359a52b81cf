"""Writes spoken forms as they would be typed."""

from scrubgate.media.sound.words import Word


def as_typed(words: list[Word]) -> list[Word]:
    return words
