"""Carries objects into the new file, key by key, and hands every string and odd name to the visitor."""

import re
from collections import deque
from collections.abc import Callable
from functools import cache
from typing import Any

from scrubgate.parser.formats.pdf import allowlist
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.syntax import Dict, Name, Ref, are_numbers, operations, spelled, string_of
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_IDENTIFIER, ROLE_KEY, ROLE_PROSE
from scrubgate.wire import Hint

DEVICE_SPACES = {1: "DeviceGray", 3: "DeviceRGB", 4: "DeviceCMYK"}

_AUTHOR = Hint(ROLE_FIELD, "author", "author", "name")
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)((?:\d\d){0,3}(?:Z|[-+]\d\d'?\d\d'?)?)")
_VIEW = re.compile(r"XYZ|Fit(?:B?[HV]?|R)")
_MOVES = ("NextPage", "PrevPage", "FirstPage", "LastPage")
_CALCULATOR_WORD = re.compile(
    rb"[{}]|[-+]?[\d.]+(?:[eE][-+]?\d+)?|\b(?:abs|add|atan|ceiling|cos|cv[ir]|i?div|exp|floor|ln|log|mod|mul|neg"
    rb"|round|sin|sqrt|sub|truncate|and|bitshift|eq|false|[gl][et]|ne|not|x?or|true|if|ifelse|copy|dup|exch"
    rb"|index|pop|roll)\b"
)


