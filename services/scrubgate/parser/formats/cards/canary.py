"""A card and an invitation, with planted values behind folds, escapes and encodings."""

from scrubgate.parser.walk import Planted


def card_canary(values: Planted) -> bytes:
    given, _, family = values.name.rpartition(" ")
    return _lines(
        "BEGIN:VCARD",
        "VERSION:3.0",
        f"N:{family};{given};;;",
        f"FN:{values.name}",
        f"item1.EMAIL;TYPE=INTERNET:{_folded(values.email)}",
        f"TEL;TYPE=CELL:{values.phone}",
        f"NOTE;ENCODING=QUOTED-PRINTABLE:SSN=20{values.ssn.replace('-', '=2D')}",
        f"X-PAYMENT:Monthly\\, to\\n{_folded(values.iban)}",
        "END:VCARD",
    )


def calendar_canary(values: Planted) -> bytes:
    return _lines(
        "BEGIN:VCALENDAR",
        "VERSION:2.0",
        "BEGIN:VEVENT",
        f'ATTENDEE;CN="{values.name}":mailto:{_folded(values.email)}',
        f"LOCATION:Phone: {values.phone}",
        f"X-PAYMENT:{values.iban}",
        "BEGIN:VALARM",
        f"DESCRIPTION:Bring the form\\nSSN {_folded(values.ssn)}",
        "END:VALARM",
        "END:VEVENT",
        "END:VCALENDAR",
    )


def _folded(value: str) -> str:
    return f"{value[:5]}\r\n {value[5:]}"


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\r\n" for line in lines).encode()
