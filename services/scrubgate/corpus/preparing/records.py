"""From what the parser read in a row to the line that is stored for it."""

import json
from collections import Counter

from scrubgate.corpus.preparing.cleaning import cleaned_body, cleaned_header
from scrubgate.corpus.preparing.dates import date_of
from scrubgate.corpus.preparing.digests import digest_of, document_id, line_digest
from scrubgate.corpus.preparing.features import grouping_of
from scrubgate.corpus.preparing.mailboxes import mailbox_of
from scrubgate.corpus.preparing.reading import Reply
from scrubgate.corpus.preparing.schemas import Headers, Person, Record, RejectedRow, ViewHashes, Views
from scrubgate.corpus.preparing.segments import core_of, current_of
from scrubgate.mail_rows import Rejected, Rejection, Transform, Truncation


def line_for(reply: Reply, occurrences: int) -> Record | RejectedRow:
    line = _unsealed_line(reply, occurrences)
    line["line_sha256"] = line_digest(line)
    return line


def _unsealed_line(reply: Reply, occurrences: int) -> Record | RejectedRow:
    if "reason" in reply:
        return _rejected(reply["sha256"], occurrences, reply["reason"], [])
    message = reply["message"]
    counts, truncated = Counter(message["cleaning"]), sorted(set(message["truncated"]))
    try:
        views = views_of(message["headers"], message["body"], counts)
    except Rejected as rejected:
        return _rejected(reply["sha256"], occurrences, rejected.reason, truncated)
    if not (views["full_visible_body"] or views["subject_current_body"]):
        return _rejected(reply["sha256"], occurrences, Rejection.EMPTY, truncated)
    return Record(
        format="scrubgate.corpus.record.v1",
        document_id=document_id(reply["sha256"]),
        source_sha256=reply["sha256"],
        occurrences=occurrences,
        date=date_of(views["structured_headers"]["date"]),
        mailbox=mailbox_of(message["file_name"]),
        views=views,
        view_sha256=hashes_of(views),
        grouping=grouping_of(views),
        cleaning={transform: count for transform, count in sorted(counts.items()) if count},
        truncated=truncated,
        line_sha256="",
    )


def views_of(raw_headers: Headers, raw_body: str, counts: Counter[Transform]) -> Views:
    """Given its own headers and full body, it gives the same views again."""
    headers, body = _cleaned_headers(raw_headers, counts), cleaned_body(raw_body, counts)
    current = current_of(body)
    return Views(
        structured_headers=headers,
        full_visible_body=body,
        current_body=current,
        subject_current_body=with_subject(headers["subject"], current),
        current_body_core=core_of(current),
    )


def with_subject(subject: str, body: str) -> str:
    return "\n\n".join(filter(None, (subject, body)))


def hashes_of(views: Views) -> ViewHashes:
    return ViewHashes(
        structured_headers=digest_of("view/headers", json.dumps(views["structured_headers"])),
        full_visible_body=digest_of("view/full", views["full_visible_body"]),
        current_body=digest_of("view/current", views["current_body"]),
        subject_current_body=digest_of("view/subject-current", views["subject_current_body"]),
        current_body_core=digest_of("view/core", views["current_body_core"]),
    )


def _rejected(digest: str, occurrences: int, reason: Rejection, truncated: list[Truncation]) -> RejectedRow:
    return RejectedRow(
        format="scrubgate.corpus.rejection.v1",
        source_sha256=digest,
        occurrences=occurrences,
        reason=reason,
        truncated=truncated,
        line_sha256="",
    )


def _cleaned_headers(raw: Headers, counts: Counter[Transform]) -> Headers:
    def clean(text: str) -> str:
        return text and cleaned_header(text, counts)

    def texts(values: list[str]) -> list[str]:
        return list(filter(None, map(clean, values)))

    def people(entries: list[Person]) -> list[Person]:
        cleaned = (Person(name=clean(each["name"]), address=clean(each["address"])) for each in entries)
        return [each for each in cleaned if each["name"] or each["address"]]

    return {
        "message_id": clean(raw["message_id"]),
        "in_reply_to": texts(raw["in_reply_to"]),
        "references": texts(raw["references"]),
        "date": clean(raw["date"]),
        "subject": clean(raw["subject"]),
        "from": people(raw["from"]),
        "to": people(raw["to"]),
        "cc": people(raw["cc"]),
        "bcc": people(raw["bcc"]),
        "reply_to": people(raw["reply_to"]),
        "display_names": texts(raw["display_names"]),
    }
