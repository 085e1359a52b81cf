"""What one check found. It names rows, columns and kinds of fault, and never a value."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from operator import itemgetter
from typing import Any

from scrubgate.corpus.auditing.fields import is_under
from scrubgate.corpus.auditing.reading import Place
from scrubgate.corpus.auditing.records import Records

_MOST_EXAMPLES = 20


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    NOT_RUN = "not_run"


class NotSetUp(Exception):
    """The columns file does not ask for the check."""


class MissingField(Exception):
    """The check is set up, and has nothing to look at."""


def require(records: Records, names: Iterable[str | None]) -> None:
    for name in names:
        if name and name not in records.present:
            raise MissingField(f"No row has {records.missing(name)}.")


def require_under(records: Records, names: Iterable[str], paths: set[str]) -> None:
    """For a name that may stand for a whole object."""
    for name in names:
        if not any(is_under(path, [name]) for path in paths):
            if name in records.present:
                raise MissingField(f"`{name}` is not in the blind configuration.")
            raise MissingField(f"No row has {records.missing(name)}.")


@dataclass
class Finding:
    code: str
    column: str
    message: str
    count: int = 0
    examples: list[dict[str, Any]] = field(default_factory=list)


class Findings:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._findings: dict[tuple[str, str, str], Finding] = {}

    def of(self, code: str, column: str, message: str) -> Finding:
        return self._findings.setdefault((code, column, message), Finding(code, column, message))

    def add(self, code: str, column: str, message: str, place: Place, row_id: str, **more: str | int) -> None:
        finding = self.of(code, column, message)
        finding.count += 1
        if len(finding.examples) < _MOST_EXAMPLES:
            finding.examples.append({"id": row_id, "file": place.file, "row": place.row, **more})
            finding.examples.sort(key=itemgetter("file", "row"))

    def take(self, others: "Findings") -> None:
        self._findings |= others._findings

    def largest_first(self) -> list[Finding]:
        return sorted(self._findings.values(), key=lambda each: (-each.count, each.column, each.message))
