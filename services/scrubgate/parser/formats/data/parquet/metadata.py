"""The names of columns, and the key-value metadata that repeats them."""

import json
import re
from collections.abc import Mapping
from typing import Any

from scrubgate.field_text import field_text
from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.keys import Names
from scrubgate.parser.formats.json.values import is_json
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_KEY
from scrubgate.wire import Hint

_COPIES_OF_THE_SCHEMA = (b"org.apache.spark.sql.parquet.row.metadata", b"parquet.avro.schema", b"avro.schema")
_VOCABULARY_KEY = re.compile(
    r"(?:\w*_)?(?:type|version)|logicalType|kind|library|timezone|encoding|namespace"
)
_ARROWS_OWN = (b"ARROW:", b"PARQUET:")


class Metadata:
    def __init__(self, visitor: Visitor, fields: Fields) -> None:
        self._visitor = visitor
        self._fields = fields
        self._names = Names(visitor, Hint(ROLE_KEY))
        self._words = Names(visitor, VOCABULARY)
        self._columns: set[str] = set()

    def name(self, column: str) -> str:
        self._columns.add(column)
        return self._names.clean(column)

    def cleaned(self, metadata: Mapping[bytes, bytes] | None) -> dict[bytes, bytes] | None:
        pairs = (metadata or {}).items()
        return {
            self._words.clean(field_text(key)).encode(): self._value(key, each) for key, each in pairs
        } or None

    def _value(self, key: bytes, value: bytes) -> bytes:
        label = field_text(key)
        if key in (b"pandas", *_COPIES_OF_THE_SCHEMA) and is_json(text := field_text(value)):
            return json.dumps(self._described(json.loads(text), "")).encode()
        if key.startswith(_ARROWS_OWN):
            return self._visitor.text(field_text(value), VOCABULARY).encode()
        return self._fields.blob(value, Hint(ROLE_FIELD, label, label))

    def _described(self, value: Any, key: str) -> Any:
        """A schema's `name` is a column's, and no person's."""
        if isinstance(value, dict):
            return {self._words.clean(name): self._described(each, name) for name, each in value.items()}
        if isinstance(value, list):
            return [self._described(each, key) for each in value]
        if isinstance(value, bool) or value is None:
            return value
        if not isinstance(value, str):
            return self._fields.number(value, Hint(ROLE_FIELD, key, key))
        if value in self._columns:
            return self._names.clean(value)
        if _VOCABULARY_KEY.fullmatch(key):
            return self._words.clean(value)
        return self._fields.text(value, Hint(ROLE_FIELD, key, key))


def after_widening(metadata: dict[bytes, bytes] | None, widened: set[str]) -> dict[bytes, bytes] | None:
    """Readers trust these schemas over the file's own."""
    if not (metadata and widened):
        return metadata
    kept = {key: value for key, value in metadata.items() if key not in _COPIES_OF_THE_SCHEMA}
    try:
        pandas = json.loads(kept.pop(b"pandas"))
        for column in (each for each in pandas["columns"] if each["field_name"] in widened):
            for key in ("pandas_type", "numpy_type"):
                column[key] = re.sub(r"^[Uu]?(int|Int|float|Float)\d+", r"\g<1>64", column[key])
    except (LookupError, TypeError, ValueError):
        return kept
    return {**kept, b"pandas": json.dumps(pandas).encode()}
