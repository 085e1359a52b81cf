"""What one member of an object says about another: the name of a value, or the columns of rows."""

from collections.abc import Callable, Iterator

from scrubgate.parser.formats.table.layout import starts_another_table

# Best first: `{"type": "text", "name": "Phone"}` is a phone.
_NAMING_KEYS = (
    "question",
    "field",
    "fieldname",
    "field_name",
    "label",
    "name",
    "key",
    "title",
    "system",
    "type",
)
_VALUE_KEYS = {"value", "values", "answer", "answers", "oldvalue", "newvalue", "old_value", "new_value"}
# These hold a value only in a record of changes, beside `field`.
_CHANGE_KEYS = {"old", "new", "before", "after", "from", "to", "fromstring", "tostring"}
_COLUMNS_KEYS = {"columns", "cols", "column_names", "columnnames", "header", "headers", "fields"}
_ROWS_KEYS = {"data", "rows", "values"}
_TELLING_KEYS = {*_NAMING_KEYS, *_VALUE_KEYS, *_CHANGE_KEYS, *_COLUMNS_KEYS, *_ROWS_KEYS}


class Siblings:
    """`ahead` gives the tokens from the current value on, up to a limit, without passing them."""

    def __init__(self, ahead: Callable[[], Iterator[str]], decoded: Callable[[str], str]) -> None:
        self._ahead = ahead
        self._decoded = decoded
        self._names: dict[str, str] = {}
        self._columns: list[str] = []
        self._has_looked_ahead = False

    def of(self, key: str, token: str) -> tuple[str, list[str]]:
        """The name given to the value that starts with `token`, or the columns of its rows."""
        key = key.lower()
        if key not in _TELLING_KEYS:
            return "", []
        if key in _NAMING_KEYS or key in _COLUMNS_KEYS:
            self._note(key, _value(self._ahead()) if token == "[" else [token])
            return "", []
        if key in _ROWS_KEYS and token == "[" and (first_row := self._first_row()) is not None:
            if not self._columns:
                self._look_ahead()
            return "", self._columns or (first_row if starts_another_table(first_row) else [])
        if key in _VALUE_KEYS or (key in _CHANGE_KEYS and "field" in self._names):
            if self._names.keys() <= {"type"}:
                self._look_ahead()
            return next((self._names[each] for each in _NAMING_KEYS if each in self._names), ""), []
        return "", []

    def _note(self, key: str, value: list[str]) -> None:
        if key in _NAMING_KEYS and value[0].startswith('"') and (name := self._decoded(value[0][1:-1])):
            self._names.setdefault(key, name)
        elif key in _COLUMNS_KEYS and value[0] == "[":
            self._columns = self._elements(value)

    def _look_ahead(self) -> None:
        if self._has_looked_ahead:
            return
        self._has_looked_ahead = True
        tokens = self._ahead()
        _value(tokens)
        while next(tokens, "") == "," and (key := next(tokens, "")) and next(tokens, "") == ":":
            self._note(key[1:-1].lower(), _value(tokens) or [""])

    def _first_row(self) -> list[str] | None:
        tokens = self._ahead()
        next(tokens)
        if next(tokens, "") != "[":
            return None
        tokens = self._ahead()
        next(tokens)
        return self._elements(_value(tokens))

    def _elements(self, array: list[str]) -> list[str]:
        """Each element's text. An object goes by its name."""
        tokens = iter(array[1:])
        names = []
        while (element := _value(tokens)) and element != ["]"]:
            naming = (
                at + 2 for at, each in enumerate(element[:-2]) if each[1:-1] in ("name", "label", "field")
            )
            name = element[next(naming, 0)]
            names.append(self._decoded(name[1:-1]) if name.startswith('"') else "")
            next(tokens, "")
        return names


def _value(tokens: Iterator[str]) -> list[str]:
    value = []
    depth = 0
    for token in tokens:
        value.append(token)
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if depth <= 0:
            break
    return value
