"""A span lies inside its text, and quotes what stands there. Offsets are those of a Python slice."""

import re
from collections.abc import Iterator
from typing import Any

from scrubgate.corpus.auditing.checks.verdict import Findings, MissingField, NotSetUp, require
from scrubgate.corpus.auditing.columns import Spans
from scrubgate.corpus.auditing.fields import as_text, spans_of
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.records import Records

_OFFSET = re.compile("-?[0-9]{1,12}")
_RAGGED = "ragged_edge"
_FEWEST_TO_SHOW_A_SHIFT = 20
_SHIFTED = (
    "Most spans start or end inside a word, or on a space: the text has changed since they were marked. "
    "If they are meant to, give each a `quote`."
)
_MESSAGES = {
    "no_offsets": "The span lacks whole numbers for its start and end.",
    "outside_the_text": "The span is empty, or lies outside the text.",
    "no_quote": "The span lacks its quote.",
    "different_quote": "The quote is not the text at the span's offsets.",
    "end_included": "The quote fits only if the character at `end` is included.",
    "byte_offsets": "The quote fits only if the offsets count UTF-8 bytes.",
    "utf16_offsets": "The quote fits only if the offsets count UTF-16 units, as JavaScript does.",
    _RAGGED: "The span starts or ends inside a word, or on a space.",
}


def check(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    if not columns.spans:
        raise NotSetUp("The columns file has no `spans`.")
    require(records, columns.spans)
    total = sum(_check_column(records, name, keys, findings) for name, keys in columns.spans.items())
    return f"Compared {total:,} spans with their texts."


def _check_column(records: Records, name: str, keys: Spans, findings: Findings) -> int:
    unseen = {keys.start, keys.end or keys.quote or "end", keys.quote or keys.start, keys.kind or keys.start}
    total = ragged = 0
    shifted = Findings()
    for record in records:
        if not record.blind:  # It has no text, which `agreement` reports.
            continue
        text = record.fields.get(records.columns.text, "")
        for number, span in enumerate(spans_of(record.fields.get(name, ""), keys), 1):
            total += 1
            unseen -= span.keys()
            code = next(_faults(span, keys, text), None)
            if code == _RAGGED and not keys.whole_words:
                ragged += 1
                shifted.add("shifted", name, _SHIFTED, record.truth.place, record.id, span=number)
            elif code:
                findings.add(code, name, _MESSAGES[code], record.truth.place, record.id, span=number)
    if unseen:
        raise MissingField(f"No span in `{name}` has `{min(unseen)}`." if total else f"`{name}` has no span.")
    if not keys.quote:
        findings.notes.append(f"The spans in `{name}` have no `quote`, so only their edges were checked.")
        if ragged >= _FEWEST_TO_SHOW_A_SHIFT and ragged > total / 2:
            findings.take(shifted)
        elif ragged:
            findings.notes.append(
                f"{ragged:,} of them would fail with `whole_words: true`, for an edge inside a word or "
                "on a space."
            )
    return total


def _faults(span: dict[str, Any], keys: Spans, text: str) -> Iterator[str]:
    """The first is the one to report."""
    quote = as_text(span.get(keys.quote)) if keys.quote else ""
    start, end = _offset(span.get(keys.start)), _offset(span.get(keys.end or "end"))
    if start is not None and quote and not keys.end and "end" not in span:
        end = start + len(quote)
    if keys.quote and not quote:
        yield "no_quote"
    if start is None or end is None:
        yield "no_offsets"
        return
    if quote and start >= 0 and text[start:end] != quote:
        yield _why_it_differs(quote, text, start, end)
    if not 0 <= start < end <= len(text):
        yield "outside_the_text"
    elif _is_ragged(text, start, end):
        yield _RAGGED


def _offset(value: object) -> int | None:
    text = str(value) if isinstance(value, int) else as_text(value).strip()
    return int(text) if _OFFSET.fullmatch(text) else None


def _why_it_differs(quote: str, text: str, start: int, end: int) -> str:
    if text[start : end + 1] == quote:
        return "end_included"
    for code, encoding, width in (("utf16_offsets", "utf-16-le", 2), ("byte_offsets", "utf-8", 1)):
        if text[:end].encode(encoding)[start * width : end * width] == quote.encode(encoding, "replace"):
            return code
    return "different_quote"


def _is_ragged(text: str, start: int, end: int) -> bool:
    cuts_a_word = any(
        0 < at < len(text) and all(map(_is_in_a_word, text[at - 1 : at + 1])) for at in (start, end)
    )
    return cuts_a_word or text[start].isspace() or text[end - 1].isspace()


def _is_in_a_word(character: str) -> bool:
    """Scripts without capitals have no spaces, as Chinese, or join particles to a name, as Korean."""
    return character.isdigit() or character.islower() or character.isupper()
