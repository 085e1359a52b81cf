"""Draws fake values from `templates.json`, which shares nothing with the rules that must find them.

In a template, `{name}` is one choice from the file's grammar and `{name4}` is four. «» mark the value.
"""

import base64
import json
import re
from collections.abc import Callable
from functools import cache
from importlib import import_module, resources
from random import Random
from typing import Any, NamedTuple

from stdnum import luhn

from scrubgate.errors import JobFailure

_MOST_DRAWS = 100_000  # Values are drawn until one passes its checksum, which can take a thousand.
_SYMBOL = re.compile(r"\{([A-Za-z]+)(\d*)\}")
_VIN_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)
_VIN_ALPHABET = "0123456789.ABCDEFGH..JKLMN.P.R..STUVWXYZ"  # A symbol is worth its index, modulo 10.


class Drawn(NamedTuple):
    before: str
    value: str
    after: str
    label: str


@cache
def _document() -> Any:
    return json.loads(resources.files(__package__).joinpath("templates.json").read_bytes())


def names_in(section: str) -> list[str]:
    return list(_document()[section])


def draw(section: str, name: str, random: Random) -> Drawn:
    template = _document()[section][name]
    fields = {"text": template} if isinstance(template, str) else template
    is_valid = _checksum(fields["checksum"]) if "checksum" in fields else bool
    for _ in range(_MOST_DRAWS):
        before, value, after = re.split("[«»]", _expanded(fields["text"], random))
        if is_valid(re.sub("[ -]", "", value)):
            break
    else:
        raise JobFailure(f"The canaries failed: no value passed the checksum of {name}.")
    if fields.get("base64"):
        value = base64.encodebytes(value.encode()).decode().strip()
    return Drawn(before, value, after, fields.get("label", ""))


def _expanded(text: str, random: Random) -> str:
    def chosen(symbol: re.Match[str]) -> str:
        choices = random.choices(_document()["grammar"][symbol[1]], k=int(symbol[2] or 1))
        return _expanded("".join(choices), random)

    return _SYMBOL.sub(chosen, text)


def _checksum(name: str) -> Callable[[str], bool]:
    match name:
        case "not_luhn":
            return lambda value: not luhn.is_valid(value)
        case "npi":
            return lambda value: luhn.is_valid(f"80840{value}")
        case "vin":
            return _is_vin
    is_valid: Callable[[str], bool] = import_module(f"stdnum.{name}").is_valid
    return is_valid


def _is_vin(value: str) -> bool:
    worths = (_VIN_ALPHABET.index(symbol) % 10 for symbol in value)
    return value[8] == str(sum(map(int.__mul__, worths, _VIN_WEIGHTS)) % 11)
