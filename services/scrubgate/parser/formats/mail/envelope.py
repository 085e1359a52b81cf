"""The `From ` line that opens a message in an mbox."""

import re
from datetime import datetime

from scrubgate.parser.formats.mail.charsets import header_text
from scrubgate.parser.formats.mail.fields import one_line
from scrubgate.parser.formats.mail.reading import Reader, year_in
from scrubgate.parser.walk import Visitor

ENVELOPE = re.compile(rb"From (?![ \t]*+:)[^\r\n]{0,998}+(?:\r\n|\r|\n)")
_DATE = re.compile(r"(?<!\S)(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? .{0,30}\d:\d\d.*")
_NOBODY = ("-", "MAILER-DAEMON", "nobody", "???@???")


def has_date(line: bytes) -> bool:
    return bool(_DATE.search(line.decode("latin-1")))


def clean_envelope(line: bytes, visitor: Visitor) -> bytes:
    bare = line.rstrip(b"\r\n")
    text = header_text(bare.removeprefix(b"From "), "cp1252")
    found = _DATE.search(text)
    sender, date = (text[: found.start()].strip(), found[0]) if found else (text.strip(), "")
    senders, dates = Reader(visitor, "From"), Reader(visitor, "Date")
    if sender not in _NOBODY:
        sender = senders.read(sender, "email" if re.search("@| at ", sender) else "id")
    date = one_line(dates.read(date))
    if not (senders.changed or dates.changed):
        return line
    if found and not _DATE.match(date):
        date = datetime(int(year_in(date) or 1970), 1, 1).ctime()
    sender = re.sub(r"[^!-9;-~]", "", sender)[:250] or "-"
    return f"From {sender} {date[:100]}".rstrip().encode() + line[len(bare) :]
