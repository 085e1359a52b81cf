"""Why a file, part or record is held. The terminal, the report and docs/holds.md share this table."""

from enum import StrEnum
from typing import NamedTuple


class Reason(StrEnum):
    """Codes are stored in reports and in held.jsonl.gz, so they never change."""

    RESIDUAL = "residual"
    RECHECK_HIT = "recheck_hit"
    RECHECK_UNREADABLE = "recheck_unreadable"
    DETECTOR_FAILED = "detector_failed"
    LIMIT_TIME = "limit_time"
    LIMIT_MEMORY = "limit_memory"
    LIMIT_SIZE = "limit_size"
    LIMIT_DEPTH = "limit_depth"
    LIMIT_COUNT = "limit_count"
    LIMIT_PIXELS = "limit_pixels"
    LIMIT_LENGTH = "limit_length"
    UNSUPPORTED_FORMAT = "unsupported_format"
    ENCRYPTED = "encrypted"
    MALFORMED = "malformed"
    TEXT_ENCODING = "text_encoding"
    MACRO = "macro"
    MISSING_PROGRAM = "missing_program"
    MISSING_MODEL = "missing_model"
    IMAGE_UNCLASSIFIED = "image_unclassified"
    IMAGE_SEXUAL = "image_sexual"
    VOICE = "voice"
    SMALL_CLASS = "small_class"
    MALWARE = "malware"
    SCAN_INCOMPLETE = "scan_incomplete"
    PARSER_CRASHED = "parser_crashed"
    NEVER_SHARE = "never_share"
    EXCLUDED = "excluded"
    OWNER_IDENTITY = "owner_identity"
    SOURCE_CHANGED = "source_changed"
    UNREADABLE = "unreadable"
    NOT_A_FILE = "not_a_file"
    NORMALIZE_RESIDUAL = "normalize_residual"
    NORMALIZE_FAILED = "normalize_failed"
    SENSITIVE_HELD = "sensitive_held"  # Always followed by a category: see `sensitive_code`.


class Description(NamedTuple):
    cause: str
    remedy: str


