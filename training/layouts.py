"""What the collected text has too little of: signatures, forms, cells, requests, logs and code."""

import json
import re
from collections.abc import Callable
from importlib.resources import files

from deid_engine.kinds import Kind
from training.examples import Example, Piece
from training.inventions import Inventor

_TABLES = json.loads((files("training") / "layouts.json").read_bytes())
_SLOT = re.compile(r"\{(\w+)\}|<([^<>]*\|[^<>]*)>")
_LANGUAGES = {"en": 16, "es": 2, "de": 1, "fr": 1, "it": 0.5, "pt": 0.7, "nl": 0.5}


class Layouts:
    def __init__(self, inventor: Inventor) -> None:
        self._inventor, self._chance = inventor, inventor.chance
        english, chance = inventor.english, inventor.chance
        self._slots: dict[str, tuple[Callable[[], str], Kind | None]] = {
            "name": (inventor.name, Kind.NAME),
            "given": (inventor.given, Kind.NAME),
            "family": (inventor.family, Kind.NAME),
            "person": (lambda: chance.choice((inventor.name, inventor.given))(), Kind.NAME),
            "login": (inventor.nickname, Kind.NAME),
            "org": (inventor.company, Kind.ORG),
            "town": (inventor.town, Kind.LOCATION),
            "street": (inventor.street, Kind.ADDRESS),
            "address": (inventor.address, Kind.ADDRESS),
            "phone": (inventor.phone, Kind.PHONE),
            "account": (inventor.account, Kind.ACCOUNT),
            "secret": (inventor.secret, Kind.SECRET),
            "email": (inventor.email, Kind.EMAIL),
            "job": (english.job, None),
            "country": (english.country, None),
            "date": (lambda: english.date(chance.choice(_TABLES["dates"]), 1_800_000_000), None),
            "stamp": (lambda: english.date(chance.choice(_TABLES["stamps"]), 1_800_000_000), None),
            "w": (english.word, None),
            "W": (lambda: english.word().title(), None),
            "caps": (lambda: english.word().upper(), None),
            "slogan": (english.catch_phrase, None),
            "colour": (english.color_name, None),
            "file": (
                lambda: english.file_path(
                    chance.randrange(4), extension=chance.choice(_TABLES["extensions"])
                ),
                None,
            ),
            "hex": (lambda: english.hexify("^" * chance.choice((4, 7, 8, 16))), None),
            "n": (lambda: str(chance.randrange(10 ** chance.randrange(1, 5))), None),
            "serial": (lambda: str(chance.randrange(10**4, 10**7)), None),
        }

    def invented(self) -> Example:
        chance = self._chance
        self._inventor.language = chance.choices(list(_LANGUAGES), list(_LANGUAGES.values()))[0]
        tables = _TABLES[self._inventor.language]
        genre = chance.choices(list(tables), [len(lines) ** 0.5 for lines in tables.values()])[0]
        lines = chance.sample(tables[genre], min(len(tables[genre]), chance.choice(_TABLES["lines"][genre])))
        return self._filled(chance.choice(_TABLES["gaps"][genre]).join(lines))

    def _filled(self, template: str) -> Example:
        """`{slot}` is an invented value, and `<this|that>` a choice."""
        example, position = [], 0
        for slot in _SLOT.finditer(template):
            example.append(Piece(template[position : slot.start()]))
            if slot[1] in self._slots:
                make, kind = self._slots[slot[1]]
                example.append(Piece(make(), kind))
            else:
                example += (
                    [Piece(slot[0])] if slot[1] else self._filled(self._chance.choice(slot[2].split("|")))
                )
            position = slot.end()
        return [piece for piece in (*example, Piece(template[position:])) if piece.text]
