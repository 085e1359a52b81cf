"""The closed schemas, and the one spelling of a signed payload as text."""

import json
from typing import Any

from deid_engine import data

Report = dict[str, Any]

MAX_REPORT_CHARS = 1 << 18

REPORT, RELEASE, DELIVERY, CERTIFICATE = "deid_report", "deid_release", "deid_delivery", "deid_deletion"
# All that the signer signs.
_FILES = {
    REPORT: "report_schema",
    RELEASE: "release_schema",
    DELIVERY: "delivery_schema",
    CERTIFICATE: "certificate_schema",
}


class InvalidReport(ValueError):
    """The message names a place in the schema, and nothing of the report."""


class NewerReport(InvalidReport):
    """The report has a schema version that this release does not know."""


def definition(title: str = REPORT) -> dict[str, Any]:
    schema: dict[str, Any] = data.load(_FILES[title])
    return schema


def serialize(report: Report) -> str:
    return json.dumps(report, sort_keys=True, separators=(",", ":"), allow_nan=False)


def parse(untrusted_text: str, title: str = REPORT) -> Report:
    """The payload, if the text is exactly what `serialize` writes for one that fits the schema."""
    report = _canonical(untrusted_text)
    _validate(report, title)
    return report


def parse_any(untrusted_text: str) -> Report:
    """As `parse`, under the schema that the payload names."""
    report = _canonical(untrusted_text)
    named = report.get("schema") if isinstance(report, dict) else None
    _validate(report, next((title for title in _FILES if title == named), REPORT))
    return report


def _canonical(untrusted_text: str) -> Report:
    if len(untrusted_text) > MAX_REPORT_CHARS:
        raise InvalidReport("the report is too long")
    try:
        report: Report = json.loads(untrusted_text)
        # A repeated key would carry text that the schema never sees.
        is_canonical = serialize(report) == untrusted_text
    except (ValueError, RecursionError):
        is_canonical = False
    if not is_canonical:
        raise InvalidReport("the report is not compact JSON with sorted keys")
    return report


def _validate(report: Report, title: str) -> None:
    from jsonschema import Draft202012Validator  # Slow to load, and most commands read no report.

    schema = definition(title)
    # Only the first error: going on through a long, wrong array takes quadratic time.
    error = next(Draft202012Validator(schema).iter_errors(report), None)
    if error is None:
        return
    versions = schema["properties"]["schemaVersion"]["enum"]
    if isinstance(report, dict) and report.get("schemaVersion", schema["version"]) not in versions:
        raise NewerReport("the report's schema version is unknown")
    raise InvalidReport(f"the report breaks its schema at {'/'.join(map(str, error.absolute_schema_path))}")
