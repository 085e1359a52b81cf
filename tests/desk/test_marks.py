import json

import pytest

from scrubgate.desk.exchange import MAX_MARKS_BYTES, exported, marks_in
from scrubgate.desk.review import Mark
from scrubgate.desk.sample import Entry, Queue, Sample
from scrubgate.errors import UsageProblem

ENTRIES = [Entry(id=name, queue=Queue.SAMPLE, text="Zoë") for name in ("wa", "wb")]
SAMPLE = Sample(report_sha256="", merkle_root="", population=2, entries=ENTRIES)
LINES = [{"id": "wa", "verdict": "over_redacted"}, {"id": "wb", "verdict": "miss", "value": "Zoë"}]
TEXT = "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in LINES)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        (TEXT * 2).encode(),
        json.dumps(LINES, indent=2).encode(),
        b'{"ID": " WA", "Verdict": "Over-redacted ", "severity": "", "value": null, "note": "x"}\n{}\n'
        b'{"id": "wb", "verdict": "MISS", "severity": "High", "values": ["Zo\\u00eb"]}',
        "\n".join(
            json.dumps(json.loads(line) | mark)
            for line, mark in zip(exported(SAMPLE).splitlines(), LINES, strict=True)
        ).encode(),
    ],
)
def test_marks_as_they_are_saved(content):
    assert marks_in(content, SAMPLE, "marks").marks == {
        "wa": Mark(verdict="over_redacted"),
        "wb": Mark(verdict="miss", severity="high", values=["Zoë"]),
    }


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("wb,Ilse", "is not JSON"),
        ('"Ilse"', "not a JSON object"),
        ('{"verdict": "clean"}', "no `id`"),
        ('{"id": "Ilse", "verdict": "clean"}', "not in this copy's sample"),
        ('{"id": "wb", "verdict": "Ilse"}', "`verdict` must be"),
        ('{"id": "wb", "severity": "high"}', "`verdict` must be"),
        ('{"id": "wb", "verdict": "miss", "verdict": "clean"}', "a key twice"),
        ('{"id": "wb", "verdict": "miss", "Verdict": "clean"}', "a key twice"),
        ('{"id": "wb", "verdict": "miss", "severity": "Ilse"}', "`severity` must be"),
        ('{"id": "wb", "verdict": "miss", "value": {"Ilse": 1}}', "`value` must be"),
        ('{"id": "wb", "verdict": "miss", "value": "I"}', "2 to 128"),
        ('{"id": "wb", "verdict": "miss", "value": "Ilse [NAME_0123456789abcdef]"}', "stand-in"),
        ('{"id": "wb", "verdict": "clean", "value": "Ilse"}', "only a miss"),
        ('{"id": "wb", "intruder": "Ilse"}', "`intruder` must be"),
        ('{"id": "wa", "verdict": "miss"}', "another mark"),
    ],
)
def test_a_line_that_cannot_be_used_is_named_and_not_quoted(line, cause):
    with pytest.raises(UsageProblem, match=f"Line 3 of marks.*{cause}") as raised:
        marks_in(f'{{"id": "wa", "verdict": "clean"}}\n\n{line}\n'.encode(), SAMPLE, "marks")
    assert "Ilse" not in raised.value.message


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (exported(SAMPLE), "No line"),
        (TEXT.encode("cp1252"), "UTF-8"),
        (b" " * (MAX_MARKS_BYTES + 1), "16 MiB"),
    ],
    ids=["unmarked", "cp1252", "large"],
)
def test_a_file_that_cannot_be_used(content, cause):
    with pytest.raises(UsageProblem, match=cause):
        marks_in(content, SAMPLE, "marks")
