"""The fields of a form. Only those that a page shows are kept."""

from typing import Any

from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.syntax import Dict, Ref, string_of
from scrubgate.parser.formats.pdf.workshop import Workshop
from scrubgate.v1.common_pb2 import ROLE_FIELD
from scrubgate.wire import Hint

_DEEPEST = 32
_PASSWORD = 1 << 13


class Fields:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop, self._original, self._copier = workshop, workshop.original, workshop.copier
        self._roots: list[Node] = []

    def label(self, source: Any) -> str:
        original = self._original
        return original.text(original.inherited(source, "TU")) or original.text(
            original.inherited(source, "T")
        )

    def typed(self, source: Any) -> str | None:
        """The value of a text field."""
        original = self._original
        if original.name(original.inherited(source, "FT")) != "Tx":
            return None
        if int(original.number(original.inherited(source, "Ff"))) & _PASSWORD:
            return ""
        value = original.inherited(source, "V")
        return original.text(original.stream(value) or value)

    def add(self, source: Any, node: Node, typed: str | None) -> None:
        """Gives a widget its value, and its place under the fields above it."""
        original = self._original
        is_typed_here = typed is not None
        for _ in range(_DEEPEST):
            entries = original.dictionary(source)
            if typed is not None and "V" in entries:
                node.value["V"], typed = string_of(typed), None
            elif original.name(original.inherited(source, "FT")) != "Sig" and not is_typed_here:
                node.value |= {
                    key: self._choice(entries.get(key), self.label(source)) for key in ("V", "Opt")
                }
            source = entries.get("Parent")
            if not (isinstance(source, Ref) and original.dictionary(source)):
                break
            child, node = node, self._copier.link(source)
            is_known = node.value is not None
            if not is_known:
                node.value = self._copier.entries(source, "field") | {"Kids": []}
            child.value["Parent"] = node
            node.value.setdefault("Kids", []).append(child)
            if is_known:
                return
        self._roots.append(node)

    def form(self) -> Dict | None:
        if not self._roots:
            return None
        source, standard = (
            self._original.dictionary(self._original.catalog, "AcroForm"),
            self._workshop.fonts.standard,
        )
        return {
            "Fields": self._roots,
            "NeedAppearances": self._copier.plain(source.get("NeedAppearances")),
            "Q": self._copier.plain(source.get("Q")),
            "DA": self._copier.copy(source.get("DA"), "appearance") or b"/Helv 0 Tf 0 g",
            "DR": {"Font": {"Helv": standard("Helvetica"), "ZaDb": standard("ZapfDingbats")}},
        }

    def _choice(self, source: Any, label: str) -> Any:
        value = self._original.get(source)
        if isinstance(value, list):
            return [self._choice(each, label) for each in value]
        if isinstance(value, str):
            return self._copier.state(value)
        return self._copier.text(value, Hint(ROLE_FIELD, label, label))
