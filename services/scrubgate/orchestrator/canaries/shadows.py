"""A file of each modality with fresh values in it. Each is small, as the models read it in every job."""

import base64
import gzip
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random

from deid_engine.kinds import Kind
from scrubgate.orchestrator.canaries.templates import draw

_Plant = Callable[[str], str]

# A piece this long counts as the value, and is too long to turn up in a stand-in by chance.
_TELLING_CHARS = 10
_PLANTED_KINDS = ("name", "email", "phone", "ssn", "iban")
# What is read from pixels or sound has no checksum here, which one misread character would break.
_SHOWN_KINDS = ("name", "email", "phone", "ssn")
_HARD_TO_HEAR = re.compile(r"([0-46-9])\1|5\) 555")  # A speech model miscounts a repeated digit.
MEDIA_KINDS = {"picture": _SHOWN_KINDS, "scan": _SHOWN_KINDS, "sound": ("phone",), "video": _SHOWN_KINDS}


@dataclass(frozen=True)
class Canary:
    kind: Kind
    value: str = field(repr=False)

    def shows_in(self, text: str) -> bool:
        value, text = _fused(self.value), _fused(text)
        starts = range(max(1, len(value) - _TELLING_CHARS + 1))
        return any(value[start : start + _TELLING_CHARS] in text for start in starts)


@dataclass(frozen=True)
class Shadow:
    modality: str
    path: str = field(repr=False)
    content: bytes = field(repr=False)
    canaries: list[Canary]


def fresh_shadows(random: Random) -> list[Shadow]:
    return [_shadow(modality, random) for modality in _WRITERS]


def planted_shadow(format_name: str, write: Callable[[dict[str, str]], bytes], random: Random) -> Shadow:
    """For a format that this process, which holds a key, has no library to write."""
    values = {
        kind: draw("values", kind, random).value for kind in MEDIA_KINDS.get(format_name, _PLANTED_KINDS)
    }
    while format_name in ("sound", "video") and _HARD_TO_HEAR.search(values["phone"]):
        values["phone"] = draw("values", "phone", random).value
    canaries = [Canary(Kind(kind), value) for kind, value in values.items()]
    return Shadow(format_name, f"canary.{format_name}", write(values), canaries)


def _shadow(modality: str, random: Random) -> Shadow:
    canaries = []

    def plant(kind: str) -> str:
        canaries.append(Canary(Kind(kind), draw("values", kind, random).value))
        return canaries[-1].value

    path, content = _WRITERS[modality](plant)
    return Shadow(modality, path, content if isinstance(content, bytes) else content.encode(), canaries)


def _fused(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _text(plant: _Plant) -> tuple[str, str]:
    return "note.txt", (
        f"I spoke with {plant('name')} on {plant('date')} about the refund.\n"
        f"Write to {plant('email')} or ring {plant('phone')}.\n"
        f"She paid with {plant('card')} and moved to {plant('address')}.\n"
    )


def _log(plant: _Plant) -> tuple[str, str]:
    return "server.log", (
        f"{plant('date')} 10:15:00 INFO login user={plant('username')} from {plant('ip')}\n"
        f"10:15:01 WARN bounce for {plant('email')}\n"
    )


def _config(plant: _Plant) -> tuple[str, str]:
    return "app.ini", f"[db]\nhost = {plant('ip')}\npassword = {plant('secret')}\n"


def _csv(plant: _Plant) -> tuple[str, str]:
    cells = ",".join(map(plant, ("name", "email", "ssn", "dob", "mrn")))
    return "people.csv", f"full name,email,ssn,dob,mrn,note\n{cells},pay to {plant('iban')}\n"


def _json(plant: _Plant) -> tuple[str, str]:
    record = {"password": plant("secret"), "notes": [f"ring {plant('phone')}", plant("card")]}
    return "record.json", json.dumps(record)


def _jsonl(plant: _Plant) -> tuple[str, str]:
    return "events.jsonl", "".join(
        json.dumps({"note": plant(kind)}) + "\n" for kind in ("email", "ssn", "ip")
    )


def _html(plant: _Plant) -> tuple[str, str]:
    return "page.html", (
        f"<!DOCTYPE html><html><body><p>Ask {plant('name')} at {plant('email').replace('@', '&#64;')}</p>"
        f'<p title="{plant("phone")}">now</p></body></html>'
    )


def _xml(plant: _Plant) -> tuple[str, str]:
    return "export.xml", (
        f'<?xml version="1.0"?><row note="{plant("email")}"><a>{plant("iban")}</a>'
        f"<b><![CDATA[{plant('ssn')}]]></b></row>"
    )


def _eml(plant: _Plant) -> tuple[str, str]:
    attachment = base64.encodebytes(f"Pay with {plant('card')} today.\n".encode()).decode()
    return "message.eml", (
        f"From: {plant('name')} <{plant('email')}>\nSubject: ring {plant('phone')}\nMIME-Version: 1.0\n"
        'Content-Type: multipart/mixed; boundary="part"\n\n'
        "--part\nContent-Type: text/plain\nContent-Transfer-Encoding: quoted-printable\n\n"
        f"Write to {plant('email').replace('@', '=40')} today.\n"
        "--part\nContent-Type: text/plain\nContent-Transfer-Encoding: base64\n"
        f'Content-Disposition: attachment; filename="note.txt"\n\n{attachment}--part--\n'
    )


def _mbox(plant: _Plant) -> tuple[str, str]:
    sender = plant("email")
    return "inbox.mbox", (
        f"From {sender} Mon Jan  6 10:15:00 2020\nFrom: {sender}\nSubject: refund\n\n"
        f"Pay to {plant('iban')} today.\n\n"
    )


def _gzip(plant: _Plant) -> tuple[str, bytes]:
    return "old.txt.gz", gzip.compress(f"Write to {plant('email')} about {plant('ssn')}.\n".encode())


def _file_name(plant: _Plant) -> tuple[str, str]:
    return f"{plant('email')}/form {plant('ssn')}.txt", "Nothing here.\n"


_WRITERS: dict[str, Callable[[_Plant], tuple[str, str | bytes]]] = {
    "text": _text,
    "log": _log,
    "config": _config,
    "CSV": _csv,
    "JSON": _json,
    "JSONL": _jsonl,
    "HTML": _html,
    "XML": _xml,
    "EML": _eml,
    "mbox": _mbox,
    "gzip": _gzip,
    "file name": _file_name,
}
