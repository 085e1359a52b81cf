"""Version 1 of what a prepared corpus stores. Every schema is closed, and none may change."""

from typing import Annotated, Literal, final

from pydantic import ConfigDict, Field, StringConstraints, with_config
from typing_extensions import TypedDict

from scrubgate.mail_rows import Rejection, Transform, Truncation

PREPARED, REJECTIONS, PROFILE = "prepared.jsonl", "rejections.jsonl", "profile.json"
MANIFEST, RECEIPT, COMMITTED = "manifest.json", "transport-receipt.json", "COMMITTED"
INVENTORY = (PREPARED, REJECTIONS, PROFILE, MANIFEST, RECEIPT, COMMITTED)
LABEL = r"[A-Za-z0-9][A-Za-z0-9._+-]{0,95}(?:/[A-Za-z0-9][A-Za-z0-9._+-]{0,95})?"

closed = with_config(ConfigDict(extra="forbid", strict=True))
Sha256 = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
Band = Annotated[str, StringConstraints(pattern="^[0-9a-f]{16}$")]
Label = Annotated[str, StringConstraints(pattern=f"^{LABEL}$")]
Count = Annotated[int, Field(ge=0, lt=2**63)]
Positive = Annotated[int, Field(ge=1, lt=2**63)]
DateStatus = Literal["valid", "out_of_range", "ambiguous_timezone", "missing", "invalid"]
MailboxStatus = Literal["parsed", "folder_only", "missing", "invalid"]
FolderRole = Literal["inbox", "sent", "draft", "deleted", "archive", "other"]


@closed
class Person(TypedDict):
    name: str
    address: str


Headers = TypedDict(
    "Headers",
    {
        "message_id": str,
        "in_reply_to": list[str],
        "references": list[str],
        "date": str,
        "subject": str,
        "from": list[Person],
        "to": list[Person],
        "cc": list[Person],
        "bcc": list[Person],
        "reply_to": list[Person],
        "display_names": list[str],
    },
)
closed(Headers)


@closed
class Views(TypedDict):
    structured_headers: Headers
    full_visible_body: str
    current_body: str
    subject_current_body: str
    current_body_core: str


@closed
class ViewHashes(TypedDict):
    structured_headers: Sha256
    full_visible_body: Sha256
    current_body: Sha256
    subject_current_body: Sha256
    current_body_core: Sha256


@closed
class Date(TypedDict):
    status: DateStatus
    utc: str | None
    temporal_eligible: bool


@closed
class Mailbox(TypedDict):
    status: MailboxStatus
    owner_sha256: Sha256 | None
    folder_role: FolderRole | None


@closed
class NearDuplicate(TypedDict):
    view: Literal["current_body_core", "current_body"]
    words_sha256: Sha256
    bands: list[Band]


@closed
class Grouping(TypedDict):
    exact_content_sha256: Sha256
    message_id_sha256: Sha256 | None
    referenced_ids_sha256: list[Sha256]
    thread_subject_sha256: Sha256 | None
    participants_sha256: Sha256 | None
    near_duplicate: NearDuplicate | None


@final
@closed
class Record(TypedDict):
    format: Literal["scrubgate.corpus.record.v1"]
    document_id: Sha256
    source_sha256: Sha256
    occurrences: Positive
    date: Date
    mailbox: Mailbox
    views: Views
    view_sha256: ViewHashes
    grouping: Grouping
    cleaning: dict[Transform, Positive]
    truncated: list[Truncation]
    line_sha256: Sha256


@final
@closed
class RejectedRow(TypedDict):
    format: Literal["scrubgate.corpus.rejection.v1"]
    source_sha256: Sha256
    occurrences: Positive
    reason: Rejection
    truncated: list[Truncation]
    line_sha256: Sha256


@closed
class Provenance(TypedDict):
    dataset: Label | None
    revision: Label | None
    split: Label | None
    expected_rows: Positive | None
    max_rows: Positive | None


@closed
class StoredLimits(TypedDict):
    body_chars: Positive
    subject_chars: Positive
    recipients: Positive


@closed
class Environment(TypedDict):
    release: Label
    code_sha256: Sha256
    python_implementation: Label
    python_version: Label
    unicode_version: Label


@closed
class Policies(TypedDict):
    cleaning_sha256: Sha256
    date_sha256: Sha256
    grouping_sha256: Sha256


@closed
class Setting(TypedDict):
    """All that a run was told, and what it ran on."""

    provenance: Provenance
    limits: StoredLimits
    policies: Policies
    environment: Environment


@closed
class Counts(TypedDict):
    source_rows: Positive
    prepared_rows: Positive
    rejected_rows: Count
    records: Positive
    rejections: Count


@closed
class Artifact(TypedDict):
    sha256: Sha256
    bytes: Count


@closed
class Manifest(TypedDict):
    format: Literal["scrubgate.corpus.manifest.v1"]
    setting: Setting
    source_commitment: Sha256
    counts: Counts
    artifacts: dict[str, Artifact]


@closed
class Transport(TypedDict):
    files: Count
    bytes: Count
    sha256: Sha256 | None
    confined: bool


@closed
class Receipt(TypedDict):
    format: Literal["scrubgate.corpus.receipt.v1"]
    source_kind: Literal["jsonl", "parquet", "mail", "hub"]
    transport: Transport
    rows_read: Positive
    elapsed_seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)]


@closed
class Marker(TypedDict):
    format: Literal["scrubgate.corpus.commit.v1"]
    manifest_sha256: Sha256
    receipt_sha256: Sha256
