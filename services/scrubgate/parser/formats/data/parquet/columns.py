"""Arrow's types, each with the way that its values are cleaned."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal

import pyarrow as pa

from scrubgate.parser.clocks import DAY_SECONDS
from scrubgate.parser.formats.data.fields import NUMBER, Fields
from scrubgate.parser.formats.data.parquet.metadata import Metadata
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_FIELD, ROLE_KEY
from scrubgate.wire import FileFailure, Hint

_EPOCH = date(1970, 1, 1)
_DAYS = range((date.min - _EPOCH).days, (date.max - _EPOCH).days + 1)
_TICKS_A_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}
_TOP = Hint(ROLE_FIELD)
_Form = Literal["old", "plain", "new"]


class Column:
    """A field and those inside it. Values are held in a plain form, such as an int for a timestamp."""

    def __init__(
        self, field: Any, fields: Fields, metadata: Metadata, above: Hint = _TOP, *, is_named: bool = True
    ) -> None:
        self._old = field
        self._fields = fields
        self._hint = _under(above, field.name) if is_named else above
        self.name = metadata.name(field.name) if is_named else _own_name(field.name)
        self._metadata = metadata.cleaned(field.metadata)
        self._stored = _stored(field.type)
        self._children = [
            Column(each, fields, metadata, self._hint, is_named=pa.types.is_struct(self._stored))
            for each in _inner_fields(self._stored)
        ]
        self._wider: Any = None
        self._clean = self._cleaner()

    def values(self, array: Any) -> list[Any]:
        return list(array.cast(self.field("old").type).to_pylist())

    def cleaned(self, value: Any, key: str = "") -> Any:
        """`key` is that of the map which the value is in."""
        return None if value is None else self._clean(value, _under(self._hint, key) if key else self._hint)

    def array(self, values: Sequence[Any]) -> Any:
        return pa.array(values, self.field("plain").type).cast(self.field("new").type)

    @property
    def is_widened(self) -> bool:
        return self._wider is not None or any(child.is_widened for child in self._children)

    def field(self, form: _Form) -> Any:
        """`old` is the source's in the plain form, `plain` the clean one's, and `new` what is written."""
        name = self._old.name if form == "old" else self.name
        return pa.field(name, self._type(form), self._old.nullable, self._metadata)

    def _type(self, form: _Form) -> Any:
        sort, inside = self._stored, [child.field(form) for child in self._children]
        if self._wider is not None and form != "old":
            return self._wider
        if pa.types.is_struct(sort):
            return pa.struct(inside)
        if pa.types.is_map(sort):
            return pa.map_(*inside)
        if inside:
            size = sort.list_size if pa.types.is_fixed_size_list(sort) else -1
            return pa.large_list(*inside) if pa.types.is_large_list(sort) else pa.list_(inside[0], size)
        if pa.types.is_temporal(sort):
            return sort if form == "new" else pa.int32() if sort.bit_width == 32 else pa.int64()
        return self._old.type if form == "new" else sort

    def _cleaner(self) -> Callable[[Any, Hint], Any]:
        types, sort = pa.types, self._stored
        choices: tuple[tuple[bool, Callable[[Any, Hint], Any]], ...] = (
            (types.is_struct(sort), self._struct),
            (types.is_map(sort), self._map),
            (bool(self._children), self._list),
            (types.is_timestamp(sort) or types.is_date(sort), self._moment),
            (types.is_temporal(sort) or types.is_null(sort), lambda value, _: value),
            (types.is_boolean(sort), self._flag),
            (types.is_integer(sort) or types.is_floating(sort), self._number),
            (types.is_decimal(sort), self._decimal),
            ("string" in str(sort), self._fields.text),
            ("binary" in str(sort), self._binary),
        )
        for applies, cleaner in choices:
            if applies:
                return cleaner
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)

    def _struct(self, value: dict[str, Any], hint: Hint) -> tuple[Any, ...]:
        return tuple(child.cleaned(each) for child, each in zip(self._children, value.values(), strict=True))

    def _list(self, values: list[Any], hint: Hint) -> list[Any]:
        return [None if each is None else self._children[0]._clean(each, hint) for each in values]

    def _map(self, pairs: list[tuple[Any, Any]], hint: Hint) -> list[tuple[Any, Any]]:
        keys, values = self._children
        return [
            (self._fields.text(key, Hint(ROLE_KEY)), values.cleaned(value, key))
            if isinstance(key, str)
            else (keys.cleaned(key), values.cleaned(value))
            for key, value in pairs
        ]

    def _moment(self, ticks: int, hint: Hint) -> int | None:
        sort = self._stored
        a_day = 1 if pa.types.is_date32(sort) else _TICKS_A_DAY[getattr(sort, "unit", "ms")]
        days, time = divmod(ticks, a_day)
        if days not in _DAYS:
            return ticks
        new, keeps_its_time = self._fields.day(_EPOCH + timedelta(days), time * DAY_SECONDS // a_day, hint)
        if new is None:
            return self._nothing()
        clean = (new - _EPOCH).days * a_day + time * keeps_its_time
        return clean if clean.bit_length() < 64 else self._nothing()

    def _number(self, old: float, hint: Hint) -> float | None:
        sort = self._stored
        if (new := self._fields.number(old, hint)) is None:
            return self._nothing()
        if new is old:
            return old
        if pa.types.is_floating(sort):
            if sort.bit_width < 64 and abs(new) > 2**24:
                self._wider = pa.float64()
            return float(new)
        if int(new).bit_length() >= sort.bit_width and sort.bit_width < 64:
            self._wider = pa.int64()
        return int(new)

    def _flag(self, old: bool, hint: Hint) -> bool | None:
        if self._fields.keeps_flag(old, hint):
            return old
        return None if self._old.nullable else False

    def _decimal(self, old: Decimal, hint: Hint) -> Decimal | None:
        spelled, scale = f"{old:f}", self._stored.scale
        if (clean := self._fields.numeral(spelled, hint)) == spelled:
            return old
        if not NUMBER.fullmatch(clean):
            return Decimal(0) if self._nothing() == 0 else None
        new = Decimal(f"{Decimal(clean):.{scale}f}")
        if (digits := new.adjusted() + 1 + scale) > (self._wider or self._stored).precision:
            self._wider = pa.decimal128(digits, scale) if digits <= 38 else pa.decimal256(digits, scale)
        return new

    def _binary(self, old: bytes, hint: Hint) -> bytes:
        new = self._fields.blob(old, hint)
        if len(new) != len(old) and pa.types.is_fixed_size_binary(self._stored):
            self._wider = pa.binary()
        return new

    def _nothing(self) -> int | None:
        return None if self._old.nullable else 0


def _under(above: Hint, name: str) -> Hint:
    return Hint(ROLE_FIELD, name, f"{above.path}.{name}" if above.path else name)


def _own_name(name: str) -> str:
    """For the inside of a list or a map."""
    return name if name in ("key", "value") else "element"


def _stored(sort: Any) -> Any:
    return sort.value_type if pa.types.is_dictionary(sort) else getattr(sort, "storage_type", sort)


def _inner_fields(sort: Any) -> list[Any]:
    if pa.types.is_map(sort):
        return [sort.key_field, sort.item_field]
    return [sort.field(index) for index in range(sort.num_fields)]
