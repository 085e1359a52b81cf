"""The parser's names for formats, as the orchestrator and the report know them."""

import re

MEDIA = ("picture", "sound", "video")
TEXT = ("text", "markdown", "log", "config", "code", "csv", "json", "jsonl", "html", "xml", "subtitles")
MAIL = ("eml", "mbox")
# Each ships as its modern form, with that extension.
CONVERTED = {
    "doc": "docx",
    "rtf": "docx",
    "xls": "xlsx",
    "ppt": "pptx",
    "msg": "eml",
    "tnef": "eml",
    "pst": "mbox",
    "metafile": "png",
}
DOCUMENTS = ("docx", "xlsx", "pptx", "odt", "ods", "odp", "odg", "pdf")
ARCHIVES = ("zip", "tar", "7z", "bzip2", "xz", "zstd")
DATA = ("parquet", "sqlite", "sql", "yaml", "toml", "notebook", "vcard", "icalendar")
TABLES = ("csv", "json", "jsonl", "xml", "yaml", "xlsx", "ods", "parquet", "sqlite", "sql")
NORMALIZABLE = ("csv", "json", "jsonl", "xlsx", "ods", "parquet", "sqlite", "sql")
NORMALIZED_EXTENSIONS = ("jsonl", "parquet", "schema.json")  # Of each table, in the order in which they come.
MOST_NORMALIZED_TABLES = 1000  # In one file.
GIT = ("git", "git_bundle")
HEALTH = ("hl7", "x12", "fhir", "ccda", "dicom")
# The media type of a DICOM frame that no camera took.
RADIOGRAPH = "image/x-radiograph"
# The label of what DICOM keeps even if the job knows it as a company, as it may a device's maker.
FIXED_TERM = "standard term, maker, model or version"
# Labels in the other healthcare formats.
MAKER = "maker or model"  # It stays if the job knows it as a company, except under HIPAA.
ECHO = "another spelling"  # It is handed over to become a known value, and is never written.
RELIGION = "religion"  # A field that can be left out alone.

# Only the parser can write these, so it is asked for their canaries.
# A metafile is only ever read as the picture that it becomes, which has a canary of its own.
PLANTED = (*DOCUMENTS, *(name for name in CONVERTED if name != "metafile"), *ARCHIVES, *DATA, *GIT, *HEALTH)
ALL = (*TEXT, *MAIL, "gzip", "empty", "metafile", *PLANTED, *MEDIA)

_LEGACY_EXTENSION = re.compile(
    r"(?i)(?:\.(?:do[ct]|rtf|xl[st]|pp[st]|pot|msg|oft|[po]st|dat|tnef|[ew]m[fz]|svm|png|docx|xlsx|pptx|eml|mbox))?"
    r"(?=(?:\.(?:gz|bz2|xz|zst))*\Z)"
)


def renamed(name: str, extension: str) -> str:
    """The name of a converted file: `a.doc.gz` becomes `a.docx.gz`."""
    return _LEGACY_EXTENSION.sub(f".{extension}", name, count=1) if extension else name
