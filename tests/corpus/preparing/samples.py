"""Mail between invented people, and short ways to prepare it."""

import json

from scrubgate.corpus.preparing.prepare import prepare
from scrubgate.corpus.preparing.reading import REPLY, Source
from scrubgate.corpus.preparing.records import line_for
from scrubgate.corpus.preparing.setting import provenance_of
from scrubgate.mail_rows import Limits, SourceKind
from scrubgate.parser.corpus.rows import Row, parsed

LIMITS = Limits()
FIRST = {
    "message_id": "<7001.ilse@northfork.example>",
    "subject": "Pallets for Corwin Blakeslee",
    "from": "Ilse Varnhagen <ilse.varnhagen@northfork.example>",
    "to": ["Blakeslee, Corwin <corwin@tidewater.example>", "dock.seven@tidewater.example"],
    "cc": [],
    "bcc": [],
    "date": "2001-05-14T23:39:00+00:00",
    "body": "Corwin, the pallets left the café today.\nCall (415) 555-0132.\n-- \nIlse Varnhagen",
    "file_name": "varnhagen-i/_sent_mail/1.",
}
REPLYING = FIRST | {
    "message_id": "<7002.corwin@tidewater.example>",
    "subject": "RE: Fwd: pallets for Corwin Blakeslee",
    "from": "corwin@tidewater.example",
    "to": ["ilse.varnhagen@northfork.example"],
    "cc": ["dock.seven@tidewater.example"],
    "date": "2001-05-15T08:00:00+00:00",
    "body": f"They came.\n\n-----Original Message-----\nFrom: Ilse Varnhagen\n\n{FIRST['body']}",
    "file_name": "varnhagen-i/inbox/2.",
}
ROWS = [
    FIRST,
    FIRST,
    FIRST | {"file_name": "blakeslee-c/inbox/9."},
    REPLYING,
    FIRST | {"subject": "Rates", "body": "<p>Ask <b>Ilse</b> Varn\u200bhagen.</p>", "date": None},
    FIRST | {"subject": "", "body": "\u200b"},
]


def jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def line_of(row, limits=LIMITS, file_name=None):
    """What is stored for a row or, with a `file_name`, for raw mail. It starts no process."""
    data = json.dumps(row) if isinstance(row, dict) else row
    reply = parsed(Row(data.encode() if isinstance(data, str) else data, file_name), limits)
    return line_for(REPLY.validate_json(json.dumps(reply)), 1)


def prepared(kind, source, out, *, expected_rows=None, max_rows=None, **options):
    provenance = provenance_of(None, None, None, expected_rows, max_rows)
    return prepare(Source(SourceKind(kind), source), out, provenance, **options)


def lines_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]
