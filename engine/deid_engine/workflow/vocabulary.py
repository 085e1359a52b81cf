"""What a column's name, a status or a sentence says has happened. No other word reaches a log or a report."""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from deid_engine import data
from deid_engine.columns import label_words

_WORDS = data.load("workflow")
LIMITS: dict[str, int] = _WORDS["limits"]
# In the order of a process, which settles the events of one instant.
ACTIVITIES: tuple[str, ...] = tuple(_WORDS["activities"])
OUTCOMES: dict[str, str] = _WORDS["outcomes"]
EXCEPTIONS = frozenset(_WORDS["exceptions"])
NUDGES: list[str] = _WORDS["nudges"]

_NOT_OF_COLUMNS = ("recorded", "email", "chat", "other")
_HAPPENED = {name: name for name in ACTIVITIES if name not in _NOT_OF_COLUMNS}
_SYNONYMS = {word: name for name, words in _WORDS["activities"].items() for word in words}
_STATUSES = {word: name for name, words in _WORDS["statuses"].items() for word in (name, *words)}
_TIME_WORDS = frozenset(_WORDS["time_words"])
_KNOWN = {*_HAPPENED, *_SYNONYMS, *_WORDS["dated_things"], *_WORDS["never"], *_WORDS["status_words"]}
_PARTS = "|".join(sorted(_KNOWN | _TIME_WORDS, key=len, reverse=True))
_FUSED = re.compile(f"({_PARTS})({_PARTS})({_PARTS})?")

_STATED = _WORDS["stated"]
_STATEMENT = re.compile(
    "|".join(
        rf"(?P<{name}>\b(?:{pattern.replace('<done>', _STATED['done'])})\b)"
        for name, pattern in _STATED["outcomes"].items()
    )
)
_KEYWORD = re.compile("refund|deliver|paid|payment|resolved|cancel")
_DOUBT = re.compile(rf"(?:\b|(?=n['’]))(?:{_STATED['doubt']})\b|\?")
_SENTENCE = re.compile(r"[^.!?]+\??")
_QUOTED_LINE = re.compile(r"(?m)^>.*")
_EARLIER_MESSAGE = re.compile(r"-- ?original message ?--")
_LETTERS = re.compile(r"[^\W\d_]+")
_LONGEST_STATUS = 40


class Use(Enum):
    TIME = auto()
    UPDATE = auto()  # It makes no event, but may date a status.
    NEVER = auto()
    STATUS = auto()
    OTHER = auto()  # An event only if it holds a date that is spelled out.


class Column(NamedTuple):
    use: Use
    activity: str = "other"
    is_actor: bool = False
    is_chat_text: bool = False
    is_chat_thread: bool = False


@lru_cache(4096)
def column_of(label: str, path: str = "") -> Column:
    if label.startswith("$"):  # MongoDB's wrappers, as in `paid_at.$date`.
        label = next((step for step in reversed(path.split(".")) if not step.startswith("$")), "")
    words = [part for word in label_words(label) for part in _unfused(word)]
    return _by_meaning(words)._replace(
        is_actor=any(word in _WORDS["actor_words"] for word in words),
        is_chat_text=label.lower() in _WORDS["chat"]["texts"],
        is_chat_thread="".join(words) in _WORDS["chat"]["threads"],
    )


def _unfused(word: str) -> list[str]:
    """`SHIPDATE`, `lastupdatedat`."""
    fused = word not in _KNOWN | _TIME_WORDS and _FUSED.fullmatch(word)
    return list(filter(None, fused.groups())) if fused else [word]


def _by_meaning(words: list[str]) -> Column:
    telling = [word for word in words if word not in _TIME_WORDS and word not in _WORDS["filler_words"]]
    names_a_time = not _TIME_WORDS.isdisjoint(words)
    if not names_a_time and telling and telling[-1] in _WORDS["status_words"]:
        return Column(Use.STATUS)
    if any(word in _WORDS["never"] for word in words):
        return Column(Use.UPDATE if any(word in _WORDS["updates"] for word in words) else Use.NEVER)
    if names_a_time and not telling:
        return Column(Use.TIME, "recorded")
    # `invoice_sent_date` says what was done to the invoice, and only `invoice_date` that it was made.
    for meanings in (_HAPPENED, _SYNONYMS, _WORDS["dated_things"]):
        if word := next((word for word in reversed(telling) if word in meanings), None):
            is_a_time = names_a_time or (meanings is _HAPPENED and len(telling) == 1)
            return Column(Use.TIME if is_a_time else Use.OTHER, meanings[word])
    return Column(Use.TIME if names_a_time else Use.OTHER)


def terminal_status(value: str) -> str | None:
    """The whole value must say it: `partially paid` ends nothing."""
    return _status(value) if len(value) <= _LONGEST_STATUS else None


@lru_cache(4096)
def _status(value: str) -> str | None:
    return _STATUSES.get(" ".join(_LETTERS.findall(unicodedata.normalize("NFKC", value).lower())))


def stated_outcomes(text: str) -> Iterator[str]:
    """Not from a question, a denial, a condition, or the message that this one answers."""
    if not _KEYWORD.search(text := text.lower()):
        return
    own = _QUOTED_LINE.sub(".", _EARLIER_MESSAGE.split(text, maxsplit=1)[0]).replace("\r", "")
    for sentence in _SENTENCE.findall(" ".join(own.replace("\n\n", ".").split())):
        if not _DOUBT.search(sentence):
            yield from (found.lastgroup for found in _STATEMENT.finditer(sentence) if found.lastgroup)
