"""What the layout of a form, a table or an identity card says about a value."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from deid_engine import columns
from deid_engine.kinds import Kind
from scrubgate.form_labels import LABEL, named
from scrubgate.media import shapes
from scrubgate.media.layout import Run

_LONGEST_LABEL, _LONGEST_VALUE, _LINES_OF_AN_ADDRESS, _MOST_RUNS_ON_A_CARD = 70, 120, 3, 70
_TIGHT = 0.7  # In heights: the next line of the same box.
_BOX_NUMBER = re.compile(r"\(?(?:\d{1,2}[a-z]?|[a-z])[.)]? +(?=\w\w)")
_LIST = re.compile(r"\s*(?:,(?: and)?|\band\b|/)\s*")
_AMOUNT = re.compile(r"[$€£]? ?[\d,]+\.\d\d")
# Any word would pass for one of these, so only the likeliest neighbour is taken for the value.
_WORDY = (None, Kind.NAME, Kind.ORG, Kind.LOCATION, Kind.ADDRESS, Kind.USERNAME, Kind.SECRET)

_CARD_TITLE = re.compile(
    r"(?i)driv(?:er|ing)\W*s? ?licen[cs]e|passe?port|identi(?:ty|fication) ?card|\bID ?card|pasaporte"
    r"|residen\w+ ?(?:permit|card)|permis de conduire|carte (?:nationale )?d.identit"
    r"|f[üu]hrerschein|personalausweis|reisepass"
    r"|permiso de conduc|documento nacional|patente di guida|carta d.identit|rijbewijs|paspoort"
)
# Licences number the holder's names 1 and 2, in America as in Europe.
_ON_A_CARD = {
    re.compile(r"^(?:[12]\.? ?|[LF]N )([^\W\d_][^\d]+)$"): Kind.NAME,
    re.compile(r"^8\.? ?(\d* ?[^\W\d].{5,})$"): Kind.ADDRESS,
    re.compile(r"((?:(?<![A-Z\d])(?=(?:[A-Z-]*\d){3})[A-Z\d-]{7,}(?![A-Z\d/.])))"): Kind.GOV_ID,
}
# One misread character defeats a checksum, and a lost space a pattern.
_MISREAD = {
    re.compile(r"(?<![\d-])(?<!\d )([2-6]\d{3}([ -])\d{4}\2\d{4}\2\d{4})(?!\2?\d)"): Kind.CARD,
    re.compile(r"\b([A-Z]{2}[\dOIl]{2}(?= .{0,15}\d{4})(?: [A-Z\d]{4}){3,7}(?: [A-Z\d]{1,3})?)\b"): Kind.IBAN,
    re.compile(
        r"([\w.+-]+(?: @ ?|@ )[\w-]+\.[a-z][\w.]+|[\w.+-]+@[\w-]+(?:[.,] | \.|[, ]|)(?:com|org|net)\b)"
    ): Kind.EMAIL,
    re.compile(r"(?<=[^\W\d])(\d\d?([/.-])\d\d?\2(?:19|20)\d\d)(?!\d)"): Kind.DATE,
}


class Field(NamedTuple):
    run: Run
    start: int
    end: int
    label: str = ""
    kind: str = ""


def fields_in(runs: Sequence[Run]) -> list[Field]:
    is_a_card = len(runs) <= _MOST_RUNS_ON_A_CARD and any(map(_is_card_title, runs))
    shapes_ = _MISREAD | _ON_A_CARD if is_a_card else _MISREAD
    found = [
        Field(run, *match.span(1), kind=kind)
        for run in runs
        for pattern, kind in shapes_.items()
        for match in pattern.finditer(run.text)
    ]
    return list(dict.fromkeys([*(field for run in runs for field in _answers(run)), *found]))


def _is_card_title(run: Run) -> bool:
    """Not a sentence about one, nor a form's box for its number."""
    title = _CARD_TITLE.search(run.text)
    return bool(title and title[0].isupper() and not re.search(r"(?i):|\b(?:number|no)\b", run.text))


