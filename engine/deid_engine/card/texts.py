"""What one record's running text is like: its sketch, and whether it is filler or a machine's."""

import zlib
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from deid_engine import data

_TABLES = data.load("card")
_NEAR, _MACHINE, _PADDING = (_TABLES[name] for name in ("near_duplicates", "machine_generated", "padding"))
_FILLER = _PADDING["filler"].encode()
_FILLER_PHRASES = [phrase.encode() for phrase in _PADDING["phrases"]]
_INDEXED_SHINGLES, _LATEST_IN_A_BUCKET, _COMPARED = 6, 4, 3


class Reading(NamedTuple):
    sketch: "array[int]"  # The lowest hashes of its runs of words, in order.
    is_padding: bool
    is_a_machines: bool


def read(text: str, beside: str = "") -> Reading:
    """Two rows with the same long cell are alike only if the cells `beside` it weigh little, or agree."""
    lowered = text.lower()
    encoded = lowered.encode(errors="replace")
    words = encoded.split()
    runs = zip(*(words[first:] for first in range(_NEAR["shingle_words"])), strict=False)
    shingles = set(map(zlib.crc32, map(b" ".join, runs))) or {zlib.crc32(encoded)}
    content = encoded.translate(None, _FILLER)
    is_padding = (
        len(shingles) < _PADDING["fewest_new_shingles"] * len(words)
        or len(content) < (1 - _PADDING["most_filler"]) * len(encoded)
        or _has_few_symbols(content)
        or all(map(encoded.__contains__, _FILLER_PHRASES))
    )
    reach = _MACHINE["ends"]
    ends = lowered if len(lowered) <= 2 * reach else f"{lowered[:reach]}\0{lowered[-reach:]}"
    is_a_machines = any(map(ends.__contains__, _MACHINE["phrases"]))
    shingles.update(map(zlib.crc32, beside.encode().splitlines()))
    return Reading(array("I", sorted(shingles)[: _NEAR["sketch"]]), is_padding, is_a_machines)


def _has_few_symbols(content: bytes) -> bool:
    fewest = _PADDING["fewest_symbols"]
    return bool(len(set(content[:64])) < fewest and len(set(content)) < fewest)


def is_a_robot(sender: str) -> bool:
    return any(map(sender.lower().__contains__, _MACHINE["senders"]))


def near_duplicates(sketches: Sequence["array[int]"]) -> int:
    """How many are like an earlier one."""
    buckets: dict[int, list[int]] = defaultdict(list)
    found = 0
    for number, sketch in enumerate(sketches):
        own = [buckets[shingle] for shingle in sketch[:_INDEXED_SHINGLES]]
        shared = Counter([other for bucket in own for other in bucket[-_LATEST_IN_A_BUCKET:]])
        if any(_are_alike(sketch, sketches[other]) for other, _ in shared.most_common(_COMPARED)):
            found += 1
        for bucket in own:
            bucket.append(number)
    return found


def _are_alike(one: "array[int]", other: "array[int]") -> bool:
    """Jaccard's similarity, over the hashes that both sketches reach."""
    reach = min((each[-1] for each in (one, other) if len(each) == _NEAR["sketch"]), default=1 << 32)
    both = len(set(one).intersection(other))
    either = bisect_right(one, reach) + bisect_right(other, reach) - both
    return bool(both >= _NEAR["similarity"] * either)
