"""Forms and their votes by key, in little memory. A person has some seven forms."""

from collections.abc import Iterator, Mapping, MutableMapping

from deid_engine.kinds import Kind
from deid_engine.known.forms import Form, Reach
from deid_engine.known.packed import PackedNumbers

_Shape = tuple[int, Kind, Reach, bool]

MOST_IN_A_DICT = 1 << 18  # What a dict has taken is mostly not given back.
_END_OF_VALUE = b"\xff"  # Never in UTF-8.
_SHAPE_BITS, _VALUE_BITS = 24, 36
_SHAPES, _VALUES, _VOTE_SHIFT = (1 << _SHAPE_BITS) - 1, (1 << _VALUE_BITS) - 1, _SHAPE_BITS + _VALUE_BITS


class Catalogue:
    """What many forms share. An entry is one integer: votes, a value's offset and a shape's number."""

    def __init__(self) -> None:
        self._shapes: list[_Shape] = []
        self._shape_numbers: dict[_Shape, int] = {}
        self._values = bytearray(_END_OF_VALUE)
        self._last_value, self._last_offset = "", 0

    def entry(self, form: Form, votes: int) -> int:
        _, cuts, kind, value, reach, derived = form
        shape = (cuts, kind, reach, derived)
        if (number := self._shape_numbers.get(shape)) is None:
            number = self._shape_numbers[shape] = len(self._shapes)
            self._shapes.append(shape)
        if value:
            if value is not self._last_value:
                self._last_value, self._last_offset = value, len(self._values)
                self._values += value.encode(errors="surrogatepass") + _END_OF_VALUE
            number |= self._last_offset << _SHAPE_BITS
        return votes << _VOTE_SHIFT | number

    def form(self, key: str, entry: int) -> Form:
        cuts, kind, reach, derived = self._shapes[entry & _SHAPES]
        values, at = self._values, entry >> _SHAPE_BITS & _VALUES
        value = values[at : values.find(_END_OF_VALUE, at)].decode(errors="surrogatepass") if at else ""
        return tuple.__new__(Form, (key, cuts, kind, value, reach, derived))


class FormTable(Mapping[str, Form]):
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.entries: MutableMapping[str, int] = {}

    def __getitem__(self, key: str) -> Form:
        return self._catalogue.form(key, self.entries[key])

    def __contains__(self, key: object) -> bool:
        return key in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def get(self, key: str) -> Form | None:  # type: ignore[override]
        entry = self.entries.get(key)
        return None if entry is None else self._catalogue.form(key, entry)

    def put(self, form: Form, votes: int = 0) -> None:
        self.entries[form.key] = self._catalogue.entry(form, votes)
        if len(self.entries) > MOST_IN_A_DICT:
            self._pack()

    def take_over(self, other: "FormTable") -> None:
        """`other` shares this one's catalogue, and is used up. A key in both keeps either's form."""
        fewer, self.entries = sorted((self.entries, other.entries), key=len)
        other.entries = {}
        if len(self) + len(fewer) > MOST_IN_A_DICT:
            self._pack()
        self.entries.update(fewer)

    def keys_shared_with(self, other: "FormTable") -> Iterator[str]:
        fewer, more = sorted((self.entries, other.entries), key=len)
        return filter(more.__contains__, fewer)

    def votes(self, key: str) -> int:
        return self.entries[key] >> _VOTE_SHIFT

    def vote(self, key: str, votes: int) -> None:
        self.entries[key] += votes << _VOTE_SHIFT

    def _pack(self) -> None:
        if isinstance(loose := self.entries, dict):
            self.entries = PackedNumbers()
            self.entries.update(loose)
