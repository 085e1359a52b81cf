import re
from functools import lru_cache

from deid_engine.lexicon import is_ordinary, is_proper
from deid_engine.passage import MACHINE_ROLES, Passage, Role

_LETTER = re.compile(r"[^\W\d_]")
_IN_ONE_CASE = re.compile(r"(?<![\w.@/-])(?:[a-z]{3,}|[A-Z]{3,})(?![\w@]|\.\w)")
_PATH_SEPARATORS = str.maketrans("_-", "  ")
_LABEL_CHARS = 40


def is_worth_reading(passage: Passage) -> bool:
    return passage.role is not Role.NUMBER and _LETTER.search(passage.text) is not None


def header_of(passage: Passage) -> str:
    """What a model reads before a cell."""
    return f"{passage.label[:_LABEL_CHARS]}: " if passage.role is Role.FIELD and passage.label else ""


def prompt_for(text: str, role: Role, language: str) -> str:
    """As long as the text."""
    text = text.translate(_PATH_SEPARATORS) if role is Role.PATH else text
    return as_names_are_written(text) if language == "en" and role not in MACHINE_ROLES else text


def as_names_are_written(text: str) -> str:
    """The models lean on capitals, and miss `thanks, holden` and `ATTN HARVEY`."""
    return _IN_ONE_CASE.sub(lambda word: _spelling_of(word[0]), text)


@lru_cache(1 << 16)
def _spelling_of(word: str) -> str:
    return word.title() if is_proper(word.lower()) and not is_ordinary(word.lower()) else word
