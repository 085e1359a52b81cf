"""Files that decode as text, but whose content a reader of text would not see."""

import base64
import re
from typing import IO

from scrubgate.overlaps import OVERLAP_CHARS
from scrubgate.v1.common_pb2 import FAILURE_ENCRYPTED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import CHUNK_BYTES, FileFailure

_ENCRYPTED_BINARY = re.compile(
    # OpenSSL, age, and the session key packets that open an OpenPGP message.
    rb"Salted__|age-encryption\.org/|(?:\x84.|\x85..|\xc1..?)[\x03\x06]|[\x8c\xc3].[\x04-\x06]",
    re.DOTALL,
)
_NEEDS_A_READER = re.compile(
    r"""\s*(?:
        \{\\rtf | %!(?:PS|\s) | %[PF]DF- | !<arch> | \x1b%-12345X
      | (?i:BEGIN:V(?:CARD|CALENDAR|MSG))             # folded lines and values known by position
      | (?:MSH|FHS|BHS)\|\^ | ISA[^\w\s]\d\d[^\w\s] | UNA:\+ | UNB\+UNO     # HL7, X12, EDIFACT
      | P[1-6]\s+(?:\#.*\s+)?\d+\s+\d+\s | /\*\ XPM\ \*/                    # pictures as text
    )""",
    re.VERBOSE,
)
# These are matched against text whose lines all begin with \n, which is quick to search for.
_ENCRYPTED_ARMOUR = re.compile(
    r"\n(?:-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED FILE)-----\s*\n|\$ANSIBLE_VAULT;\d|U2FsdGVkX1)"
)
_ENCODED_FILE = re.compile(
    r"""\n(?:
        begin(?:-base64)?\ [0-7]{3,4}\ .{1,255}\n+[!-z]{8} | =ybegin\ line= | GIT\ binary\ patch\n
      | \(This\ file\ must\ be\ converted\ with\ BinHex | %PDF-\d\.\d\s*\n
      | (?:(?i:(?:0x)?[0-9a-f]{3,15}0:?\ +(?:[0-9a-f]{2}\ {0,2}){16}).{0,24}\n+){4}     # a hex dump
    )""",
    re.VERBOSE,
)
_CONTROL = re.compile("[\x02-\x06\x0e-\x19]")
_MOST_CONTROLS = 0.05
# A crash leaves a long run of NULs in a log. Short runs are binary fields or unmarked UTF-16.
_SHORT_NUL_RUN = re.compile("[^\0]\0{1,7}(?=[^\0])")
_MOST_STRAY_NULS = 2

_BLOB = re.compile(r"(?<![\w+/-])[\w+/-]{40,}(?:(?:\n+|(?:\\r)?\\n)[ \t]*[\w+/-]{40,})*", re.ASCII)
_SHORTEST_BLOB = b"x" * 40
_BLOB_CHARACTERS = bytes(
    ord("x" if chr(code).isalnum() or chr(code) in "_+/-" else " ") for code in range(256)
)
_LINE_BREAK = re.compile(r"\s+|\\[rn]")
_HEX = re.compile(r"(?:0?x)?([0-9a-fA-F]+)")
_DIGEST_CHARS = {40, 56, 64, 96, 128}
_CONTAINER = re.compile(rb"%PDF|PK\x03\x04|\x1f\x8b\x08|\xd0\xcf\x11\xe0|7z\xbc\xaf|\xfd7zXZ|BZh\d|\{\\rtf")
_MEDIA = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8|RIFF|II\*\0|MM\0\*|OggS|ID3[\x02-\x04]")
# Anything smaller is a spacer or a bullet.
_SMALLEST_MEDIA_CHARS = 256


def is_encrypted_binary(head: bytes) -> bool:
    return bool(_ENCRYPTED_BINARY.match(head))


def is_binary(text: str) -> bool:
    if "\0" in text and (len(_SHORT_NUL_RUN.findall(text)) > _MOST_STRAY_NULS or not text.strip("\0")):
        return True
    # ISO 2022 spells Japanese and Korean in ASCII letters.
    if "\x1b$" in text:
        return True
    return len(_CONTROL.findall(text)) > len(text) * _MOST_CONTROLS


def refuse_opaque(reader: IO[str]) -> None:
    """Reads to the end, so a byte that does not decode is found here too."""
    text = "\n"
    while chunk := reader.read(CHUNK_BYTES):
        if text == "\n" and _NEEDS_A_READER.match(chunk):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
        text = text[-2 * OVERLAP_CHARS :] + chunk.replace("\r", "\n").replace("\\/", "/")
        if _ENCRYPTED_ARMOUR.search(text):
            raise FileFailure(FAILURE_ENCRYPTED)
        if is_binary(text) or _ENCODED_FILE.search(text) or any(map(_hides_a_file, _blobs(text))):
            raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)


def _blobs(text: str) -> list[str]:
    may_have_one = _SHORTEST_BLOB in text.encode("ascii", "replace").translate(_BLOB_CHARACTERS)
    return _BLOB.findall(text) if may_have_one else []


def _hides_a_file(blob: str) -> bool:
    lines = _LINE_BREAK.split(blob)
    digits = "".join(lines)
    if as_hex := _HEX.fullmatch(digits):
        start = bytes.fromhex(as_hex[1][:16])
        # Neither a list of checksums nor a row of decimal digits is an encoded file.
        looks_encoded = len(lines[0]) not in _DIGEST_CHARS and not digits.isdigit() and len(set(digits)) > 10
    else:
        start = base64.urlsafe_b64decode(digits[:12])
        looks_encoded = len(set(digits)) > 40 and len(set(map(len, lines[1:-1]))) <= 1
    if _CONTAINER.match(start) or (_MEDIA.match(start) and len(digits) >= _SMALLEST_MEDIA_CHARS):
        return True
    # The detector decodes a shorter one, because some window holds the whole of it.
    return looks_encoded and len(blob) > OVERLAP_CHARS
