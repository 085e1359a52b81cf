"""A source's size by kind, and how long a scrub would take. Kinds go by names, since no file is opened."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from scrubgate import rates
from scrubgate.storage import Entry, EntryType

_EXTENSIONS = {
    "mail": "eml emlx mbox mbx msg oft ost pst",
    "text": "adoc bat c cc ccda cfg conf cpp cs css env go h hl7 hpp htm html ics ini ipynb java js jsx kt "
    "markdown md php pl properties ps1 py r rb rs rst rtf scala sh srt swift tex text tf toml ts tsx txt vcf "
    "vtt vue x12 edi yaml yml",
    "logs": "err log out",
    "tables": "csv db json jsonl ndjson parquet psv sql sqlite sqlite3 tab tsv xml",
    "documents": "doc docm docx dot dotx odg odp ods odt pot pps ppsx ppt pptm pptx xls xlsb xlsm xlsx xltx",
    "pdf": "pdf",
    "pictures": "bmp dcm emf gif heic heif jpeg jpg png svg tif tiff webp wmf",
    "sound": "aac flac m4a mp3 oga ogg opus wav",
    "video": "m4v mkv mov mp4 webm",
    "archives": "7z bz2 gz tar tgz xz zip zst",
    "git": "bundle",
}
_BY_EXTENSION = {extension: kind for kind, listed in _EXTENSIONS.items() for extension in listed.split()}
_ROTATION = re.compile(r"[.-][\d-]{1,20}\Z")
_IN_A_MAILDIR = re.compile(r"(?:\A|/)(?:cur|new)/\d{9,}\.[^/]+\Z")


def kind_of(path: str) -> str:
    lowered = path.lower()
    if ".git/" in lowered:
        return "git"
    if _IN_A_MAILDIR.search(lowered):
        return "mail"
    _, dot, extension = _ROTATION.sub("", lowered.rpartition("/")[2]).rpartition(".")
    return _BY_EXTENSION.get(extension, "other") if dot else "other"


class Quantity:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.unreadable = 0
        self._files: Counter[str] = Counter()
        self._bytes: Counter[str] = Counter()
        for entry in entries:
            self.unreadable += entry.type == EntryType.UNREADABLE
            if entry.type == EntryType.FILE:
                self.add(kind_of(entry.path), entry.size)

    def add(self, kind: str, size: int, files: int = 1) -> None:
        self._files[kind] += files
        self._bytes[kind] += size

    def summary(self, detectors: str, cores: int) -> dict[str, Any]:
        """What `quantify --json` prints."""
        work = {
            kind: rates.core_seconds(kind, detectors, self._files[kind], size)
            for kind, size in sorted(self._bytes.items(), key=lambda each: (-each[1], each[0]))
        }
        return {
            "files": self._files.total(),
            "bytes": self._bytes.total(),
            "unreadable": self.unreadable,
            "kinds": {
                kind: {
                    "files": self._files[kind],
                    "bytes": self._bytes[kind],
                    "core_seconds": round(seconds, 1),
                }
                for kind, seconds in work.items()
            },
            "estimate": {
                "detectors": detectors,
                "cores": cores,
                "core_seconds": round(sum(work.values()), 1),
                "seconds": math.ceil(rates.START_SECONDS[detectors] + sum(work.values()) / cores),
            },
        }
