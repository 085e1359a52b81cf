"""The walk over batches, messages and segments."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import groupby

from scrubgate.parser.formats.health import RTF, without_rtf
from scrubgate.parser.formats.hl7 import documents
from scrubgate.parser.formats.hl7.fields import LONGEST_STRING, Fields, within
from scrubgate.parser.formats.hl7.narrative import rewritten_together
from scrubgate.parser.formats.hl7.syntax import MAX_MESSAGE_CHARS, Segment, opened, segments_of
from scrubgate.parser.formats.hl7.types import Field, field_at, known_type
from scrubgate.parser.formats.positional import Values, digit_count, has_letters, is_like_an_id
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_SIZE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import FileFailure, Hint

_ENVELOPE = ("FHS", "BHS", "BTS", "FTS")
# The fields that describe a segment's own person. Whoever the others name is someone else.
_OWN_FIELDS = {
    "PID": (2, 3, 4, 5, 7, 9, 11, 13, 18, 19, 20),
    "NK1": (2, 4, 5, 16, 33, 37),
    "GT1": (2, 3, 5, 6, 8, 12),
    "IN1": (16, 18, 19, 49),
    "STF": (1, 2, 3, 6, 10, 11, 15, 22),
    "PRD": (2, 3, 5, 7),
    "CTD": (2, 3, 5, 7),
}
_LONGEST_ANSWER = 80
_AGE = re.compile(r"(?i)\b(?:age|30525-0|21612-7|29553-5|35659-2)\b")
_YEARS = re.compile(r"(?i)|a|y|yrs?|years?")
_BIRTH = re.compile(r"(?i)birth ?date|date (?:and time )?of birth|\b(?:dob|21112-8)\b")
# Models take the short answers to these for names.
_TERMINOLOGY = re.compile(
    r"(?i)\b(?:(?:micro)?organisms?|bacteria|virus|fungus|culture|isolate|species|serotype|antibiotic|allergen)\b"
)
_TERM = re.compile(r"(?i)(?:[a-z.-]++ ?){1,3}")
_GENETIC = re.compile(
    r"(?i)\b(?:gene|genomic|transcript|variant|allele|(?:amino acid|dna|reference) sequence)\b"
)
_IDENTIFYING = re.compile(
    r"(?i)\b(?:zip|postal|(?:tele)?phone|ssn|security|mrn|id|(?<!\[)identifier|(?<!copy )number|name"
    r"|address|city|county|provider|physician|facility|hospital|employer|by$)\b"
)


def walk_messages(source: Source, visitor: Visitor) -> Iterator[bytes]:
    file, charset = opened(source)
    return file.encode(_batches(segments_of(file.reader, charset), visitor))


def _batches(segments: Iterable[Segment], visitor: Visitor) -> Iterator[str]:
    counts = {"BTS": 0, "FTS": 0}  # Of the messages in this batch, and of the batches in this file.
    for message in _messages(segments):
        first = message[0]
        is_an_envelope = first.name in _ENVELOPE
        with nullcontext(True) if is_an_envelope or not first.name else visitor.record() as is_kept:
            _Message(message, visitor).clean()
        if first.name in counts:
            counts["FTS"] += first.name == "BTS"
            if first[1].strip().isdecimal():
                first.fields[1] = str(counts[first.name] or int(first.name == "FTS"))
        if is_an_envelope:
            counts = {"BTS": 0, "FTS": counts["FTS"] * (first.name not in ("FHS", "FTS"))}
        if is_kept:
            counts["BTS"] += first.name == "MSH"
            yield "".join(map(Segment.written, message))


def _messages(segments: Iterable[Segment]) -> Iterator[list[Segment]]:
    """A batch's headers and trailers come one by one."""
    message: list[Segment] = []
    size = 0
    for segment in segments:
        if message and (segment.name in ("MSH", *_ENVELOPE) or message[0].name in ("", *_ENVELOPE)):
            yield message
            message, size = [], 0
        message.append(segment)
        if (size := size + sum(map(len, segment.fields)) + len(segment.fields)) > MAX_MESSAGE_CHARS:
            raise FileFailure(FAILURE_LIMIT_SIZE)
    if message:
        yield message


