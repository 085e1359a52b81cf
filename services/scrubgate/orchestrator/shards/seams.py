"""Whether the parser read a file's pieces as it would have read the whole. The cuts were made blind."""

from collections.abc import Sequence
from itertools import chain, dropwhile, pairwise
from typing import NamedTuple

from scrubgate.orchestrator.items import Item
from scrubgate.orchestrator.store import Store
from scrubgate.orchestrator.surveyed import batches_of
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY
from scrubgate.wire import hints_of

_OF_SEPARATE_RECORDS = ("jsonl", "fhir", "mbox")
_OF_LINES = ("log", "text")


class Edges(NamedTuple):
    """Of one piece."""

    format: str
    has_a_repeated_header: bool
    has_one_header: bool  # It comes first, and no other table begins.
    first_labels: set[str]
    last_label: str


def edges_of(item: Item, store: Store, repeated_bytes: int) -> Edges:
    batches = map(hints_of, batches_of(store, item))
    first = next(batches, [])
    has_one_header, last_label = bool(first) and first[0].role == ROLE_KEY, ""
    for hints in chain([list(dropwhile(lambda hint: hint.role == ROLE_KEY, first))], batches):
        has_one_header &= ROLE_KEY not in {hint.role for hint in set(hints)}
        last_label = next((hint.label for hint in reversed(hints) if hint.role == ROLE_FIELD), "")
    return Edges(
        item.format, bool(repeated_bytes), has_one_header, {hint.label for hint in first}, last_label
    )


def are_sound(pieces: Sequence[Edges]) -> bool:
    first, *later = pieces
    if any(each.format != first.format for each in later):
        return False
    if first.format == "csv":
        return all(each.has_one_header for each in pieces) and all(
            each.has_a_repeated_header for each in later
        )
    if any(each.has_a_repeated_header for each in later):
        return False
    if first.format in _OF_LINES:  # A table inside a log has its labels from a line further up.
        return all(left.last_label in {"", *right.first_labels} for left, right in pairwise(pieces))
    return first.format in _OF_SEPARATE_RECORDS
