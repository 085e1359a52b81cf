"""A file that was cut at record boundaries, so that each of several shards had a piece of it."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from scrubgate.holds import Reason
from scrubgate.orchestrator.context import Context
from scrubgate.orchestrator.items import Item, SourceFile
from scrubgate.orchestrator.pipeline import Pipeline, Rewritten
from scrubgate.orchestrator.sampling.draws import Draws
from scrubgate.orchestrator.scrub import Scrub
from scrubgate.orchestrator.shards.handover import Handover
from scrubgate.orchestrator.tally import Tally


class Piece(NamedTuple):
    """Most are a whole file."""

    file: SourceFile
    shard: int
    repeated_bytes: int = 0
    # Of one that waits to be joined: its first clean line, and what counts only if the whole file ships.
    opening: bytes = b""
    tally: Tally | None = None
    draws: Draws | None = None


def by_path(files: Iterable[SourceFile]) -> list[list[SourceFile]]:
    """In the order that a whole job has. They must come shard by shard, as a file's pieces do."""
    pieces: dict[str, list[SourceFile]] = defaultdict(list)
    for file in files:
        pieces[file.path].append(file)
    return sorted(pieces.values(), key=lambda each: (each[0].is_repository, each[0].path.split("/")))


def agree(pieces: Sequence[SourceFile]) -> None:
    """After the first has been named: one path, one way to read dates, and one hold for all."""
    first, *others = items = [piece.item for piece in pieces]
    if not others:
        return
    hold = next(filter(None, (item.hold for item in items)), None)
    for other in others:
        first.date_orders += other.date_orders
        first.year, first.has_dates = first.year or other.year, first.has_dates or other.has_dates
    for item in items:
        item.hold, item.clean_path = hold, first.clean_path
        copy_date_habits(first, item)


def copy_date_habits(source: Item, target: Item) -> None:
    target.date_orders, target.year, target.has_dates = source.date_orders, source.year, source.has_dates


def handed_over(handover: Handover, context: Context, file: SourceFile) -> Piece:
    """Rewrites it. Nothing of it ships until every piece has passed the gates."""
    [piece] = (_kept(handover, each) for each in Pipeline(context, [file]).rewritten())
    return piece


def _kept(handover: Handover, rewritten: Rewritten) -> Piece:
    file, chunks, tally, draws = rewritten
    shard, first = handover.share.shard, next(chunks, b"")
    if file.item.hold is None:
        handover.write(_name(file, shard), chain([first], chunks))
    opening = b"".join(first.partition(b"\n")[:2])
    return Piece(file, shard, handover.repeated_bytes[file.path], opening, tally, draws)


def joined(handover: Handover, pieces: Sequence[Piece], scrub: Scrub) -> list[SourceFile]:
    """Every file once. Those that were cut are shipped here."""
    piece_of = {piece.file: piece for piece in pieces}
    files = by_path(piece_of)
    for each in files:
        if len(each) > 1:
            _join(handover, [piece_of[file] for file in each], scrub)
    return [first for first, *_ in files]


def _join(handover: Handover, pieces: Sequence[Piece], scrub: Scrub) -> None:
    first, *others = pieces
    whole = first.file.item
    whole.hold = next(filter(None, (piece.file.item.hold for piece in pieces)), None)
    if not whole.hold and any(each.repeated_bytes and each.opening != first.opening for each in others):
        whole.hold = Reason.MALFORMED
    for number, piece in enumerate(others, 1):
        piece.file.item.place, piece.file.item.format = (len(whole.parts) + number,), ""  # It is no file.
        whole.size += piece.file.item.size - piece.repeated_bytes
    whole.parts += (piece.file.item for piece in others)
    for piece in pieces:
        if piece.tally and piece.draws and not whole.hold:
            scrub.context.tally.add(piece.tally)
            scrub.context.draws.add(piece.draws)
        elif piece.tally:
            scrub.context.tally.gate_hits.update(piece.tally.gate_hits)
    if not whole.hold:
        scrub.context.tally.figures["gate_checked"] -= len(others)
        scrub.ship(first.file, chain.from_iterable(_content(handover, piece) for piece in pieces))


def _content(handover: Handover, piece: Piece) -> Iterator[bytes]:
    chunks = handover.read(_name(piece.file, piece.shard))
    yield next(chunks).removeprefix(piece.opening if piece.repeated_bytes else b"")
    yield from chunks


def _name(file: SourceFile, shard: int) -> str:
    return f"piece-{shard}-{hashlib.sha256(os.fsencode(file.clean_path)).hexdigest()[:32]}"
