"""A notebook: every member, with lines joined, colours removed and pictures decoded."""

import base64
import json
import re
from collections.abc import Iterator

from scrubgate.recheck.readers.data.values import Values, under
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import Source, whole
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, ROLE_CODE, ROLE_FIELD, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint, Segment

_START = re.compile(rb'\s*\{\s*"cells":\s*\[')
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_FILES = re.compile(r"text/html|(?:image|audio|video)/.*|application/(?:pdf|octet-stream|zip)")
_TEXTS = re.compile(r"source|text|evalue|(?:text|application)/(?!(?:.*\+)?json$).*")


def resembles(source: Source, head: bytes) -> bool:
    return bool(_START.match(head)) and "nbformat" in _members(source)


def _members(source: Source) -> dict[str, object]:
    with source.text() as text:
        try:
            return dict(json.loads(whole(text), object_pairs_hook=_without_repeats))
        except ValueError:
            return {}


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """The JSON reader shows both values of a repeated key."""
    if len(members := dict(pairs)) != len(pairs):
        raise ValueError
    return members


def read(source: Source, values: Values) -> Iterator[Segment]:
    return _read(_members(source), "", values)


def _read(value: object, key: str, values: Values) -> Iterator[Segment]:
    text = (
        "".join(value) if isinstance(value, list) and all(isinstance(each, str) for each in value) else value
    )
    if key == "metadata" or key.endswith("json"):
        yield from values.read(value, Hint(ROLE_FIELD))
    elif key == "traceback" and isinstance(value, list):
        for frame in value:
            yield from _read(frame, "evalue", values)
    elif isinstance(text, str) and _FILES.fullmatch(key):
        yield from values.file(_content(text, key), key)
    elif isinstance(text, str) and _TEXTS.fullmatch(key):
        yield from readings(_COLOUR.sub("", text), Hint(ROLE_PROSE if key.startswith("text") else ROLE_CODE))
    elif isinstance(value, list):
        for item in value:
            yield from _read(item, key, values)
    elif isinstance(value, dict):
        for name, member in value.items():
            yield from readings(name, Hint(ROLE_KEY))
            yield from _read(member, name, values)
    else:
        yield from values.read(value, under(Hint(ROLE_FIELD), key))


def _content(text: str, media_type: str) -> bytes:
    if media_type == "text/html" or text.lstrip().startswith("<"):
        return text.encode(errors="replace")
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except ValueError:
        raise FileFailure(FAILURE_MALFORMED) from None
