"""What `corpus prepare` and the confined parser that reads its source agree on.

The parser answers with frames. The first byte of each is a `Frame`, and the rest is JSON.
"""

import hashlib
from enum import Enum, StrEnum
from typing import NamedTuple

MAX_ROW_BYTES = 64 << 20
MAX_HEADER_CHARS = 1000
ADDRESS_FIELDS = ("from", "to", "cc", "bcc", "reply_to")


class Frame(bytes, Enum):
    ROW = b"r"
    PROGRESS = b"p"
    REFUSAL = b"x"
    TRANSPORT = b"t"


class SourceKind(StrEnum):
    JSONL = "jsonl"
    PARQUET = "parquet"
    MAIL = "mail"


class Limits(NamedTuple):
    body_chars: int = 4_000_000
    subject_chars: int = 4096
    recipients: int = 4096  # In one header.


class Rejection(StrEnum):
    """Why a row is left out. Stored in the ledger, so none is ever renamed."""

    BLANK_LINE = "blank_line"
    INVALID_ENCODING = "invalid_encoding"
    MALFORMED_JSON = "malformed_json"
    NOT_AN_OBJECT = "not_an_object"
    NO_BODY_COLUMN = "no_body_column"
    AMBIGUOUS_COLUMN = "ambiguous_column"
    WRONG_TYPE = "wrong_type"
    NOT_MAIL = "not_mail"
    NOT_A_FILE = "not_a_file"
    TOO_LARGE = "too_large"
    MIME_LIMIT = "mime_limit"
    INVALID_MIME = "invalid_mime"
    UNSUPPORTED_TRANSFER_ENCODING = "unsupported_transfer_encoding"
    INVALID_TRANSFER_ENCODING = "invalid_transfer_encoding"
    UNSUPPORTED_CHARSET = "unsupported_charset"
    INVALID_CHARSET = "invalid_charset"
    PARSER_CRASHED = "parser_crashed"
    UNCLEANABLE = "uncleanable"
    EMPTY = "empty"


class Transform(StrEnum):
    """What cleaning did to a message, or left out of it. Stored too."""

    ATTACHMENTS_SKIPPED = "attachments_skipped"
    BIDI_CONTROLS_REMOVED = "bidi_controls_removed"
    CONTROLS_REMOVED = "controls_removed"
    EQUAL_ALTERNATIVES_SKIPPED = "equal_alternatives_skipped"
    HTML_PARTS = "html_parts"
    IGNORABLES_REMOVED = "ignorables_removed"
    INLINE_MESSAGES = "inline_messages"
    JOINERS_REMOVED = "joiners_removed"
    LINE_ENDS_NORMALIZED = "line_ends_normalized"
    MULTIPARTS = "multiparts"
    NON_TEXT_PARTS_SKIPPED = "non_text_parts_skipped"
    SURROGATES_REPLACED = "surrogates_replaced"
    TEXTS_COMPOSED = "texts_composed"
    TRANSFER_DECODED_PARTS = "transfer_decoded_parts"


class Truncation(StrEnum):
    BODY = "body"
    HEADER = "header"
    RECIPIENTS = "recipients"
    SUBJECT = "subject"


class Refusal(StrEnum):
    """Why a whole source cannot be read."""

    UNREADABLE = "unreadable"
    CHANGED = "changed"
    DAMAGED_GZIP = "damaged_gzip"
    DAMAGED_PARQUET = "damaged_parquet"
    NO_BODY_COLUMN = "no_body_column"
    DAMAGED_MBOX = "damaged_mbox"


class Rejected(Exception):
    def __init__(self, reason: Rejection) -> None:
        super().__init__(reason)
        self.reason = reason


def row_digest(form: str, *pieces: bytes) -> str:
    """Each piece follows its length, so that no two rows are written alike."""
    digest = hashlib.sha256(f"mail-corpus/1/row/{form}\0".encode())
    for piece in pieces:
        digest.update(len(piece).to_bytes(8))
        digest.update(piece)
    return digest.hexdigest()
