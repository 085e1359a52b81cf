"""Finds duplicates, near duplicates and threads, and gives each row its side of the split.

Rows are numbered in the order of their ids, so nothing here depends on the order of the input.
"""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from scrubgate.corpus.auditing.layouts import UNASSIGNED
from scrubgate.corpus.auditing.records import Records

Numbers = NDArray[np.intp]

_TEST_ONE_IN = 10
_HASHES = 128  # Four of them, at 16 bits each, make one band.
_NEIGHBOURS = 8  # A row is compared with this many others in a bucket, however large the bucket is.
_AT_ONCE = 8192
# Chinese, Japanese and Thai have no spaces, so each character counts as a word.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[^\W{_UNSPACED}]+|[{_UNSPACED}]")
# A stored export that kept groups together is held to the groups that these give, so they never change.
_ODD_NUMBERS = np.frombuffer(hashlib.shake_128(b"near duplicates 1").digest(8 * (_HASHES + 3)), "<u8") | 1
_FACTORS, _MIXERS = _ODD_NUMBERS[:_HASHES, None], _ODD_NUMBERS[_HASHES:]


def normalized(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_a_test_name(file_name: str) -> bool:
    return int(hashlib.md5(file_name.encode(), usedforsecurity=False).hexdigest(), 16) % _TEST_ONE_IN == 0


class Grouping:
    """Each kind of group is an array that gives, for every row, the first row of its group."""

    def __init__(self, records: Records) -> None:
        columns, count = records.columns, len(records)
        self._records = records
        self.ids = np.empty(count, "S32")
        self._is_test = np.empty(count, bool)
        self._stated = np.empty(count, np.int8)
        self._stated_names = ["", *sorted(records.splits)]
        texts, threads = np.zeros((2, count), "S16")
        signatures = np.empty((count, _HASHES), "<u2")
        for row, record in enumerate(records):
            text = normalized(record.fields.get(columns.text, ""))
            self.ids[row] = record.id
            self._is_test[row] = is_a_test_name(record.fields[columns.file_name])
            self._stated[row] = self._stated_names.index(record.stated_split)
            texts[row] = _digest(text)
            threads[row] = _digest(record.fields.get(columns.thread or "", "").strip())
            signatures[row] = _signature(text)
        self.duplicates, self.threads = _first_alike(texts), _first_alike(threads)
        self.near_duplicates = self.duplicates.copy()
        distinct = np.flatnonzero((self.duplicates == np.arange(count)) & (texts != b""))
        _join_similar(self.near_duplicates, distinct, signatures, columns.near_duplicates)
        self.groups = self.near_duplicates.copy()
        _join(self.groups, np.arange(count), self.threads)

    @cached_property
    def by_the_rule(self) -> list[str]:
        is_test = self._is_test[self.groups] if self._records.columns.keep_together else self._is_test
        return ["test" if each else "train" for each in is_test]

    @cached_property
    def splits(self) -> list[str]:
        if self._records.columns.states_its_split or self._records.data.exported_with:
            return [self._stated_names[each] or UNASSIGNED for each in self._stated]
        return self.by_the_rule

    def id_of(self, row: int) -> str:
        return str(self.ids[row].decode())


def _digest(value: str) -> bytes:
    return hashlib.sha256(value.encode()).digest()[:16] if value else b""


def _first_alike(digests: NDArray[np.bytes_]) -> Numbers:
    """A row with no value is like no other."""
    _, first, inverse = np.unique(digests, return_index=True, return_inverse=True)
    return np.where(digests == b"", np.arange(len(digests)), first[inverse])


def _signature(text: str) -> NDArray[np.uint16]:
    """A MinHash of the runs of three words."""
    words = _WORD.findall(text) or [text]
    words += [""] * (3 - len(words))
    hashes = np.fromiter(map(zlib.crc32, map(str.encode, words)), np.uint64, len(words))
    runs = hashes[:-2] * _MIXERS[0] + hashes[1:-1] * _MIXERS[1] + hashes[2:] * _MIXERS[2]
    runs ^= runs >> np.uint64(29)
    least = [(_FACTORS * runs[part]).min(axis=1) for part in _parts(len(runs))]
    # The top bits decide which run is least, so they are mostly zero.
    return np.asarray(np.minimum.reduce(least) >> np.uint64(16)).astype(np.uint16)


def _parts(count: int) -> Iterator[slice]:
    return (slice(start, start + _AT_ONCE) for start in range(0, count, _AT_ONCE))


def _join_similar(firsts: Numbers, rows: Numbers, signatures: NDArray[np.uint16], threshold: float) -> None:
    bands = signatures.view("<u8")
    for band in range(bands.shape[1]):
        # The second key brings the likeliest pairs of a large bucket together.
        order = rows[np.lexsort((bands[rows, band - 1], bands[rows, band]))]
        keys = bands[order, band]
        for distance in range(1, _NEIGHBOURS + 1):
            shared = np.flatnonzero(keys[:-distance] == keys[distance:])
            left, right = order[shared], order[shared + distance]
            are_apart = firsts[left] != firsts[right]
            left, right = left[are_apart], right[are_apart]
            are_near = np.empty(len(left), bool)
            for part in _parts(len(left)):
                matches = np.count_nonzero(signatures[left[part]] == signatures[right[part]], axis=1)
                are_near[part] = matches >= threshold * _HASHES
            _join(firsts, left[are_near], right[are_near])


def _join(firsts: Numbers, left: Numbers, right: Numbers) -> None:
    """Merges the group of each left row with that of its right row."""
    while (are_apart := firsts[left] != firsts[right]).any():
        left, right = firsts[left[are_apart]], firsts[right[are_apart]]
        np.minimum.at(firsts, np.maximum(left, right), np.minimum(left, right))
        while not np.array_equal(further := firsts[firsts], firsts):
            firsts[:] = further
