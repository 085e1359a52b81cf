import re

from deid_engine.lexicon import is_ordinary, is_proper
from deid_engine.passage import MACHINE_ROLES, Passage, Role

_LETTER = re.compile(r"[^\W\d_]")
_IN_ONE_CASE = re.compile(r"(?<![\w.@/-])(?:[a-z]{3,}|[A-Z]{3,})(?![\w@]|\.\w)")
_PATH_SEPARATORS = str.maketrans("_-", "  ")
_LABEL_CHARS = 40


def is_worth_reading(passage: Passage) -> bool:
    return passage.role is not Role.NUMBER and _LETTER.search(passage.text) is not None


def prompt_for(passage: Passage, *, english: bool) -> str:
    """Ends with a text as long as the passage's own."""
    text = passage.text.translate(_PATH_SEPARATORS) if passage.role is Role.PATH else passage.text
    if english and passage.role not in MACHINE_ROLES:
        text = _IN_ONE_CASE.sub(_as_a_name_is_written, text)
    if passage.role is Role.FIELD and passage.label:
        return f"{passage.label[:_LABEL_CHARS]}: {text}"
    return text


def _as_a_name_is_written(word: re.Match[str]) -> str:
    """The models lean on capitals, and miss `thanks, holden` and `ATTN HARVEY`."""
    folded = word[0].lower()
    return word[0].title() if is_proper(folded) and not is_ordinary(folded) else word[0]
