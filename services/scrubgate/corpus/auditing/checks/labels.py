"""What a row says about its labels: how many there are, and how they were made."""

from scrubgate.corpus.auditing.checks.verdict import Findings, MissingField, NotSetUp, require
from scrubgate.corpus.auditing.columns import Label
from scrubgate.corpus.auditing.fields import Fields, count_of
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.records import Records


def check_counts(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    if not columns.counts:
        raise NotSetUp("The columns file has no `counts`.")
    require(records, [*columns.counts, *columns.counts.values()])
    for record in records:
        for name, label in columns.counts.items():
            stated, actual = record.fields.get(name, "").strip(), count_of(record.fields, label, columns)
            if stated.removesuffix(".0") == str(actual) or not (stated or actual):
                continue
            if stated:
                code, message = "wrong_count", f"It is not the number of items in `{label}`."
            else:
                code, message = "no_count", f"It is empty, though `{label}` has items."
            findings.add(code, name, message, record.truth.place, record.id, actual=actual)
    return f"Compared {len(columns.counts) * len(records):,} counts with the labels that they count."


def check_provenance(records: Records, grouping: Grouping, findings: Findings) -> str:
    columns = records.columns
    if not any(label.provenance or label.regime for label in columns.answers.values()):
        raise NotSetUp("No label in the columns file has `provenance` or `regime`.")
    require(records, [*columns.answers, *(label.provenance for label in columns.answers.values())])
    labelled = 0
    for record in records:
        for name, label in columns.answers.items():
            if not count_of(record.fields, name, columns):
                continue
            labelled += 1
            if not (regime := regime_of(record.fields, label)):
                findings.add("no_regime", name, "The label has no regime.", record.truth.place, record.id)
            elif regime not in columns.regimes:
                message = f"The regime is none of {', '.join(columns.regimes)}."
                findings.add("unknown_regime", name, message, record.truth.place, record.id)
    if not labelled:
        raise MissingField("No row has a label.")
    findings.notes += [
        f"The regime of `{name}` is taken on trust from the columns file."
        for name, label in columns.answers.items()
        if label.regime
    ]
    return f"Looked for the regime of {labelled:,} labels."


def regime_of(fields: Fields, label: Label) -> str:
    return label.regime or fields.get(label.provenance or "", "").strip()
