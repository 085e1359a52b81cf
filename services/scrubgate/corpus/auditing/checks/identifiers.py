"""The rules of `corpus scrub` find nothing in either configuration."""

from collections.abc import Iterator
from functools import lru_cache, partial

from scrubgate.corpus.auditing.checks.verdict import Findings, NotSetUp, require_under
from scrubgate.corpus.auditing.fields import is_under
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.layouts import Row
from scrubgate.corpus.auditing.names import identifiers_in
from scrubgate.corpus.auditing.records import Records
from scrubgate.corpus.scrubbing import Scrubber

_SURROGATES = (r"[\w.+-]+@[\w.-]+\.example\b", r"\b\d{3}-555-01\d\d\b")
_LONGEST_REMEMBERED = 200
_NOT_COVERED = (
    "Rules find credentials and structured identifiers such as email addresses, phones, cards and national "
    "ids. They do not look for names, companies or places in prose, or for dates other than of birth."
)


def check(records: Records, grouping: Grouping, findings: Findings) -> str:
    settings = records.columns.identifiers
    if not settings.check:
        raise NotSetUp("The columns file turns it off.")
    require_under(records, settings.skip, records.present)
    searched = {path for path in records.present if not is_under(path, settings.skip)}
    searched -= {records.columns.content_hash}
    kept = [*settings.keep, *(_SURROGATES if settings.surrogates else ())]
    search = partial(identifiers_in, scrubber=Scrubber(keep=kept))
    remembered = lru_cache(4096)(search)
    for path in searched:
        for kind in search(path, "column"):
            findings.of(kind, "", f"The name of a column holds an identifier ({kind}).").count += 1
    for row_id, row, fields in _rows(records):
        for path, value in fields:
            if path in searched:
                for kind in (remembered if len(value) <= _LONGEST_REMEMBERED else search)(value, path):
                    findings.add(kind, path, f"It holds an identifier ({kind}).", row.place, row_id)
    findings.notes.append(_NOT_COVERED)
    if settings.keep or settings.skip:
        findings.notes.append("What `keep` and `skip` name in the columns file was not searched.")
    return f"Searched {len(searched):,} columns of {len(records):,} rows."


def _rows(records: Records) -> Iterator[tuple[str, Row, list[tuple[str, str]]]]:
    """A value that both configurations have comes once."""
    for record in records:
        yield record.id, record.truth, list(record.truth.fields.items())
        if record.blind:
            yield record.id, record.blind, list(record.blind.fields.items() - record.truth.fields.items())
    for row, _ in records.blind_strays():
        yield "", row, list(row.fields.items())
