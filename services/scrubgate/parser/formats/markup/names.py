"""Names of elements, attributes and entities."""

import re

from scrubgate.parser.walk import Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER
from scrubgate.wire import Hint

_ILLEGAL = re.compile(r"[^A-Za-z0-9_.-]")


class Names:
    """Reads each name once a file and always rewrites it alike, so that tags still pair up."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._clean = {"": "", "xml": "xml", "xmlns": "xmlns"}
        self._replacements: set[str] = set()

    def clean(self, name: str) -> str:
        if ":" in name:
            return ":".join(map(self.clean, name.split(":")))
        if name not in self._clean:
            self._clean[name] = self._read(name)
        return self._clean[name]

    def _read(self, name: str) -> str:
        edits = self._visitor.edits(name, Hint(ROLE_IDENTIFIER))
        if not edits:
            return name
        legal = (edit._replace(replacement=_ILLEGAL.sub("_", edit.replacement.strip("[]"))) for edit in edits)
        clean = edited(name, legal)
        if not clean[:1].isalpha():
            clean = f"_{clean}"
        # Two attributes of one element may not end up with the same name.
        if clean in self._replacements:
            clean += f"_{len(self._replacements)}"
        self._replacements.add(clean)
        return clean
