"""Each document is once in each configuration, and what both say of it is the same."""

from collections.abc import Iterator

from scrubgate.corpus.auditing.checks.verdict import Findings, MissingField, require
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.records import Record, Records, sha256_of


def check(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    require(records, [columns.content_hash])
    if columns.text not in records.blind_columns:
        raise MissingField(f"No blind row has a value for `{columns.text}`.")
    shared = sorted(records.blind_columns & records.truth_columns) if records.data.blind else []
    for record in records:
        for fault in _faults(record, records, shared):
            findings.add(*fault, record.truth.place, record.id)
    for record_id, place in records.repeats():
        message = "An earlier row has the same name, so the configurations cannot be joined."
        findings.add("repeated_row", columns.file_name, message, place, record_id)
    for row, is_a_repeat in records.blind_strays():
        if is_a_repeat:
            findings.add("repeated_row", "", "The blind configuration has the row twice.", row.place, "")
        else:
            findings.add("no_ground_truth", "", "The blind row has no ground truth.", row.place, "")
    if not records.data.blind:
        return (
            f"Both are built from one table, whose {len(records):,} rows must each have an id of their own."
        )
    hashes = ", and each text with its hash" if columns.content_hash or records.data.exported_with else ""
    return f"Matched {len(records):,} rows, and compared the columns that both have{hashes}."


def _faults(record: Record, records: Records, shared: list[str]) -> Iterator[tuple[str, str, str]]:
    truth, blind, columns = record.truth, record.blind, records.columns
    if not blind:
        yield "no_blind_row", "", "The ground-truth row is not in the blind configuration."
        return
    for name in shared:
        if blind.fields.get(name) != truth.fields.get(name):
            yield "different_value", name, "The two configurations give different values."
    if blind.split and truth.split and blind.split != truth.split and columns.split not in shared:
        yield "different_split", "", "The two configurations put the row in different splits."
    has_hashes = columns.content_hash or records.data.exported_with
    if has_hashes and (truth.content_hash or blind.content_hash) != sha256_of(
        blind.fields.get(columns.text, "")
    ):
        yield "different_hash", columns.text, "The text does not have the SHA-256 that is stated for it."
    if records.data.exported_with and truth.id != record.id:
        yield "different_id", "", "The id is not the one that the source and the file name give."
