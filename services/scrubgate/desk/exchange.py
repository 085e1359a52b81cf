"""The sample and the marks as JSON Lines, for other tools. No message quotes what a line holds."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pydantic import TypeAdapter, ValidationError

from scrubgate.claim import without_repeats
from scrubgate.desk.review import Answer, Mark, Review
from scrubgate.desk.sample import Queue, Sample
from scrubgate.errors import UsageProblem

MAX_MARKS_BYTES = 16 << 20

_GAP = re.compile(r"[\s,\[\]\ufeff]*")  # An array, and objects spread over lines, are read too.
_KEYS = {"id", "verdict", "severity", "value", "values", "intruder"}
_CHOICES = {
    "verdict": "`verdict` must be clean, miss or over_redacted",
    "severity": "`severity` must be high, medium or low",
}


def exported(sample: Sample) -> bytes:
    asked = set(sample.intruder_ids)
    lines = (
        {
            **entry.model_dump(mode="json", exclude={"content", "format"}),
            "required": entry.queue in (Queue.SAMPLE, Queue.OWNER),
            "ask_intruder": entry.id in asked,
        }
        for entry in sample.entries
    )
    return "".join(f"{json.dumps(line)}\n" for line in lines).encode()


def marks_in(content: bytes, sample: Sample, name: str) -> Review:
    """Raises UsageProblem. A line with no verdict and no answer says nothing."""
    known, asked = {entry.id for entry in sample.entries}, set(sample.intruder_ids)
    review = Review()
    for number, untrusted in _objects(content, name):
        try:
            _note(review, _fields(untrusted), known, asked)
        except ValueError as problem:
            raise UsageProblem(f"Line {number} of {name} cannot be used: {complaint(problem)}.") from None
    if not (review.marks or review.answers):
        raise UsageProblem(f'No line of {name} has a verdict: write {{"id": "...", "verdict": "clean"}}.')
    return review


def complaint(problem: ValueError) -> str:
    if not isinstance(problem, ValidationError):
        return str(problem)
    first = problem.errors()[0]
    if first["type"] == "value_error":
        return first["msg"].removeprefix("Value error, ").replace("a term", "a missed value")
    field = next((str(step) for step in first["loc"] if step in _KEYS), "")
    if not field:
        return "`intruder` must be no, unsure or identified"
    return _CHOICES.get(field, "`value` must be text, or a list of texts")


def _objects(content: bytes, name: str) -> Iterator[tuple[int, object]]:
    if len(content) > MAX_MARKS_BYTES:
        raise UsageProblem(f"The size of {name} is over {MAX_MARKS_BYTES >> 20} MiB.")
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError:
        raise UsageProblem(f"Cannot read {name} as text: save it as UTF-8.") from None
    decoder, start, end, number = json.JSONDecoder(object_pairs_hook=without_repeats), 0, 0, 1
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        number, start = number + text.count("\n", start, gap.end()), gap.end()
        try:
            untrusted, end = decoder.raw_decode(text, start)
        except KeyError:
            raise UsageProblem(f"Line {number} of {name} has a key twice.") from None
        except (ValueError, RecursionError):
            raise UsageProblem(
                f'Line {number} of {name} is not JSON such as {{"id": "...", "verdict": "clean"}}.'
            ) from None
        yield number, untrusted


def _fields(untrusted: object) -> dict[str, Any]:
    """Without the empty cells that a table's export leaves, or the keys of the exported sample."""
    if not isinstance(untrusted, dict):
        raise ValueError("it is not a JSON object")
    pairs = (
        (_word(key), value.strip() if isinstance(value, str) else value) for key, value in untrusted.items()
    )
    filled = [(key, value) for key, value in pairs if key in _KEYS and value not in (None, "", [])]
    try:
        return without_repeats(filled)
    except KeyError:
        raise ValueError("it has a key twice") from None


def _word(untrusted: Any) -> Any:
    if not isinstance(untrusted, str):
        return untrusted
    return re.sub(r"^over[\s-]*(?=redacted)", "over_", untrusted.strip().lower())


def _note(review: Review, fields: dict[str, Any], known: set[str], asked: set[str]) -> None:
    if not fields:
        return
    if "id" not in fields:
        raise ValueError("it has no `id`")
    if (entry := _word(str(fields.pop("id")))) not in known:
        raise ValueError("its `id` is not in this copy's sample, and each run has a sample of its own")
    if "intruder" in fields:
        answer: Answer = TypeAdapter(Answer).validate_python(_word(fields.pop("intruder")))
        if entry in asked and review.answers.setdefault(entry, answer) != answer:
            raise ValueError("an earlier line gives its `id` another answer")
    if fields:
        values = [each for key in ("value", "values") for each in _listed(fields.get(key, []))]
        mark = Mark(
            verdict=_word(fields.get("verdict")), severity=_word(fields.get("severity")), values=values
        )
        if review.marks.setdefault(entry, mark) != mark:
            raise ValueError("an earlier line gives its `id` another mark")


def _listed(untrusted: Any) -> list[Any]:
    values = untrusted if isinstance(untrusted, list) else [untrusted]
    return [str(value) if type(value) is int else value for value in values]
