"""Names that other places refer to. Each is read once a file, so that the references stay in step."""

import re

from scrubgate.parser.walk import VOCABULARY, Visitor, edited
from scrubgate.v1.common_pb2 import ROLE_IDENTIFIER
from scrubgate.wire import Hint

_GENERATED = re.compile(
    r"(?:Sheet|Table|Tabelle|Feuille|Hoja|Foglio|Object|Image|Picture|graphics|Frame|Section|Shape|Chart"
    r"|Slide|Form|Bookmark|DataPilot|PlaceHolder|CustomShape|TextShape|Text Box|Rectangle"
    r"|Title|Group) ?[\d_]*|page\d*|Illustration|Text|Drawing|Figure|local-table"
    r"|_(?:Toc|Ref|Hlk|GoBack|_[A-Z][A-Za-z_]+__?)[\d_]*"
)
# A style's name spells a space as `_20_`.
_ESCAPE = re.compile(r"_(?:[2-7][0-9a-f]|[89a-f][0-9a-f]{1,3}|20[0-9a-f]{2})_")


class Names:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._names = {"": ""}
        self._taken: set[str] = set()
        self._words: dict[str, str] = {}

    def clean(self, name: str) -> str:
        """The name of a sheet, range, bookmark, variable or shape."""
        if name not in self._names:
            clean = wanted = self._read(name)
            while clean in self._taken:
                clean = f"{wanted}_{len(self._taken) + len(clean)}"
            self._taken.add(clean)
            self._names[name] = clean
        return self._names[name]

    def _read(self, name: str) -> str:
        edits = self._visitor.edits(name, VOCABULARY if _GENERATED.fullmatch(name) else Hint(ROLE_IDENTIFIER))
        # Each kind of name forbids other marks. Those that it has already are allowed.
        forbidden = re.compile(rf"[^\w{re.escape(name)}]")
        legal = (
            edit._replace(replacement=forbidden.sub("_", edit.replacement.strip("[]"))) for edit in edits
        )
        return edited(name, legal) or "_"

    def word(self, word: str) -> str:
        """The name of a style or a font, or any other piece of the format's vocabulary."""
        if word not in self._words:
            plain = _ESCAPE.sub(" ", word)
            clean = self._visitor.text(plain, VOCABULARY)
            if clean == plain:
                clean = word
            elif plain != word:
                clean = clean.replace(" ", "_20_")
            # An XML name cannot start with a digit.
            self._words[word] = f"n{clean}" if clean[:1].isdigit() and word[:1].isalpha() else clean
        return self._words[word]
