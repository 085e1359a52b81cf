"""What YAML and TOML share: keys, comments, and values that may only refer to another."""

import re

from scrubgate.parser.formats.data.fields import Fields
from scrubgate.parser.formats.data.keys import Names
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_KEY
from scrubgate.wire import Hint

_MAX_PATH_CHARS = 1024
# `token: ${{ secrets.TOKEN }}` holds no token, and nor does `id-token: write`.
_REFERENCE = re.compile(
    r"\$?\{\{[\w .|-]++\}\}|\$\{[\w.]++\}|\$\([\w.]++\)|\$[A-Z][A-Z_]*+"
    r"|read|write|inherit|(?:0\.0\.0\.0|127\.0\.0\.1|localhost):\d++"
)


def under(above: Hint, key: str) -> Hint:
    return Hint(ROLE_FIELD, key, (f"{above.path}.{key}" if above.path else key)[:_MAX_PATH_CHARS], above.kind)


class Settings:
    def __init__(self, visitor: Visitor) -> None:
        self.fields = Fields(visitor)
        self.key = Names(visitor, Hint(ROLE_KEY)).clean
        # Anchors and tags. What replaces part of one is digits, which are legal there.
        self.name = Names(visitor, VOCABULARY).clean

    def value(self, text: str, hint: Hint, *, is_typed: bool) -> str:
        if _REFERENCE.fullmatch(text):
            return self.fields.text(text, Hint(ROLE_CODE))
        return self.fields.text_or_date(text, hint) if is_typed else self.fields.text(text, hint)