class Copier:
    def __init__(self, original: Original, visitor: Visitor) -> None:
        self._original, self._visitor = original, visitor
        # Pages, annotations and fields. One that is never filled in is written as null.
        self.linked: dict[Ref, Node] = {}
        self.has_scripts = False
        self._nodes: dict[tuple[Ref, str], Node] = {}
        self._waiting: deque[tuple[Node, Ref, str]] = deque()
        self._clean = cache(visitor.text)
        self._destinations = {
            **{
                key.encode("latin_1"): to
                for key, to in original.dictionary(original.catalog, "Dests").items()
            },
            **{
                key: to
                for key, to in original.tree(original.get(original.catalog, "Names", "Dests"))
                if isinstance(key, bytes)
            },
        }
        self._rules: dict[str, Callable[[Any], Any]] = {
            "plain": self.plain,
            "name": self.name,
            "typeface": lambda value: self.name(value, allowlist.STANDARD_TYPEFACE),
            "state": self.state,
            "tag": self.tag,
            "text": lambda value: self.text(value, Hint(ROLE_PROSE)),
            "key": lambda value: self.text(value, Hint(ROLE_KEY)),
            "author": lambda value: self.text(value, _AUTHOR),
            "language": self._language,
            "date": self._date,
            "appearance": self._appearance,
            "link": self.link,
            "destination": self.destination,
            "action": self.action,
            "colours": self.colours,
        }

    def entries(self, source: Any, kind: str) -> Dict:
        entries = self._original.dictionary(source)
        self.has_scripts |= bool(self._original.get(entries, "AA"))
        rules = allowlist.KINDS[kind]
        return {key: self.copy(value, rules[key]) for key, value in entries.items() if key in rules}

    def copy(self, source: Any, rule: str) -> Any:
        if rule in self._rules:
            return self._rules[rule](source)
        if isinstance(source, Ref) and isinstance(self._original.get(source), dict | list):
            # Queued, because a chain of bookmarks is longer than Python's stack is deep.
            if (source, rule) not in self._nodes:
                self._nodes[source, rule] = Node()
                self._waiting.append((self._nodes[source, rule], source, rule))
            return self._nodes[source, rule]
        value = self._original.get(source)
        if isinstance(value, list):
            return [self.copy(each, rule) for each in value]
        if isinstance(value, bytes):
            return self.text(value, Hint(ROLE_PROSE))
        return self.entries(value, rule) if isinstance(value, dict) else self.plain(value)

    def node(self, source: Any, rule: str) -> Node:
        copy = self.copy(source, rule)
        return copy if isinstance(copy, Node) else Node(copy)

    def finish(self) -> None:
        while self._waiting:
            node, source, kind = self._waiting.popleft()
            node.value = self.copy(self._original.get(source), kind)
            if kind in allowlist.KINDS_WITH_DATA and self._original.is_stream(source):
                data = self._original.stream(source)
                if node.value.get("FunctionType") == 4:
                    data = b" ".join(_CALCULATOR_WORD.findall(re.sub(rb"%[^\r\n]*", b"", data)))
                node.fill(node.value, data)

    def plain(self, source: Any) -> Any:
        value = self._original.get(source)
        if isinstance(value, list):
            return [self.plain(each) for each in value]
        return value if isinstance(value, int | float) else None

    def text(self, source: Any, hint: Hint) -> bytes | None:
        text = self._original.text(source)
        return string_of(self._clean(text, hint)) if isinstance(self._original.get(source), bytes) else None

    def name(
        self, source: Any, standard: re.Pattern[str] = allowlist.STANDARD_NAME, hint: Hint = VOCABULARY
    ) -> Any:
        value = self._original.get(source)
        if isinstance(value, list):
            return [self.name(each) for each in value]
        if not isinstance(value, Name):
            return None
        text = self._original.text(value.encode("latin_1"))
        clean = text if standard.fullmatch(text) else self._clean(text, hint)
        return value if clean == text else clean.encode().decode("latin_1")

    def state(self, source: Any) -> Any:
        """A tick box's value, which its author chose."""
        return self.name(source, hint=Hint(ROLE_IDENTIFIER))

    def tag(self, source: Any) -> str:
        name = self._original.name(source)
        role = self._original.name(self._original.catalog, "StructTreeRoot", "RoleMap", name)
        return next(filter(allowlist.STANDARD_TAG.fullmatch, (name, role)), "Span")

    def link(self, source: Any) -> Any:
        if isinstance(value := self._original.get(source), list):
            return [self.link(each) for each in value if isinstance(each, Ref)]
        return self.linked.setdefault(source, Node()) if isinstance(source, Ref) else None

    def destination(self, source: Any) -> list[Any] | None:
        """A named destination is written out in full, so that its name can go."""
        value = self._original.get(source)
        if isinstance(value, str | bytes):
            value = self._destinations.get(value.encode("latin_1") if isinstance(value, str) else value)
        match self._original.array(value) or self._original.array(value, "D"):
            case [Ref() as page, Name() as view, *place] if _VIEW.fullmatch(view):
                return [self.link(page), view, *self.plain(place)]
        return None

    def action(self, source: Any) -> Dict | None:
        entries = self._original.dictionary(source)
        match self._original.name(entries, "S"):
            case "URI" if address := self._original.text(entries, "URI"):
                return {"S": "URI", "URI": self._clean(address, Hint(ROLE_CODE)).encode(errors="replace")}
            case "GoTo" if destination := self.destination(entries.get("D")):
                return {"S": "GoTo", "D": destination}
            case "Named" if (move := self._original.name(entries, "N")) in _MOVES:
                return {"S": "Named", "N": move}
            case "JavaScript":
                self.has_scripts = True
        return None

    def colours(self, source: Any) -> Any:
        """A profile can name its maker's machine, so the device's own space stands for it."""
        original = self._original
        items = original.array(source)
        match [original.name(items[0]), *items[1:]] if items else [original.name(source)]:
            case [("DeviceRGB" | "DeviceCMYK" | "Pattern") as name]:
                return name
            case ["ICCBased", profile]:
                return DEVICE_SPACES.get(int(original.number(profile, "N")), "DeviceRGB")
            case [("CalGray" | "CalRGB" | "Lab") as name, calibration]:
                return [name, self.entries(calibration, "calibration")]
            case ["Pattern", base]:
                return ["Pattern", self.colours(base)]
            case ["Indexed", base, highest, table]:
                data = original.stream(table) or original.get(table)
                data = data[: 4 * (int(original.number(highest)) + 1)] if isinstance(data, bytes) else b""
                return ["Indexed", self.colours(base), self.plain(highest), data]
            case [("Separation" | "DeviceN") as name, inks, alternate, tint, *_]:
                return [name, self.name(inks), self.colours(alternate), self.copy(tint, "function")]
        return "DeviceGray"

    def _language(self, source: Any) -> bytes | None:
        code = re.fullmatch(r"[A-Za-z]{2,3}(?:-[A-Za-z]{2})?", self._original.text(source))
        return code[0].encode() if code else None

    def _date(self, source: Any) -> bytes | None:
        if not (date := _DATE.match(self._original.text(source))):
            return None
        day = self._clean("-".join(date.groups()[:3]), Hint(ROLE_FIELD, "date"))
        if re.fullmatch(r"\d{4}", day):
            return f"D:{day}0101".encode()
        return f"D:{day.replace('-', '')}{date[4]}".encode() if re.fullmatch(r"[-\d]{10}", day) else None

    def _appearance(self, source: Any) -> bytes:
        """How a field writes what is typed into it: its size and colour, in one of the form's two fonts."""
        kept = []
        for operator, operands in operations(self._original.text(source).encode()):
            if operator == b"Tf" and are_numbers(operands[1:], 1):
                font = b"/ZaDb" if operands[0] == "ZaDb" else b"/Helv"
                kept += [font, spelled(operands[1]), operator]
            elif operator in (b"g", b"rg", b"k") and are_numbers(operands):
                kept += [*map(spelled, operands), operator]
        return b" ".join(kept)
