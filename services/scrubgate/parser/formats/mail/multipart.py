"""The frame around the parts of a multipart body."""

import re
from itertools import count
from typing import NamedTuple

_NEUTRAL = re.compile(rb"=_part_([0-9]{1,9})_")
_DASHED_LINE = re.compile(rb"(?<![^\r\n])--([^\r\n]*+)(?:\r\n|\r|\n|\Z)")


class Multipart(NamedTuple):
    preamble: bytes  # With the line ending before the first boundary.
    parts: list[bytes]
    epilogue: bytes  # With the line ending after the last boundary.


def split_parts(body: bytes, boundary: bytes) -> Multipart | None:
    """None if no part begins. A missing last boundary is forgiven."""
    pieces: list[bytes] = []
    position = 0
    epilogue = None
    for line in _DASHED_LINE.finditer(body):
        text = line[1].rstrip(b" \t")
        if text == boundary or (pieces and text == boundary + b"--"):
            pieces.append(body[position : line.start()])
            position = line.end()
            if text != boundary:
                epilogue = body[line.end(1) :]
                break
    if not pieces:
        return None
    preamble, *parts = pieces
    parts = [part.removesuffix(b"\n").removesuffix(b"\r") for part in parts]
    if epilogue is None and body[position:].strip():
        parts.append(body[position:])
    return Multipart(preamble, parts, epilogue or b"")


def joined(multipart: Multipart, eol: bytes) -> tuple[str, bytes]:
    """A boundary that says nothing and occurs in no part, and the body written with it."""
    preamble, parts, epilogue = multipart
    taken = {int(number) for piece in (preamble, *parts, epilogue) for number in _NEUTRAL.findall(piece)}
    boundary = f"=_part_{next(number for number in count(1) if number not in taken)}_"
    line = b"--" + boundary.encode()
    framed = (piece for part in parts or [b""] for piece in (line, eol, part, eol))
    return boundary, b"".join((preamble, *framed, line, b"--", epilogue or eol))
