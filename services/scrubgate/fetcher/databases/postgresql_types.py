"""How a value of each PostgreSQL type is sent, so that its spelling hides nothing from the detectors."""

from collections.abc import Iterator
from typing import NamedTuple

from scrubgate.fetcher.databases.tables import EXACT_TEXT, decimal_type

_FIRST_ADDED_OID = 16384
TYPES = f"""
    SELECT t.oid, typname, typtype = 'b' AND typcategory <> 'A', t.oid < {_FIRST_ADDED_OID},
        typcategory, typbasetype, typtypmod,
        ARRAY(SELECT typelem WHERE typcategory = 'A' AND typelem <> 0
            UNION SELECT atttypid FROM pg_attribute
                WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
            UNION SELECT rngsubtype FROM pg_range r
                WHERE t.oid IN (rngtypid, (to_jsonb(r) ->> 'rngmultitypid')::oid) AND typcategory = 'R'),
        (SELECT typsend::text FROM pg_proc p WHERE p.oid = typsend
            AND has_schema_privilege(pronamespace, 'USAGE') AND has_function_privilege(p.oid, 'EXECUTE'))
    FROM pg_type t
"""  # Before version 14, pg_range has no column for multiranges.
_STEMS = ("tsvector", "tsquery")  # Pieces of names, which no detector would know.
_BITS = ("bit", "varbit")
_BY_NAME = {
    **dict.fromkeys(("int2", "int4", "int8", "oid"), ("INTEGER", "{}")),
    **dict.fromkeys(("float4", "float8"), ("REAL", "{}")),
    **dict.fromkeys(("json", "jsonb"), ("JSON TEXT", "{}")),
    **dict.fromkeys(_STEMS, ("TEXT", "left({}::text, 0)")),
    "bool": ("BOOLEAN", "{}::int"),
    "bytea": ("BLOB", "{}"),
    "date": ("DATE", "{}"),
    "hstore": ("JSON TEXT", "to_json({})"),
    "money": (EXACT_TEXT, "{}::numeric"),
    "time": ("TIME", "{}"),
    "timetz": ("TIME", "replace(({} AT TIME ZONE 'UTC')::text, '+00', '+00:00')"),
    "timestamp": ("TIMESTAMP", "{}"),
    "timestamptz": ("TIMESTAMPTZ", "replace({}::text, '+00', '+00:00')"),
    "uuid": ("UUID TEXT", "{}"),
}
_PLAIN_IN_EXTENSIONS = {
    *("citext", "hstore", "ltree", "lquery", "ltxtquery"),
    *("ean13", "isbn", "isbn13", "ismn", "ismn13", "issn", "issn13", "upc"),
}
_MODIFIER_HEADER = 4
_FLAG_BITS = 64


class Type(NamedTuple):
    name: str
    is_simple: bool  # Unlike a table's or an enum's, its name says what it holds.
    is_built_in: bool
    category: str
    base: int  # A domain's.
    modifier: int
    parts: list[int]  # The types of its elements, fields or bounds.
    send: str | None  # The function that gives its bytes, if the account may call one. Quoted by the server.


def typed(types: dict[int, Type], type_id: int, modifier: int) -> tuple[str, str] | None:
    """SQLite's type, and the expression to select, with `{}` for the column. None if it has no safe form."""
    sort, length = types[type_id], modifier - _MODIFIER_HEADER
    if sort.base:
        return typed(types, sort.base, sort.modifier)
    name = sort.name if sort.is_simple else ""
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name == "numeric":
        return decimal_type(length >> 16, length & 0xFFFF), "{}"
    if name in ("varchar", "bpchar") and length > 0:
        return f"VARCHAR({length})", "{}::text"
    if name in _BITS and 0 < modifier <= _FLAG_BITS:
        return "TEXT", "{}"
    within = list(_within(types, sort))
    if any(map(_is_opaque, within)):  # A scrub replaces a blob that it cannot read.
        sent = f"{sort.send}({{}})"
        if sort.category in ("C", "R"):  # Its own header is so short that the blob could pass for text.
            sent = f"array_send(nullif(ARRAY[{sent}], '{{NULL}}'))"
        return ("BLOB", sent) if all(each.send for each in within) else None
    return ("JSON TEXT", "to_json({})") if sort.category in ("A", "C") else ("TEXT", "{}")


def _within(types: dict[int, Type], sort: Type) -> Iterator[Type]:
    """Itself, and all that it is made of. No type can contain itself."""
    yield sort
    for part in [sort.base] if sort.base else sort.parts:
        yield from _within(types, types[part])


def _is_opaque(sort: Type) -> bool:
    """As text, bytes, a place or an embedding would pass for harmless numbers. So might any unknown type."""
    if not sort.is_simple:
        return False
    if sort.is_built_in:
        return sort.category == "G" or sort.name in ("bytea", *_BITS, *_STEMS)
    return sort.name not in _PLAIN_IN_EXTENSIONS
