"""Chooses a file's reader by its content. A name or a media type only breaks ties."""

import base64
import binascii
import hashlib
import io
import re
from collections.abc import Container, Iterator
from typing import IO

from scrubgate.notes import HELD_PICTURE
from scrubgate.recheck.readers import (
    archives,
    cards,
    clinical,
    data,
    dicom,
    encoded,
    git,
    hl7,
    json_values,
    mail,
    odf,
    office,
    pages,
    pdf,
    picture,
    sound,
    subtitles,
    tables,
    video,
    x12,
    xml_elements,
)
from scrubgate.recheck.readers.plain import read_narrow_runs, read_plain, readings
from scrubgate.recheck.readers.source import OtherFormatError, Source, refuse_binary, whole, with_its_mark
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Hint, Segment, chunks_of

_HEAD_BYTES = 1 << 16
# One that is built on another comes before it, as Office before zip.
_FAMILIES = (dicom, picture, sound, video, office, odf, git, archives, data, pdf, cards, hl7, x12, clinical)
_PATH_MEDIA_TYPE = "text/x-path"
# Formats that can pass for text while their words are out of a text reader's sight.
_OPAQUE = re.compile(rb"%PDF-\d|\{\\rtf|PK\x03\x04|GIF8[79]a|\x89PNG|\xff\xd8\xff|BZh\d1AY|\xd0\xcf\x11\xe0")


def read_file(
    file: IO[bytes],
    name: str,
    media_type: str,
    charset: str,
    passed: Container[bytes] = (),
    only_text: bool = False,
) -> Iterator[Segment]:
    if media_type == _PATH_MEDIA_TYPE:
        with Source(file).text("utf_8") as text:
            yield from readings(whole(text), Hint(common_pb2.ROLE_PATH))
    else:
        yield from _with_encoded_files(
            Source(file, name, media_type.lower(), charset, passed=passed, only_text=only_text)
        )


def _with_encoded_files(source: Source) -> Iterator[Segment]:
    for reading in _read(source):
        if reading.hint is not encoded.FILE:
            yield reading
            continue
        try:
            content = base64.b64decode(reading.text + "==")
        except binascii.Error:
            raise FileFailure(common_pb2.FAILURE_MALFORMED) from None
        for inner in _with_encoded_files(source.inner(io.BytesIO(content))):
            yield inner._replace(record=reading.record)


def _read(source: Source) -> Iterator[Segment]:
    source.file.seek(0)
    is_a_note = source.file.read(len(HELD_PICTURE) + 1) == HELD_PICTURE
    if is_a_note or (source.passed and _digest(source) in source.passed):
        return
    with with_its_mark(source) as marked:
        yield from _by_its_content(marked)
    if marked is not source:  # Only its head says that it is UTF-16.
        yield from read_narrow_runs(source)


def _by_its_content(source: Source) -> Iterator[Segment]:
    source.file.seek(0)
    head = source.file.read(_HEAD_BYTES)
    for family in _FAMILIES:
        source.file.seek(0)
        if family.resembles(source, head):
            if source.only_text:
                raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
            source.file.seek(0)
            yield from family.read(source, _read)
            return
    if _OPAQUE.match(head):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    elif mail.resembles(source):
        # Each part has an encoding of its own, and may be binary.
        yield from mail.read(source, _read)
    else:
        refuse_binary(source)
        try:
            yield from _read_text(source)
        except OtherFormatError:
            yield from read_plain(source)


def _digest(source: Source) -> bytes:
    source.file.seek(0)
    digest = hashlib.sha256()
    for chunk in chunks_of(source.file):
        digest.update(chunk)
    return digest.digest()


def _read_text(source: Source) -> Iterator[Segment]:
    if subtitles.resembles(source):
        return subtitles.read(source)
    if json_values.resembles(source):
        return json_values.read(source)
    if pages.resembles(source):
        return pages.read(source, _read)
    if xml_elements.resembles(source):
        return xml_elements.read(source)
    return tables.read(source)
