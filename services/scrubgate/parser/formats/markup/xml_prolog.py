"""Comments, processing instructions and the DOCTYPE."""

import re
from functools import partial
from html.entities import html5

from scrubgate.parser.formats.markup import syntaxes
from scrubgate.parser.formats.markup.blobs import edits_with_blobs
from scrubgate.parser.formats.markup.names import Names
from scrubgate.parser.formats.markup.runs import Run, Syntax
from scrubgate.parser.formats.markup.xml_tokens import LITERAL, NAME
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

_DECLARATION = re.compile(
    r"""<\?xml(?:\s+(?:version\s*=\s*["']1\.\d|encoding\s*=\s*["'][\w.-]{1,20}
    |standalone\s*=\s*["'](?:yes|no))["'])*\s*\?>""",
    re.VERBOSE,
)
_INSTRUCTION = re.compile(rf"<\?({NAME})?(.*)\?>", re.DOTALL)
_DOCTYPE_PIECE = re.compile(
    rf"""(?P<comment><!--.*?(?:-->|\Z))|(?P<instruction><\?.*?(?:\?>|\Z))|(?P<literal>{LITERAL})
    |(?P<word>[\w:][\w:.@-]*+)""",
    re.DOTALL | re.VERBOSE,
)
_KEYWORD = re.compile(
    r"(?i:DOCTYPE)|ELEMENT|ATTLIST|ENTITY|ENTITIES|NOTATION|PUBLIC|SYSTEM|[NC]DATA|PCDATA|EMPTY|ANY"
    r"|ID|IDREFS?|NMTOKENS?|REQUIRED|IMPLIED|FIXED"
)
_REFERENCE = re.compile(rf"&({NAME});")
_PREDEFINED = ("amp", "lt", "gt", "quot", "apos")


class Prolog:
    def __init__(self, visitor: Visitor, names: Names) -> None:
        self._visitor = visitor
        self._names = names
        self._entities: set[str] = set()

    def read(self, raw: str, syntax: Syntax, hint: Hint) -> str:
        run = Run()
        self.add_text(run, raw, syntax)
        return run.rewritten(partial(edits_with_blobs, hint=hint, visitor=self._visitor))

    def add_text(self, run: Run, raw: str, syntax: Syntax) -> None:
        """A reference to an entity stays one: its value is read where it is declared."""
        position = 0
        for found in _REFERENCE.finditer(raw):
            if found[1] in self._entities or f"{found[1]};" not in html5:
                run.add_text(raw[position : found.start()], syntax)
                run.add_markup(f"&{self._names.clean(found[1])};", " ")
                position = found.end()
        run.add_text(raw[position:], syntax)

    def comment(self, raw: str) -> str:
        body = raw.removeprefix("<!--").removesuffix("-->")
        hint = Hint(ROLE_CODE if "<" in body else ROLE_PROSE)
        return f"<!--{self.read(body, syntaxes.COMMENT, hint)}-->"

    def instruction(self, raw: str) -> str:
        found = _INSTRUCTION.fullmatch(raw)
        if _DECLARATION.fullmatch(raw):
            return raw
        target, data = found.groups("") if found else ("", raw[2:])
        return f"<?{self._names.clean(target)}{self.read(data, syntaxes.DECLARATION, Hint(ROLE_CODE))}?>"

    def doctype(self, raw: str) -> str:
        self._entities.update(re.findall(rf"<!ENTITY\s++({NAME})", raw))
        self._entities.difference_update(_PREDEFINED)
        last_word = ""

        def piece(found: re.Match[str]) -> str:
            nonlocal last_word
            if found["comment"]:
                return self.comment(found[0])
            if found["instruction"]:
                return self.instruction(found[0])
            if found["literal"]:
                return found[0][0] + self._literal(found[0][1:-1], last_word) + found[0][0]
            last_word = found[0]
            is_fixed = _KEYWORD.fullmatch(last_word) or last_word in _PREDEFINED
            return last_word if is_fixed else self._names.clean(last_word)

        return _DOCTYPE_PIECE.sub(piece, raw)

    def _literal(self, raw: str, after: str) -> str:
        if after in ("PUBLIC", "SYSTEM"):
            return self.read(raw, syntaxes.URI, Hint(ROLE_CODE))
        label = "" if _KEYWORD.fullmatch(after) else after
        return self.read(raw, syntaxes.DECLARATION, Hint(ROLE_FIELD, label, label))
