"""A column's declared type is widened until what was written into it fits."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from scrubgate.parser.formats.data.fields import ISO_DAY, NUMBER
from scrubgate.parser.formats.data.keys import Value
from scrubgate.parser.formats.data.sql.tokens import Dialect

_SIZE = re.compile(r"\( ?(\d{1,9}) ?(?:, ?(\d{1,4}) ?)?(?:char|byte)?\)")
_TINY_BYTES = 255
_FAMILIES = {
    family: re.compile(rf'[\["]?(?:{names})\b')
    for family, names in {
        "integer": r"(?:tiny|small|medium|big)?(?:int|serial)[248]?|integer",
        "decimal": "numeric|decimal|dec|number",
        "float": r"real|float\d?|double|money",
        "date": r"date|\w*datetime\w*|timestamp\w*",
        "address": "inet|cidr",
        "text": r"[\w.]*(?:char|character|text|clob|blob|binary)2?|bytea|jsonb?|xml|image|any|$"
        r"|(?:\w+\.)?hstore|tsvector|\w+range",
    }.items()
}
_FITS: dict[str, Callable[[str], object]] = {
    "integer": re.compile(r"-?\d++").fullmatch,
    "decimal": NUMBER.fullmatch,
    "float": NUMBER.fullmatch,
    "date": re.compile(rf"{ISO_DAY.pattern}[^~]*+").fullmatch,
    "address": re.compile(r"[\da-f.:]++(?:/\d++)?").fullmatch,
    "text": lambda text: True,
    "": lambda text: False,
}


def family_of(declared: str) -> str:
    if declared.endswith("[]"):
        return "text"
    return next((family for family, names in _FAMILIES.items() if names.match(declared)), "")


@dataclass
class Room:
    """What a column's values need. Columns that are joined share one, as their types must agree."""

    is_changed: bool = False
    misfits: bool = False
    has_bytes: bool = False
    longest_old: int = 0
    longest_new: int = 0
    highest_kept: int = 1

    def note(self, old: Value, new: Value, family: str) -> None:
        self.longest_old = max(self.longest_old, len(_spelled(old)))
        if new != old:
            self.is_changed = True
            self.longest_new = max(self.longest_new, len(_spelled(new)))
            self.misfits = self.misfits or not (new is None or _FITS[family](str(new)))
            self.has_bytes = self.has_bytes or isinstance(new, bytes)
        elif isinstance(old, str) and len(old) < 20 and old.isdecimal():
            self.highest_kept = max(self.highest_kept, int(old))

    def widened(self, declared: str, dialect: Dialect) -> str:
        """Empty if the type can stay."""
        family, size = family_of(declared), _SIZE.search(declared)
        if self.misfits and dialect is not Dialect.SQLITE:
            return (
                "text"
                if dialect is Dialect.POSTGRES
                else f"var{'binary' if self.has_bytes else 'char'}({max(self.longest_old, self.longest_new)})"
            )
        if declared in ("tinyblob", "tinytext") and self.longest_new > _TINY_BYTES:
            return declared.removeprefix("tiny")
        if family == "integer" and dialect is not Dialect.SQLITE and self.longest_new > self.longest_old:
            return "" if "big" in declared else "bigserial" if "serial" in declared else "bigint"
        if not size or family not in ("text", "decimal"):
            return ""
        if family == "decimal" and self.longest_new <= self.longest_old:
            return ""
        needed = self.longest_new + int(size[2] or 0)
        return (
            f"{declared[: size.start(1)]}{needed}{declared[size.end(1) :]}" if needed > int(size[1]) else ""
        )


def _spelled(value: Value) -> str | bytes:
    return value if isinstance(value, str | bytes) else "" if value is None else str(value)
