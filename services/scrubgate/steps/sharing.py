"""Shares a source out among shards, by size."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scrubgate import git_folder
from scrubgate.storage import Entry

_BYTES_OF_A_FILE = 4096  # What even an empty one costs, in time.
_SMALLEST_PIECE = 1 << 20


class Portion(NamedTuple):
    """A file, or a piece of one."""

    entry: Entry
    start: int = 0
    end: int | None = None
    header_bytes: int = 0  # The file's first bytes, which are sent again before a later piece.

    @property
    def is_a_piece(self) -> bool:
        return bool(self.start or self.end)

    @property
    def weight(self) -> int:
        return (self.end or self.entry.size) - self.start + _BYTES_OF_A_FILE


Cutter = Callable[[Entry, int], list[Portion]]


def shared_out(entries: Sequence[Entry], shards: int, cut: Cutter) -> list[list[Portion]]:
    """Leaves no shard empty. A file's pieces go to different shards, in order."""
    even_share = max(sum(Portion(entry).weight for entry in entries) // shards, _SMALLEST_PIECE)
    roots = git_folder.roots_of([entry.path for entry in entries])
    together: dict[str, list[Portion]] = defaultdict(list)
    in_pieces: list[list[Portion]] = []
    for entry in entries:
        if entry.path in roots:
            together[f"/{roots[entry.path]}"].append(Portion(entry))
        elif entry.size > even_share and shards > 1:
            in_pieces.append(cut(entry, min(shards, entry.size // _SMALLEST_PIECE)))
        else:
            together[entry.path].append(Portion(entry))
    shares: list[list[Portion]] = [[] for _ in range(shards)]
    loads = [(0, shard) for shard in range(shards)]

    def give(lots: Sequence[list[Portion]]) -> None:
        lightest = sorted((heapq.heappop(loads) for _ in lots), key=lambda each: each[1])
        for (load, shard), lot in zip(lightest, lots, strict=True):
            shares[shard] += lot
            heapq.heappush(loads, (load + _weight(lot), shard))

    rounds = [*([[piece] for piece in pieces] for pieces in in_pieces), *([lot] for lot in together.values())]
    for lots in sorted(rounds, key=lambda lots: (len(lots), _weight(lots[0])), reverse=True):
        give(lots)
    return [share for share in shares if share]


def _weight(portions: list[Portion]) -> int:
    return sum(portion.weight for portion in portions)
