"""The names in a path: what of each is kept, and what the detector is shown."""

import mimetypes
import re
import unicodedata
from typing import NamedTuple

from deid_engine.kinds import Kind

MAILDIR_FOLDERS = ("cur", "new", "tmp")

# Anything else after a dot is part of the name: `jane.doe` has no extension.
_EXTENSIONS = frozenset(
    {*mimetypes.types_map, ".cfg", ".conf", ".env", ".gz", ".htm", ".ini", ".jsonl", ".log", ".mbox"}
    | {".md", ".ndjson", ".sql", ".toml", ".tsv", ".yaml", ".yml"}
    | {".dcm", ".dicom", ".ima"}
    | {".hl7", ".x12", ".edi", ".cda", ".ccd", ".ccda", ".fhir"}
    | {".7z", ".bundle", ".bz2", ".git", ".tbz2", ".tgz", ".txz", ".tzst", ".xz", ".zst"}
)
_LAST_SUFFIX = re.compile(r"\.[A-Za-z0-9]+$")
_MAILDIR_FLAGS = re.compile(r"[:;!]2,[A-Za-z]{0,12}$")
_DELIVERED = re.compile(r"(\d{9,10}\.[^.]+)\.([^,]+)(?:,[A-Z]=\d+)*")  # Time, a unique part, host, sizes.
_DICOM_UID = re.compile(r"([A-Za-z]{0,10}[._-]?)((?=.{24})(?:1\.[23]|2\.16|2\.25)(?:\.\d+)+)")
_HOME_FOLDERS = ("home", "users", "documents and settings")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f]")
# Python gives a name's bytes that are not UTF-8 as these code points.
_AS_LATIN_1 = {0xDC00 + byte: byte for byte in range(0x80, 0x100)}


class Shown(NamedTuple):
    text: str
    kind: str = ""  # Set if the path says what the whole text is.


class Name(NamedTuple):
    stem: str
    suffix: str  # Kept as it is.
    shown: dict[int, Shown]  # By where each text starts, counted from the start of the stem.


def as_text(path: str) -> str:
    return _CONTROLS.sub("_", unicodedata.normalize("NFC", path.translate(_AS_LATIN_1)))


def names_in(path: str) -> list[Name]:
    names = as_text(path).split("/")
    return list(map(_name, ["", *names], names))


def split_suffix(name: str) -> tuple[str, str]:
    stem = _MAILDIR_FLAGS.sub("", name)
    for _ in range(2):  # As in `.csv.gz`.
        if (suffix := _LAST_SUFFIX.search(stem)) and suffix[0].lower() in _EXTENSIONS:
            stem = stem[: suffix.start()]
    return stem, name[len(stem) :]


def _name(folder: str, name: str) -> Name:
    stem, suffix = split_suffix(name)
    if folder in MAILDIR_FOLDERS and (delivered := _DELIVERED.fullmatch(stem)):
        # The sizes go: they are no longer true, and a mail server would trust them.
        shown = {0: Shown(delivered[1]), delivered.start(2): Shown(delivered[2], Kind.DOMAIN)}
        return Name(stem[: delivered.end(2)], suffix, shown)
    if uid := _DICOM_UID.fullmatch(stem):  # It goes whole, though a date or an address is often part of it.
        prefix = {0: Shown(uid[1])} if uid[1] else {}
        return Name(stem, suffix, {**prefix, uid.start(2): Shown(uid[2], Kind.ID)})
    if folder.casefold() in _HOME_FOLDERS and not suffix:
        # Only its place shows that this is a login.
        return Name(stem, suffix, {-len(f"/{folder}/"): Shown(f"/{folder}/{stem}/")})
    return Name(stem, suffix, {0: Shown(stem)} if stem else {})