def _labels(text: str) -> list[str]:
    """Several, where one box asks for `name, address and ZIP code`. None, if it asks for nothing personal."""
    if len(text) > _LONGEST_LABEL or sum(map(str.isdigit, text)) > 2 or "@" in text:
        return []
    text = text[number.end() :] if (number := _BOX_NUMBER.match(text)) else text
    parts = [named(part) for part in _LIST.split(re.sub(r"['’]s\b", "", text))]
    if not (columns.kind_of_label(parts[0]) or (LABEL.fullmatch(text) and columns.suggests_person(parts[0]))):
        return [text] if columns.kind_of_label(text) else []
    return parts


def _is_label(run: Run) -> bool:
    return bool(LABEL.fullmatch(run.text) or _labels(run.text))


def _is_value(run: Run) -> bool:
    return len(run.text) <= _LONGEST_VALUE and not re.search(r": |\?$", run.text) and not _is_label(run)


def _whole(run: Run, label: str) -> Field:
    return Field(run, 0, len(run.text), label)


def _answers(run: Run) -> Iterator[Field]:
    label, _, value = run.text.partition(":")
    if value.strip():
        if ":" not in value and (labels := _labels(label + ":")):
            yield Field(run, len(run.text) - len(value.lstrip()), len(run.text), labels[0])
        return
    if not (labels := _labels(run.text)):
        return
    if _is_header(run):
        yield from _column(run, labels[0])
        return
    beside, under = (
        each if each and _is_value(each) and not _AMOUNT.fullmatch(each.text) else None
        for each in (run.after, run.under)
    )
    if columns.kind_of_label(labels[0]) in _WORDY and beside and under:
        beside, under = (None, under) if _is_stacked(run, beside, under) else (beside, None)
    for first in filter(None, (beside, under)):
        yield from _box(first, labels)


def _is_stacked(label: Run, beside: Run, under: Run) -> bool:
    """Whether labels stand over their values here, so that the words beside this one are another label."""
    if label.text.endswith(":"):
        return False
    heights = [shapes.size(each.corners)[1] for each in (label, beside, under)]
    return heights[2] > 1.15 * max(heights[:2]) or (
        label.drop < _TIGHT / 2 and under.drop > _TIGHT + label.drop
    )


def _box(first: Run, labels: list[str]) -> Iterator[Field]:
    run = first
    for number in range(_LINES_OF_AN_ADDRESS + 1):
        label = labels[min(number, len(labels) - 1)]
        yield _whole(run, label)
        goes_on = number + 1 < len(labels) or columns.kind_of_label(label) is Kind.ADDRESS
        if not (goes_on and run.under and run.drop < _TIGHT and _is_value(run.under)):
            return
        if run.under.before and _is_label(run.under.before):
            return
        run = run.under


def _row(run: Run) -> list[Run]:
    row = [run]
    while row[0].before and row[0].before not in row:
        row.insert(0, row[0].before)
    while row[-1].after and row[-1].after not in row:
        row.append(row[-1].after)
    return row


def _is_header(run: Run) -> bool:
    row = _row(run)
    if len(row) < 2 or run.text.endswith(":") or not run.under:
        return False
    labels = [_is_label(each) for each in row]
    if any(sum(map(str.isdigit, each.text)) > 4 or "@" in each.text for each in row):
        return False
    is_paired = len(row) % 2 == 0 and all(labels[::2]) and not any(labels[1::2])
    return not is_paired and not _is_label(run.under) and 3 * sum(labels) >= len(row)


def _column(header: Run, label: str) -> Iterator[Field]:
    """It ends where the rows do, or at the next label."""
    run, seen = header.under, {header}
    while run and run not in seen and _is_value(run) and (run is header.under or len(_row(run)) > 1):
        seen.add(run)
        yield _whole(run, label)
        run = run.under
