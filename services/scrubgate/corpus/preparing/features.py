"""What two messages may have in common, as hashes by which a later step can group them."""

import hashlib
import re
import zlib

import numpy as np

from scrubgate.corpus.preparing.digests import digest_of
from scrubgate.corpus.preparing.schemas import Grouping, Headers, NearDuplicate, Person, Views

_REPLY_PREFIXES = re.compile(r"(?:(?:re|fwd?|aw|wg|sv|tr|rv)(?: ?\[\d++\])? ?: ?|(?!))*+")
_WORD = re.compile(r"[^\W_]++")
_GAPS = bytes(code if chr(code).isalnum() else 32 for code in range(256))
_SHINGLE_WORDS = 3
# Two texts share a band with a chance of 98% if 80% of their shingles agree, and of 6% at 30%.
_BANDS, _ROWS = 8, 4
_SHINGLES_AT_ONCE = 4096
_MIXERS = np.frombuffer(hashlib.shake_256(b"mail-corpus/1/minhash").digest(8 * _BANDS * _ROWS), "<u8") | 1
_STEP = np.uint64(0x9E3779B97F4A7C15)

POLICY = (_REPLY_PREFIXES.pattern, _WORD.pattern, f"minhash {_BANDS}x{_ROWS} of {_SHINGLE_WORDS} words")


def people_in(headers: Headers) -> list[Person]:
    return [*headers["from"], *headers["to"], *headers["cc"], *headers["bcc"]]


def grouping_of(views: Views) -> Grouping:
    headers = views["structured_headers"]
    referenced = {each.casefold() for each in (*headers["in_reply_to"], *headers["references"])}
    participants = {(each["address"] or each["name"]).casefold() for each in people_in(headers)}
    subject = headers["subject"].casefold()
    return Grouping(
        exact_content_sha256=digest_of("content", f"{headers['subject']}\n{views['full_visible_body']}"),
        message_id_sha256=_feature("message-id", headers["message_id"].casefold()),
        referenced_ids_sha256=sorted(digest_of("message-id", each) for each in referenced),
        thread_subject_sha256=_feature("thread-subject", _REPLY_PREFIXES.sub("", subject, count=1)),
        participants_sha256=_feature("participants", "\n".join(sorted(participants))),
        near_duplicate=_near_duplicate(views),
    )


def _feature(domain: str, text: str) -> str | None:
    """Two messages that lack something do not have it in common."""
    return digest_of(domain, text) if text else None


def _near_duplicate(views: Views) -> NearDuplicate | None:
    core = _words(views["current_body_core"])
    if not (words := core or _words(views["current_body"])):
        return None
    return NearDuplicate(
        view="current_body_core" if core else "current_body",
        words_sha256=digest_of("words", b" ".join(words).decode()),
        bands=_bands(words),
    )


def _words(text: str) -> list[bytes]:
    if text.isascii():  # The same words, in a fifth of the time.
        return text.encode().lower().translate(_GAPS).split()
    return " ".join(_WORD.findall(text.casefold())).encode().split()


def _bands(words: list[bytes]) -> list[str]:
    codes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    width = min(_SHINGLE_WORDS, len(codes))
    shingles = np.zeros(len(codes) - width + 1, np.uint64)
    for offset in range(width):
        shingles = (shingles + codes[offset : offset + len(shingles)]) * _STEP
    shingles ^= shingles >> 32
    minima = np.minimum.reduce(
        [
            np.multiply.outer(_MIXERS, shingles[start : start + _SHINGLES_AT_ONCE]).min(axis=1)
            for start in range(0, len(shingles), _SHINGLES_AT_ONCE)
        ]
    )
    signature, size = minima.astype("<u8").tobytes(), 8 * _ROWS
    return [
        hashlib.sha256(signature[at : at + size]).hexdigest()[:16] for at in range(0, len(signature), size)
    ]
