"""How the map keeps the graph. Whoever only joins two maps needs no more than this."""

from collections.abc import Iterable, Iterator

TIME_BYTES, ID_BYTES = 8, 6  # A person id follows the time at which it was drawn.
ID_RECORD_BYTES = TIME_BYTES + ID_BYTES


def united(left: bytes, right: bytes) -> bytes:
    return left if left == right else packed({*unpacked(left), *unpacked(right)})


def packed(sightings: Iterable[bytes]) -> bytes:
    return b"".join(bytes([len(each)]) + each for each in sightings)


def unpacked(content: bytes) -> Iterator[bytes]:
    at = 0
    while at < len(content):
        start, at = at + 1, at + 1 + content[at]
        yield content[start:at]
