"""Which class of id a column holds, by its header and by the name of its table."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from deid_engine.business_classes import TABLES, IdClass
from deid_engine.columns import label_words
from deid_engine.lexicon import fused

_NUMBER_WORDS: list[str] = TABLES["number_words"]
_OWN_ID = frozenset(header.replace(" ", "") for header in TABLES["own_id_headers"])
_WRAPPERS = frozenset(TABLES["wrappers"])
_NOT_AFTER = frozenset(TABLES["not_after"])
# `num_order` is an id in French, but `no of order` and `number ticket` are as often counts.
_LEADING = ("id", "idde", "numero", "numerode", "numerodi", "numerodo", "nde", "node")
_EXTENSIONS = re.compile(r"(?:\.[A-Za-z][A-Za-z0-9]{0,7}){1,2}\Z")


class Column(NamedTuple):
    id_class: IdClass
    is_sure: bool = True  # A header that is only `Order` may be over ranks, and `Invoice` over amounts.


class Headers:
    def __init__(self, classes: Iterable[IdClass], own: Mapping[str, IdClass]) -> None:
        """`own` are the deal's headers. One may name its table too, as `sales.doc_no` does."""
        self._own = {fused(header): each for header, each in own.items()}
        self._whole: dict[str, Column] = {}
        self._endings: dict[str, IdClass] = {}
        self._tables: dict[str, IdClass] = {}
        for each in classes:
            for word in map(_fused, (*each.words, *each.marked_words)):
                self._endings |= {word + ending: each for ending in _NUMBER_WORDS}
                self._whole |= {opening + word: Column(each) for opening in _LEADING}
                self._whole.setdefault(word, Column(each, is_sure=False))
                self._tables |= dict.fromkeys((word, f"{word}s", f"{word}en", f"{word[:-1]}ies"), each)
            self._whole |= {_fused(header): Column(each) for header in each.headers}

    def column(self, label: str, path: str, file_name: str) -> Column | None:
        places = (_stem(file_name) + path, path, label)
        if own := next(filter(None, map(self._own.get, map(fused, places))), None):
            return Column(own)
        words = label_words(label)
        if column := self._whole.get("".join(words)):
            return column
        if "".join(words) in _OWN_ID:
            owner = next(filter(None, map(_unwrapped, _owners(label, path, file_name))), [])
            id_class = _ending_of(owner, self._tables)
        else:
            id_class = _ending_of(words, self._endings)
        return Column(id_class) if id_class else None


def _fused(phrase: str) -> str:
    return "".join(label_words(phrase))


def _ending_of(words: Sequence[str], phrases: dict[str, IdClass]) -> IdClass | None:
    """The longest decides: a `purchase order id` is no order's."""
    for start in range(len(words)):
        if id_class := phrases.get("".join(words[start:])):
            return None if start and words[start - 1] in _NOT_AFTER else id_class
    return None


def _owners(label: str, path: str, file_name: str) -> Iterator[str]:
    """Nearest first: the keys, the table or the sheet above a field, and then its file."""
    yield from reversed(path.removesuffix(label).split("."))
    yield _stem(file_name)


def _stem(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name.rpartition("/")[2])


def _unwrapped(name: str) -> list[str]:
    words = label_words(name)
    while words and words[-1] in _WRAPPERS:
        words.pop()
    return words
