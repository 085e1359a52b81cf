"""Forms and their votes by key, at half the memory of a dict of tuples. A person has some seven forms."""

from collections.abc import Iterator, Mapping

from deid_engine.kinds import Kind
from deid_engine.known.forms import Form, Reach

_Shape = tuple[int, Kind, Reach, bool]

_SHAPE_BITS, _VALUE_BITS = 24, 30
_SHAPES, _VALUES, _VOTE_SHIFT = (1 << _SHAPE_BITS) - 1, (1 << _VALUE_BITS) - 1, _SHAPE_BITS + _VALUE_BITS


class Catalogue:
    """What many forms share. An entry is one integer: votes, then the numbers of a value and a shape."""

    def __init__(self) -> None:
        self._shapes: list[_Shape] = []
        self._shape_numbers: dict[_Shape, int] = {}
        self._values = [""]

    def entry(self, form: Form, votes: int) -> int:
        _, cuts, kind, value, reach, derived = form
        shape = (cuts, kind, reach, derived)
        if (number := self._shape_numbers.get(shape)) is None:
            number = self._shape_numbers[shape] = len(self._shapes)
            self._shapes.append(shape)
        if value:
            if value is not self._values[-1]:
                self._values.append(value)
            number |= (len(self._values) - 1) << _SHAPE_BITS
        return votes << _VOTE_SHIFT | number

    def form(self, key: str, entry: int) -> Form:
        cuts, kind, reach, derived = self._shapes[entry & _SHAPES]
        return tuple.__new__(
            Form, (key, cuts, kind, self._values[entry >> _SHAPE_BITS & _VALUES], reach, derived)
        )


class FormTable(Mapping[str, Form]):
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self.entries: dict[str, int] = {}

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

    def votes(self, key: str) -> int:
        return self.entries[key] >> _VOTE_SHIFT

    def vote(self, key: str, votes: int) -> None:
        self.entries[key] += votes << _VOTE_SHIFT
