"""Zip. It is written afresh, so comments and extra fields are gone."""

import calendar
import re
import stat
import struct
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator

from scrubgate.parser.formats.archives.members import Member, archive_format
from scrubgate.parser.legacy_names import name_of
from scrubgate.parser.walk import Source
from scrubgate.parser.zipped import NO_TIME, ZipWriter, member_chunks, open_zip
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

_ENCRYPTED_FLAG, _UTF_8_FLAG = 1, 1 << 11
_UNIX, _DOS_FOLDER = 3, 0x10
_EXTRA_HEADER = struct.Struct("<HH")
_UNICODE_PATH = 0x7075
# A document of a kind that has no reader. Its parts cannot be cleaned one by one: a value may span several.
_PACKAGE_PART = re.compile(r"\[Content_Types\]\.xml|Index/Document\.iwa|Index\.zip", re.IGNORECASE)


def _read(source: Source) -> Iterator[Member]:
    archive = open_zip(source.file)
    members, names = archive.infolist(), archive.namelist()
    if any(map(_PACKAGE_PART.fullmatch, names)) or {"mimetype", "META-INF/manifest.xml"} <= set(names):
        raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
    if {member.flag_bits & _ENCRYPTED_FLAG for member in members if member.file_size} == {_ENCRYPTED_FLAG}:
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED)
    for member in members:
        path, modified = _path(member), _seconds(member)
        mode = member.external_attr >> 16 if member.create_system == _UNIX else 0
        if path.endswith(("/", "\\")):
            yield Member(path, None, modified)
        elif stat.S_IFMT(mode) in (stat.S_IFLNK, stat.S_IFCHR, stat.S_IFBLK, stat.S_IFSOCK):
            # Not a pipe: zip marks what it read from its standard input as one.
            yield Member(path, (), modified, refused=common_pb2.FAILURE_NOT_A_FILE)
        else:
            yield Member(path, member_chunks(archive, member), modified, bool(mode & stat.S_IXUSR))


def _path(member: zipfile.ZipInfo) -> str:
    if member.flag_bits & _UTF_8_FLAG:
        return member.filename
    raw, extra = member.orig_filename.encode("cp437"), member.extra
    while len(extra) >= _EXTRA_HEADER.size:
        kind, size = _EXTRA_HEADER.unpack_from(extra)
        field, extra = extra[_EXTRA_HEADER.size :][:size], extra[_EXTRA_HEADER.size + size :]
        if kind == _UNICODE_PATH and field[1:5] == struct.pack("<I", zlib.crc32(raw)) and field[5:]:
            return name_of(field[5:])
    return name_of(raw, "cp850")


def _seconds(member: zipfile.ZipInfo) -> int:
    try:
        return calendar.timegm(member.date_time)
    except ValueError:
        return 0


def _write(members: Iterable[Member]) -> Iterator[bytes]:
    writer = ZipWriter()
    for member in members:
        is_folder = member.chunks is None
        info = zipfile.ZipInfo(member.path + "/" * is_folder, max(NO_TIME, time.gmtime(member.modified)[:6]))
        kind = stat.S_IFDIR if is_folder else stat.S_IFREG
        info.external_attr = (kind | member.mode) << 16 | _DOS_FOLDER * is_folder
        # An EPUB is known by its stored first member.
        writer.add(info, member.chunks or (), stored=is_folder or member.path == "mimetype")
    return writer.finished()


FORMAT = archive_format("zip", _read, _write)
