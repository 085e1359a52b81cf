"""What the columns of a data set of mail are called."""

import functools
import re
from collections.abc import Iterable

from scrubgate.mail_rows import Rejected, Rejection

# Without case or punctuation, the likeliest first.
_SYNONYMS = {
    "body": "body bodytext textbody bodyplain messagebody emailbody text content bodyhtml htmlbody html"
    " message rawmessage rawemail raw",
    "subject": "subject subjectline emailsubject title",
    "message_id": "messageid msgid internetmessageid",
    "in_reply_to": "inreplyto",
    "references": "references",
    "date": "date datesent sentdate sentat sent datetime timestamp",
    "from": "from sender fromaddress fromemail senderemail",
    "to": "to recipients recipient toaddresses toaddress toemail torecipients",
    "cc": "cc ccaddresses ccrecipients",
    "bcc": "bcc bccaddresses bccrecipients",
    "reply_to": "replyto",
    "file_name": "filename file filepath path",
}


def has_body(names: Iterable[str]) -> bool:
    return not set(_SYNONYMS["body"].split()).isdisjoint(map(_bare, names))


@functools.lru_cache(256)
def fields_by_column(names: tuple[str, ...]) -> dict[str, str]:
    """Each field has at most one column."""
    bare = list(map(_bare, names))
    fields = {}
    for field, synonyms in _SYNONYMS.items():
        if synonym := next((each for each in synonyms.split() if each in bare), None):
            if bare.count(synonym) > 1:
                raise Rejected(Rejection.AMBIGUOUS_COLUMN)
            fields[names[bare.index(synonym)]] = field
    return fields


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.lower())
