"""Which system a file came from. Its label is for telling two apart, and never leaves."""

from collections.abc import Mapping
from typing import NamedTuple


class System(NamedTuple):
    label: str
    function: str = ""

    def __repr__(self) -> str:
        return f"System({self.function})"


MESSAGES = System("", "communication")


class Systems:
    def __init__(self, by_prefix: Mapping[str, System]) -> None:
        # Two prefixes with one label are one system, though only one of them may give its function.
        functions = {each.label: each.function for each in by_prefix.values() if each.function}
        named = (
            (_normal(prefix), System(f"named:{each.label}", functions.get(each.label, "")))
            for prefix, each in by_prefix.items()
        )
        self._by_prefix = sorted(named, key=lambda each: -len(each[0]))

    def of(self, path: str, *, is_a_database: bool = False, is_mail: bool = False) -> System:
        """`path` goes on through archives. Mail takes in chat, and the files that a mail carries."""
        normal = _normal(path)
        if named := next((system for prefix, system in self._by_prefix if normal.startswith(prefix)), None):
            return named
        if is_mail:
            return MESSAGES
        return System(f"path:{path if is_a_database else path.partition('/')[0]}")


def _normal(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./").lstrip("/").removesuffix("*").casefold()
