"""What a key says about the value under it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from deid_engine import columns
from deid_engine.kinds import Kind
from deid_engine.rows.amazon import SELLER_ID
from deid_engine.rows.scanning import SECRET, UNSTRUCTURED
from deid_engine.rules.shape import labelled
from deid_engine.view import decode

LONGEST_KEY = 120

# Read in a key's letters alone, so that its spelling does not matter.
_BY_ENDING = {
    SELLER_ID: re.compile("(?:seller|merchant|sellingpartner)(?:ids?|token)$"),
    SECRET: re.compile(
        "(?:pass(?:word|wd|phrase|code)s?|secrets?|credentials?|authorization|cookies?|^auth|^jwt|^bearer"
        "|(?:api|access|private|secret|signing|encryption|master|license|subscription)keys?"
        "|(?:api|access|auth|refresh)tokens|token)(?:value|hash|confirm|confirmation)?$"
    ),
    Kind.ACCOUNT.name: re.compile("(?:account|acct)ids?$"),
}
_TOKEN_OF_A_MODEL = re.compile("(?:[be]os|pad|unk|sep|cls|mask|stop|first|last|per)token$")
_HOLDS_TOKENS_OF_A_MODEL = frozenset({"logprobs", "top_logprobs", "content", "tokens"})
_DESCRIBES = frozenset({"type", "description", "title", "format"})  # In a tool's schema.
_QUANTITIES = frozenset(
    {"amount", "bytes", "count", "duration", "ms", "ns", "offset", "seed", "size", "total"}
)
_SCHEME = re.compile(r"\s*+(?:(?i:bearer|basic|token) ++(?=\S))?")
_AN_ID = re.compile(r"[a-f-]*+\d[\da-f-]*+")
_ANY_WORD = frozenset({SELLER_ID, Kind.ACCOUNT.name, Kind.USERNAME.name})
_KINDS = {kind.name: kind for kind in Kind}


@dataclass(
    frozen=True, slots=True, eq=False
)  # Caches hash it for every value, which is quickest by identity.
class Field:
    key: str = ""
    prefix: str = ""  # What the rules read before the value.
    label: str | None = None  # What the whole value is.
    is_quantity: bool = False


NO_FIELD = Field()


@lru_cache(4096)
def field_of(key: str, parent: Field) -> Field:
    if _AN_ID.fullmatch(key):  # Such keys are all different, and the object is really a list.
        return parent
    plain = decode(key).text
    words = columns.label_words(plain)
    label = _label(plain, parent)
    if parent.label == SECRET and key not in _DESCRIBES:
        label = label or SECRET
    elif label is None and key == "id" and parent.key:
        label = _by_ending(parent.key + key)
    return Field(key, labelled(plain), label, not _QUANTITIES.isdisjoint(words))


def _label(key: str, parent: Field) -> str | None:
    if key == "token" and parent.key in _HOLDS_TOKENS_OF_A_MODEL:
        return None
    if label := _by_ending(key):
        return label
    kind = columns.kind_of_label(key, f"{parent.key}.{key}")
    return kind.name if kind and (kind is Kind.NAME or kind not in UNSTRUCTURED) else None


def _by_ending(key: str) -> str | None:
    letters = "".join(filter(str.isalpha, key.lower()))
    if _TOKEN_OF_A_MODEL.search(letters):
        return None
    return next((label for label, ending in _BY_ENDING.items() if ending.search(letters)), None)


def whole_value(field: Field, text: str) -> tuple[int, int] | None:
    """Where the value is, if the text is what its key says. `Bearer` stays."""
    if field.label is None or not (value := text.strip()):
        return None
    if field.label == SECRET:
        scheme = _SCHEME.match(text)
        return scheme.end() if scheme else 0, len(text.rstrip())
    if field.label in _ANY_WORD and " " not in value:
        fits = not columns.is_placeholder(value)
    else:
        fits = columns.fits(_KINDS.get(field.label, Kind.ACCOUNT), value)
    start = text.index(value)
    return (start, start + len(value)) if fits else None
