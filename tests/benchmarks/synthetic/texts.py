"""Text, logs, tables and JSON: the modalities in which each detection can be placed."""

import csv
import io
import json

from tests.benchmarks.synthetic.prose import ABROAD, CHAT
from tests.benchmarks.synthetic.sample import Sample

_LETTER = (
    "{name}\n{address}\nChicago, IL {zip}\n\n{date}\n\nDear {first},\n\n",
    "\n\nKind regards,\n{name}\nHead of Purchasing\n{org}\nM {phone}\n{email}\n",
)
_FORM = (
    "Name: {name}\nDate of birth: {dob}\nSSN: {ssn}\nHome address: {address}\nDaytime phone: {phone}\n"
    "Shift: Early\nLocker: 114\n"
)
_SETTINGS = {
    "env": "DB_HOST={ip}\nDB_USER={username}\nDB_PASSWORD={password}\nPOOL_SIZE=20\nDEPLOY={vendor_key}\n",
    "py": '# Written by {name}\nRETRIES = 5\nAPI_TOKEN = "{token}"\nADMINS = ["{email}"]\n'
    'def connect(password=None):\n    return Client(port=5432, password=password or "{password}")\n',
    "yaml": "owner: {name}\nimage: nginx:1.25.3\nsmtp:\n  login: {username}\n  secret: {token}\n",
}
_LOGS = (
    (
        "{syslog} gate sshd[4121]: Accepted publickey for {username} from {ip} port 50412 ssh2",
        "{syslog} gate dhcpd[88]: DHCPACK on {ip} to {mac} via eth0",
        "{syslog} gate sudo: {username} : TTY=pts/1 ; USER=root ; COMMAND=/usr/bin/uptime",
        "{syslog} gate kernel: [81234.551203] eth0: link up, 1000 Mbps",
    ),
    (
        '{ip} - {username} [{apache}] "GET /orders/48213 HTTP/1.1" 200 5120 "-" "Chrome/120.0.0.0"',
        '{ipv6} - - [{apache}] "GET /reset?email={email}&step=2 HTTP/1.1" 302 0',
        '{ip} - - [{apache}] "GET /staff/{username}/photo HTTP/1.1" 404 153',
    ),
    (
        "{stamp} INFO billing: charged card {card} amount=129.00 trace=9f86d081884c7d65",
        "{stamp} WARN mailer: bounce for {email} after 3 tries",
        "{stamp} INFO crm: merged the duplicate record of {name} in 412 ms",
        "{stamp} DEBUG http: Authorization: Bearer {token}",
        "{stamp} INFO sms: queued to={phone} parts=2",
    ),
)
CUSTOMERS = {
    "Full name": "{name}",
    "Email": "{email}",
    "Phone": "{phone}",
    "Plan": "Gold",
    "Balance": "120.50",
}
STAFF = {"Employee": "{turned}", "SSN": "{ssn}", "Date of birth": "{birthday}", "Team": "Dispatch"}
_TABLES = (
    ("csv", CUSTOMERS),
    ("csv", STAFF),
    ("tsv", {"Ship to": "{name}", "Street": "{address}", "City": "Denver", "ZIP": "{zip}", "SKU": "AX-4402"}),
    ("csv", {"Vorname": "{first}", "Nachname": "{last}", "Konto": "{iban}", "Artikel": "Schraube M8"}),
    # Headers that say nothing, and one that misleads.
    ("csv", {"c1": "{name}", "c2": "{card}", "c3": "{day}", "c4": "{employee}", "c5": "20419"}),
    ("csv", {"Name": "Steel Shelf Kit", "Supplier": "{org}", "Signed off": "{initial}", "Qty": "48"}),
)
_ORDER = {
    "order": "SO-20419",
    "placed": "{stamp}",
    "buyer": {"name": "{name}", "email": "{email}", "tel": "{phone}"},
    "delivery": {"line1": "{address}", "postcode": "{uk_postcode}", "country": "GB"},
    "items": [{"name": "Oak Desk Lamp", "quantity": 2, "price": 34.5}],
}
_EVENT = {"event": "login", "actor": "{username}", "src": "{ip}", "hw": "{mac}", "ok": True, "ms": 41}
_PAYEE = {"holder": "{upper}", "iban": "{iban}", "ref": "{passport}", "apiKey": "{token}", "currency": "EUR"}


def texts(prose):
    cast = prose.cast
    for _ in range(10):
        yield Sample("text", "txt", f"{prose.paragraph()}\n\n{prose.paragraph()}\n")
    for _ in range(3):
        opening, closing = (cast.in_prose().fill(part) for part in _LETTER)
        yield Sample("text", "txt", opening + prose.paragraph() + closing)
        yield Sample("text", "md", "# Minutes\n\n" + "".join(f"- {line}\n" for line in prose.lines(6)))
    for _ in range(2):
        yield Sample("text", "txt", cast.in_records().fill(_FORM))
        yield Sample("text", "txt", _lines(cast.in_prose().fill(line) for line in CHAT))
    for language, lines in ABROAD.items():
        yield Sample("text", "txt", _lines(cast.in_prose(language).fill(line) for line in lines))
    for extension, template in _SETTINGS.items():
        yield Sample("text", extension, cast.in_records().fill(template))


def logs(prose):
    for lines in _LOGS:
        yield Sample("log", "log", _lines(prose.cast.in_prose().fill(line) for line in lines * 2))


def tables(prose):
    for extension, columns in _TABLES:
        yield Sample("table", extension, delimited(prose.rows(4, columns), extension))
    for _ in range(2):
        notes = [[f"T-{4100 + number}", line] for number, line in enumerate(prose.lines(6))]
        yield Sample("table", "csv", delimited([["Ticket", "Notes"], *notes]))


def records(prose):
    def some(count, template):
        return [_filled(template, prose.cast.in_records()) for _ in range(count)]

    for template in (_ORDER, _PAYEE):
        yield Sample("json", "json", json.dumps(some(3, template), ensure_ascii=False, indent=1))
    comments = [{"id": number, "body": line} for number, line in enumerate(prose.lines(12))]
    for lines in (some(4, _EVENT), comments[:6], comments[6:]):
        yield Sample("json", "jsonl", _lines(json.dumps(line, ensure_ascii=False) for line in lines))


def delimited(rows, extension="csv"):
    file = io.StringIO()
    csv.writer(file, delimiter="," if extension == "csv" else "\t", lineterminator="\n").writerows(rows)
    return file.getvalue()


def _lines(lines):
    return "".join(f"{line}\n" for line in lines)


def _filled(tree, person):
    match tree:
        case dict():
            return {key: _filled(child, person) for key, child in tree.items()}
        case list():
            return [_filled(child, person) for child in tree]
        case str():
            return person.fill(tree)
    return tree
