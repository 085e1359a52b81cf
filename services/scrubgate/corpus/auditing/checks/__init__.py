"""The seven checks. Each adds what it finds to `Findings`, and returns a sentence on what it looked at."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NamedTuple

from scrubgate.corpus.auditing.checks import agreement, identifiers, labels, leaks, spans, split
from scrubgate.corpus.auditing.checks.verdict import Findings, MissingField, NotSetUp, Status
from scrubgate.corpus.auditing.grouping import Grouping
from scrubgate.corpus.auditing.names import shown_names
from scrubgate.corpus.auditing.records import Records


class Check(NamedTuple):
    name: str
    title: str
    look: Callable[[Records, Grouping, Findings], str]

    def run(self, records: Records, grouping: Grouping) -> dict[str, Any]:
        findings = Findings()
        try:
            detail = self.look(records, grouping, findings)
            status = Status.FAILED if findings.largest_first() else Status.PASSED
        except NotSetUp as reason:
            status, detail = Status.NOT_RUN, str(reason)
        except MissingField as reason:
            status, detail, findings = Status.ERROR, str(reason), Findings()
        return self._result(status, detail, findings)

    def left_out(self) -> dict[str, Any]:
        return self._result(Status.NOT_RUN, "This run left it out.", Findings())

    def _result(self, status: Status, detail: str, findings: Findings) -> dict[str, Any]:
        # A key can be a value in disguise, as in an object of scores by email address.
        shown = shown_names(each.column for each in findings.largest_first() if each.column)
        return {
            "name": self.name,
            "title": self.title,
            "status": status,
            "detail": detail,
            "findings": [
                asdict(each) | {"column": shown.get(each.column, "")} for each in findings.largest_first()
            ],
            "notes": findings.notes,
        }


AGREEMENT = Check("agreement", "The two configurations agree", agreement.check)
IDENTIFIERS = Check("identifiers", "No identifier is left", identifiers.check)
CHECKS = (
    AGREEMENT,
    Check("leaks", "No blind field is derived from a label", leaks.check),
    Check("spans", "Spans match their offsets", spans.check),
    Check("counts", "Counts match their labels", labels.check_counts),
    Check("split", "No duplicate crosses the split", split.check),
    Check("provenance", "Each label has a provenance regime", labels.check_provenance),
    IDENTIFIERS,
)
