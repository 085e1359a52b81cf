"""What must hold within one stored line."""

import re
from collections import Counter
from collections.abc import Iterator

from scrubgate.corpus.preparing.dates import date_of
from scrubgate.corpus.preparing.digests import document_id
from scrubgate.corpus.preparing.features import grouping_of
from scrubgate.corpus.preparing.records import hashes_of, views_of, with_subject
from scrubgate.corpus.preparing.schemas import Date, Mailbox, Record, RejectedRow, StoredLimits
from scrubgate.mail_rows import Rejected, Rejection

_OF_CLEANING = (Rejection.EMPTY, Rejection.UNCLEANABLE)
_UTC = re.compile(r"[0-9]{4}(?:-[0-9]{2}){2}T[0-9]{2}(?::[0-9]{2}){2}Z")


def fault_in_record(record: Record, limits: StoredLimits) -> str:
    """These hold in every release and on every Python."""
    views = record["views"]
    headers = views["structured_headers"]
    lists = (headers["from"], headers["to"], headers["cc"], headers["bcc"], headers["reply_to"])
    holds = {
        "another row's document id": record["document_id"] == document_id(record["source_sha256"]),
        "a view that is not the one hashed": record["view_sha256"] == hashes_of(views),
        "views that do not agree": views["subject_current_body"]
        == with_subject(headers["subject"], views["current_body"])
        and views["current_body"].startswith(views["current_body_core"]),
        "no text": bool(views["full_visible_body"] or headers["subject"]),
        "more recipients than the limit": max(map(len, lists)) <= limits["recipients"],
        "a date at odds with its status": _is_coherent_date(record["date"]),
        "a mailbox at odds with its status": _is_coherent_mailbox(record["mailbox"]),
        "counts out of order": record["truncated"] == sorted(set(record["truncated"]))
        and list(record["cleaning"]) == sorted(record["cleaning"]),
    }
    return next((fault for fault, is_sound in holds.items() if not is_sound), "")


def fault_in_rejection(row: RejectedRow) -> str:
    """Only a row that was read to its end can have been cut."""
    possible = sorted(set(row["truncated"])) if row["reason"] in _OF_CLEANING else []
    return "" if row["truncated"] == possible else "truncations at odds with its reason"


def derived_differences(record: Record) -> Iterator[str]:
    """What this code, on this Python, derives otherwise from the record's headers and full body."""
    views = record["views"]
    try:
        derived = views_of(views["structured_headers"], views["full_visible_body"], Counter())
    except Rejected:
        derived = None
    if derived != views:
        yield "views"
    if date_of(views["structured_headers"]["date"]) != record["date"]:
        yield "dates"
    if grouping_of(views) != record["grouping"]:
        yield "features"


def _is_coherent_date(date: Date) -> bool:
    is_known = date["status"] in ("valid", "out_of_range")
    is_written = bool(_UTC.fullmatch(date["utc"] or "")) if is_known else date["utc"] is None
    return is_written and date["temporal_eligible"] == (date["status"] == "valid")


def _is_coherent_mailbox(mailbox: Mailbox) -> bool:
    has_owner, has_role = mailbox["owner_sha256"] is not None, mailbox["folder_role"] is not None
    status = mailbox["status"]
    return has_owner == (status == "parsed") and has_role == (status in ("parsed", "folder_only"))