class _Message:
    def __init__(self, segments: list[Segment], visitor: Visitor) -> None:
        self._segments, self._visitor, self._syntax = segments, visitor, segments[0].syntax
        self._fields = Fields(Values(visitor), self._syntax, segments[0][12].strip())

    def clean(self) -> None:
        for (sort, _), group in groupby(self._segments, self._run_of):
            run = list(group)
            # What an observation is called is needed as it was written.
            field = self._observed(run[0]) if run[0].name == "OBX" else field_at("NTE", 3)
            spread = (5 if run[0].name == "OBX" else 3) if sort else 0
            for segment in run:
                self._segment(segment, spread)
            if sort == "ED":
                self._across(run, spread, lambda raws: self._documents(raws, field))  # noqa: B023
            elif sort:
                self._across(run, spread, lambda raws: self._lines(raws, field, sort))  # noqa: B023

    def _run_of(self, segment: Segment) -> tuple[str, str]:
        """Neighbours with the same answer hold one text or one document."""
        if segment.name == "OBX" and (sort := segment[2].strip().upper()) in ("ST", "TX", "FT", "ED"):
            return sort, segment[3].partition(self._syntax.component)[0]
        return "NTE" * (segment.name == "NTE"), ""

    def _segment(self, segment: Segment, skipped: int) -> None:
        if not segment.name:
            segment.fields[0] = Values(self._visitor).text(segment[0], Hint(ROLE_PROSE))
            return
        observed = self._observed(segment) if segment.name == "OBX" else None
        own, mark = _OWN_FIELDS.get(segment.name, ()), self._syntax.repeat
        with self._visitor.person():
            for number, raw in enumerate(segment.fields):
                if raw and number != skipped and number > 2 * segment.is_header:
                    field = observed if observed and number == 5 else field_at(segment.name, number)
                    cleaned = (self._repetition(each, field, number in own) for each in raw.split(mark))
                    segment.fields[number] = mark.join(cleaned)

    def _repetition(self, raw: str, field: Field, is_own: bool) -> str:
        if field.type == "ED":
            return self._documents([raw], field)[0]
        with nullcontext() if is_own else self._visitor.person():
            return self._fields.cleaned(raw, field)

    def _observed(self, segment: Segment) -> Field:
        """OBX-2 gives the value's type, and OBX-3 its label."""
        code, name, *_ = (*segment[3].split(self._syntax.component), "")
        label = self._syntax.decoded(name or code).strip()
        chosen, unit = known_type(segment[2].strip().upper()), segment[6].partition(self._syntax.component)[0]
        is_identifying = _IDENTIFYING.search(label) is not None and not _GENETIC.search(label)
        is_bare = not has_letters(segment[5])
        if _BIRTH.search(segment[3]) and (is_bare or chosen in ("TS", "DT", "DTM")):
            chosen = "BIRTH"
        elif _AGE.search(segment[3]) and _YEARS.fullmatch(unit.strip()) and is_bare and chosen.islower():
            chosen = "age"
        elif chosen in ("number", "text") and is_identifying and is_like_an_id(segment[5].strip()):
            chosen = "serial" if chosen == "number" else "id"
        elif chosen == "number" and is_identifying:
            chosen = "labelled"
        elif (chosen == "text" and _GENETIC.search(label) and re.fullmatch(r"\S*\d\S*", segment[5])) or (
            chosen == "text"
            and _TERMINOLOGY.search(label)
            and not is_identifying
            and _TERM.fullmatch(segment[5])
        ):
            chosen = "code"
        return Field("OBX.5", chosen, label, is_clinical=not is_identifying)

    def _across(self, run: Sequence[Segment], number: int, clean: Callable[[list[str]], list[str]]) -> None:
        values = [segment[number].split(self._syntax.repeat) for segment in run]
        with self._visitor.person():
            cleaned = iter(clean([raw for repetitions in values for raw in repetitions]))
        for segment, repetitions in zip(run, values, strict=True):
            value = self._syntax.repeat.join([next(cleaned) for _ in repetitions])
            if segment[number]:
                segment.fields[number] = value

    def _lines(self, raws: list[str], field: Field, sort: str) -> list[str]:
        if RTF in (whole := "\n".join(map(self._syntax.decoded, raws))):
            words = self._syntax.escape(without_rtf(whole, self._visitor).strip())
            first = next(index for index, raw in enumerate(raws) if raw)
            raws = [words * (index == first) for index in range(len(raws))]
        path, text = f"{field.place}.1", self._syntax.decoded(raws[0]).strip()
        if len(raws) == 1 and (field.type != "text" or not has_letters(text)):
            is_an_id = field.type == "text" and text.isdecimal() and digit_count(text) in (9, 10, 11)
            return [self._fields.leaf(raws[0], "id" if is_an_id else field.type, field, path)]
        is_an_answer = len(raws) == 1 and len(text) <= _LONGEST_ANSWER and sort != "NTE"
        hint = Hint(ROLE_FIELD if is_an_answer else ROLE_PROSE, field.label, path)
        cleaned = rewritten_together(raws, "\n", hint, self._syntax, self._visitor)
        return list(map(within, raws, cleaned, [LONGEST_STRING] * len(raws))) if sort == "ST" else cleaned

    def _documents(self, raws: list[str], field: Field) -> list[str]:
        def head(raw: str, index: int) -> str:
            inner = raw.replace(self._syntax.subcomponent, self._syntax.component)
            clean = self._fields.cleaned(inner, field._replace(type="code" if index else "APPLICATION"))
            return clean.replace(self._syntax.component, self._syntax.subcomponent)

        filled = [raw for raw in raws if any(map(str.isalnum, raw))]
        cleaned = iter(documents.cleaned(filled, self._syntax, self._visitor, head))
        return [next(cleaned) if any(map(str.isalnum, raw)) else raw for raw in raws]