_TABLE = {
    Reason.RESIDUAL: Description(
        "Something that identifies a person was still there after cleaning.",
        "Look with `scrubgate explain FILE`, then list the value as a deny or allow term in `--policy`.",
    ),
    Reason.RECHECK_HIT: Description(
        "The independent second check found something like personal data or a secret in the cleaned copy.",
        "Look with `scrubgate explain FILE`, then list the value as a deny or allow term in `--policy`.",
    ),
    Reason.RECHECK_UNREADABLE: Description(
        "The independent second check could not read the cleaned copy.",
        "Save it again from the program that made it, and scrub the new copy.",
    ),
    Reason.DETECTOR_FAILED: Description(
        "A detector failed while reading it.",
        "Run `scrubgate doctor` and scrub it again, or accept the other detectors with `--profile standard`.",
    ),
    Reason.LIMIT_TIME: Description(
        "Reading it took longer than one file is allowed.",
        "Split it into smaller files, or raise `seconds_per_file` in `--claim`.",
    ),
    Reason.LIMIT_MEMORY: Description(
        "Reading it needed more memory than one file is allowed.",
        "Split it, or export it in a format that is read line by line, such as CSV or JSONL.",
    ),
    Reason.LIMIT_SIZE: Description(
        "It, or one piece of it, is too large once unpacked.",
        "Unpack or split it, and scrub the pieces. `--shards` cuts JSONL, logs, CSV and mbox files.",
    ),
    Reason.LIMIT_DEPTH: Description(
        "Its contents are nested too deeply.",
        "Unpack or flatten it, and scrub the result.",
    ),
    Reason.LIMIT_COUNT: Description(
        "It has too many parts.",
        "Split it into files with fewer parts.",
    ),
    Reason.LIMIT_PIXELS: Description(
        "It is a picture of over 150 million pixels, or a video whose frames are too large.",
        "Save it at a lower resolution, and scrub that.",
    ),
    Reason.LIMIT_LENGTH: Description(
        "It has more frames, scanned pages or minutes, or more to cover, than one file is allowed.",
        "Split it into shorter files.",
    ),
    Reason.UNSUPPORTED_FORMAT: Description(
        "It is in a format that cannot be cleaned.",
        "Export it as text, CSV, PDF, an Office document or mail, and scrub the export.",
    ),
    Reason.ENCRYPTED: Description(
        "It is encrypted or protected by a password.",
        "Decrypt it and scrub the plain copy.",
    ),
    Reason.MALFORMED: Description(
        "It is damaged, or breaks the rules of its format.",
        "Export it again from the program that made it.",
    ),
    Reason.TEXT_ENCODING: Description(
        "Its text is in a code page that it does not declare, or in more than one encoding.",
        "Open it in an editor that shows it correctly, and save it as UTF-8.",
    ),
    Reason.MACRO: Description(
        "It is a macro, and macros are always removed.",
        "No flag or profile releases it: if the recipient needs the code, export it as text and scrub that.",
    ),
    Reason.MISSING_PROGRAM: Description(
        "It needs a system program that is not installed.",
        "Run `scrubgate doctor`, install what it names, and scrub it again.",
    ),
    Reason.MISSING_MODEL: Description(
        "It needs a model that is not on this machine, or is not the pinned one.",
        "Run `scrubgate models fetch`, and scrub it again.",
    ),
    Reason.IMAGE_UNCLASSIFIED: Description(
        "It is a photograph or camera footage, and no classifier is installed to say what it shows.",
        "If it may be shared, add `--release image_unclassified` or use `--profile standard`.",
    ),
    Reason.IMAGE_SEXUAL: Description(
        "The picture classifier found sexual content in it.",
        "No flag or profile releases it.",
    ),
    Reason.VOICE: Description(
        "It has speech, and the profile holds voices.",
        "If voices may be shared, use `--profile standard`, or set `voices: keep` in `--policy`.",
    ),
    Reason.SMALL_CLASS: Description(
        "It is a row of a table that is too short to hide anyone among k rows alike.",
        "Drop the table's quasi-identifiers with `fields` in `--policy`, or lower `k_anonymity` there.",
    ),
    Reason.MALWARE: Description(
        "The malware scan found something harmful in it.",
        "Do not open it: give it to your security team, since no flag or profile releases it.",
    ),
    Reason.SCAN_INCOMPLETE: Description(
        "The malware scan could not read it to the end.",
        "Unpack or split it, or raise the size and time limits in clamd.conf.",
    ),
    Reason.PARSER_CRASHED: Description(
        "The program that was reading it stopped unexpectedly.",
        "Scrub it again, and if that repeats, export it again from the program that made it.",
    ),
    Reason.NEVER_SHARE: Description(
        "The sender's policy says that it is never shared.",
        "Take its path off the never-share list in `--policy`.",
    ),
    Reason.EXCLUDED: Description(
        "It carries someone who is on the deal's exclusion list.",
        "No flag or profile releases it: to ship the rest of a file, take that person out of it.",
    ),
    Reason.OWNER_IDENTITY: Description(
        "One of the owner's terms was still there after cleaning.",
        "Look with `scrubgate explain FILE --owner-terms TERMS`, then add that spelling to the terms.",
    ),
    Reason.SOURCE_CHANGED: Description(
        "It changed while the job was running.",
        "Scrub it again when nothing is writing to it.",
    ),
    Reason.UNREADABLE: Description(
        "The job was not permitted to read it, or the read failed.",
        "Give your user permission to read it, and scrub it again.",
    ),
    Reason.NOT_A_FILE: Description(
        "It is a link, pipe, socket or device, or an object whose key no file could have.",
        "Put a real copy of the file in its place, or give the object a plain key.",
    ),
    Reason.NORMALIZE_RESIDUAL: Description(
        "It is the normalized copy of a table, and a gate found something in it. The table itself shipped.",
        "Look at the table in the clean file, then list the value as a deny or allow term in `--policy`.",
    ),
    Reason.NORMALIZE_FAILED: Description(
        "It is the normalized copy of a table, and could not be made or checked. The table itself shipped.",
        "Split the file into fewer tables, rows or columns, or raise `seconds_per_file` in `--claim`.",
    ),
}

_RELEASABLE_SUBJECTS = {
    "health": "someone's health",
    "racial_ethnic": "someone's racial or ethnic origin",
    "political": "someone's political opinions",
    "religion": "someone's religious or philosophical beliefs",
    "trade_union": "someone's trade union membership",
    "genetic": "someone's genetic data",
    "biometric": "someone's biometric data",
    "sex_life": "someone's sex life or sexual orientation",
    "criminal": "someone's criminal record or alleged offences",
    "minor": "a child",
}


def sensitive_code(category: str) -> str:
    return f"{Reason.SENSITIVE_HELD}:{category}"


_BY_CODE = {
    **{reason.value: description for reason, description in _TABLE.items()},
    **{
        sensitive_code(category): Description(
            f"It appears to be about {subject}.",
            f"If it may be shared, add `--release {sensitive_code(category)}` or use `--profile standard`.",
        )
        for category, subject in _RELEASABLE_SUBJECTS.items()
    },
    sensitive_code("sexual_minor"): Description(
        "It appears to have sexual content that involves a child.",
        "No flag or profile releases it: take it to your legal team.",
    ),
}

CODES: tuple[str, ...] = tuple(_BY_CODE)
RELEASABLE: frozenset[str] = frozenset(
    [*map(sensitive_code, _RELEASABLE_SUBJECTS), Reason.IMAGE_UNCLASSIFIED.value]
)


def describe(code: str) -> Description:
    """The wording for one of `CODES`. Any other code can only come from a later release's output."""
    return _BY_CODE.get(code) or Description(
        "It was held for a reason that this release does not know.",
        "Upgrade Scrubgate to see the reason.",
    )
