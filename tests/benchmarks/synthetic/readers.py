"""What a recipient can pull out of a file, by readers that are not the product's."""

import bz2
import csv
import email
import email.policy
import gzip
import html
import io
import json
import lzma
import re
import sqlite3
import tarfile
from contextlib import closing
from pathlib import PurePath

import py7zr
from pyarrow import parquet

from tests.parser import office_files, packing, pdfs

_INVENTED_WORD = re.compile(r"[^\W\d_]{3,}")
_NOT_INVENTED = re.compile(
    "Avenue|Road|Lane|Apt|Drive|Flat|Close|Rise|Blvd|Suite|Cottage|Ufer|rue|bis|impasse|Calle|Avda|Via|Rua"
    "|Logistics|Ltd|Holdings|Inc|Foods|LLC|Dental|Partners|GmbH|Freight|Sons"
)
_KEPT_IN_PART = ("date", "dob", "postcode", "age")
_TAIL = 8


def shows(text, value):
    """Whether the value is there, or enough of it to point to its owner."""
    kind, whole = value
    if kind in ("name", "org", "address"):
        words = [word for word in _INVENTED_WORD.findall(whole) if not _NOT_INVENTED.fullmatch(word)]
        return any(_has_word(text, word) for word in words)
    if kind == "email":
        return _has_word(text, whole.partition("@")[0])
    if kind in _KEPT_IN_PART or len(whole) <= _TAIL:
        return _has_word(text, whole)
    return whole[-_TAIL:] in text


def _has_word(text, word):
    return re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text) is not None


def everything(path):
    if path.is_dir():
        return packing.every_object(path)
    return _text_of(path.name, path.read_bytes())


def _text_of(name, data):
    path = PurePath(name)
    if unpack := {".gz": gzip, ".bz2": bz2, ".xz": lzma}.get(path.suffix):
        return _text_of(path.stem, unpack.decompress(data))
    if path.suffix in _MEMBERS:
        return "\n".join(f"{name}\n{_text_of(name, each)}" for name, each in _MEMBERS[path.suffix](data))
    text = _READERS.get(path.suffix, _decoded)(data)
    # Entities, JSON's escapes, folded lines and escaped commas must not hide a value.
    escapes = re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), text)
    return html.unescape(escapes).replace("\r\n ", "").replace("\\,", ",").replace("\\n", "\n")


def _decoded(data):
    return data.decode(errors="replace")


def _package(data):
    """With a break after each paragraph and cell, so that their words do not run together."""
    text = office_files.everything_in(data)
    return text + re.sub(r"<[^>]*>", "", re.sub(r"</(?:\w+:)?(?:p|si|c)>", "\n", text))


def _mail(data):
    for part in email.message_from_bytes(data, policy=email.policy.default).walk():
        yield "headers", "\n".join(f"{name}: {value}" for name, value in part.items()).encode()
        yield part.get_filename("body"), part.get_payload(decode=True) or b""


def _mailbox(data):
    yield "raw", data
    for message in re.split(rb"(?m)^From .*\n", data):
        yield from _mail(message)


def _tar(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return [(each.name, archive.extractfile(each).read()) for each in archive if each.isfile()]


def _seven_zip(data):
    factory = py7zr.io.BytesIOFactory(1 << 24)
    with py7zr.SevenZipFile(io.BytesIO(data)) as archive:
        archive.extractall(factory=factory)
    for name, member in factory.products.items():
        member.seek(0)
        yield name, member.read()


def _sqlite(data):
    with closing(sqlite3.connect(":memory:")) as database:
        database.deserialize(data)
        return "\n".join([*database.iterdump(), _decoded(data)])


_MEMBERS = {
    ".zip": lambda data: packing.unzipped(data).items(),
    ".tar": _tar,
    ".7z": _seven_zip,
    ".eml": _mail,
    ".mbox": _mailbox,
}
_READERS = {
    **dict.fromkeys((".docx", ".xlsx", ".pptx", ".odt", ".ods"), _package),
    ".pdf": lambda data: f"{pdfs.page_text(data)}\n{pdfs.everything(data)}",
    ".sqlite": _sqlite,
    ".parquet": lambda data: str(parquet.ParquetFile(io.BytesIO(data)).read().to_pylist()),
    ".msg": lambda data: data.decode("utf-16-le", errors="replace").replace("\0", "\n"),
}


def units(extension, text):
    """The lines, cells or JSON values of a text, which are as many after a scrub as before."""
    match extension:
        case "csv" | "tsv":
            rows = csv.reader(io.StringIO(text), delimiter="," if extension == "csv" else "\t")
            return [cell for row in rows for cell in row]
        case "json":
            return list(_leaves(json.loads(text)))
        case "jsonl":
            return list(_leaves([json.loads(line) for line in text.splitlines()]))
    return text.splitlines()


def _leaves(tree):
    if isinstance(tree, dict):
        tree = [each for pair in tree.items() for each in pair]
    if isinstance(tree, list):
        for child in tree:
            yield from _leaves(child)
    else:
        yield str(tree)
