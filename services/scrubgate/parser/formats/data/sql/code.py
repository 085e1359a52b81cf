"""The names, literals and comments of statements. A name is cleaned once, so it is alike in all."""

import re
from collections.abc import Collection, Mapping, Sequence

from scrubgate.parser.formats.data.fields import NUMBER, Fields
from scrubgate.parser.formats.data.keys import Names
from scrubgate.parser.formats.data.sql.tokens import (
    LITERALS,
    Dialect,
    Token,
    respelled,
    string_value,
)
from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_IDENTIFIER
from scrubgate.wire import Hint

_COMMENT = re.compile(r"(?s)(?:--|#)[^\r\n]*+(?:\s*+(?:--|#)[^\r\n]*+|(?!))*+|/\*(.*?)(?:\*/|\Z)")
# pg_dump's heading for each object. `Name:` would make a person of every table.
_HEADING = re.compile(
    r"(?m)(?<=^-- )((?:Data for )?Name: [^;]*+; Type: [A-Z ]++; Schema: [^;]*+; Owner: )([^\r\n]*+)"
)
_BYTEA = re.compile(r"\\x(?:[0-9a-fA-F]{2})*+")
_BUILT_IN_ROLE = re.compile(r"(?i)-?|postgres|root|public|dbo|sa|pg_\w+|current_user|session_user|if|group")
_BEFORE_A_ROLE = (
    ["OWNER", "TO"],
    ["DEFINER", "="],
    ["CREATE", "ROLE"],
    ["ALTER", "ROLE"],
    ["CREATE", "USER"],
    ["FOR", "ROLE"],
)
_WORD = re.compile(r"\w+")
_NOT_NAMES = {"CAST", "TEXT", "VARCHAR", "CHARACTER", "VARYING", "ANY", "ARRAY", "NOT", "IN", "LIKE"}
_MAX_TOKENS_BACK = 256


class Code:
    def __init__(self, visitor: Visitor, fields: Fields, dialect: Dialect, declared: Collection[str]) -> None:
        self._fields = fields
        self._dialect = dialect
        self._declared = {name.lower(): name for name in declared}
        self._clean: dict[str, str] = {}
        self._names = Names(visitor, Hint(ROLE_IDENTIFIER))
        self._roles = Names(visitor, Hint(ROLE_IDENTIFIER, kind="username"))
        self._words = Names(visitor, VOCABULARY)

    def name(self, name: str, *, is_quoted: bool = True) -> str:
        """Any other bare word than a table or a column is most likely the language's own."""
        spelling = self._declared.get(name.lower(), name)
        if spelling not in self._clean:
            names = self._names if is_quoted or name.lower() in self._declared else self._words
            self._clean[spelling] = names.clean(spelling)
        return self.known_name(name)

    def known_name(self, name: str) -> str:
        """Hands nothing over, so it may be asked where the visitor's answers have led."""
        spelling = self._declared.get(name.lower(), name)
        clean = self._clean.get(spelling, spelling)
        return name if clean == spelling else clean

    def cleaned(
        self,
        tokens: Sequence[Token],
        columns: Sequence[tuple[int, Hint]] = (),
        known: Mapping[int, Hint] | None = None,
    ) -> list[Token]:
        """One for one. `columns` tells where in the statement each is declared, `known` what a literal is."""
        clean = []
        for index, token in enumerate(tokens):
            if token.kind in LITERALS:
                hint = (known or {}).get(index) or _hint_of(tokens, index, columns)
                text = self._literal(token, hint, tokens[index - 1].word)
            elif token.kind in ("name", "word"):
                text = self._identifier(token, is_a_role=_is_a_role(tokens, index))
            else:
                text = token.text
            clean.append(Token(self.gap(token.gap), token.kind, text))
        return clean

    def gap(self, gap: str) -> str:
        return _COMMENT.sub(self._comment, gap) if gap.strip() else gap

    def _comment(self, found: re.Match[str]) -> str:
        if found[1] is not None:
            return f"/*{self._fields.comment(found[1])}{found[0][2 + len(found[1]) :]}"
        if not (heading := _HEADING.search(found[0])):
            return self._fields.comment(found[0])
        names = _WORD.sub(lambda word: self.name(word[0], is_quoted=False), heading[1]) + self._role(
            heading[2]
        )
        return (
            self._fields.comment(found[0][: heading.start()])
            + names
            + self._fields.comment(found[0][heading.end() :])
        )

    def _role(self, name: str) -> str:
        return name if _BUILT_IN_ROLE.fullmatch(name) else self._roles.clean(name)

    def _identifier(self, token: Token, *, is_a_role: bool) -> str:
        clean = self._role(token.name) if is_a_role else self.name(token.name, is_quoted=token.kind == "name")
        if clean == token.name:
            return token.text
        quote = "`" if self._dialect is Dialect.MYSQL else '"'
        return quote + clean.replace(quote, quote * 2) + quote

    def _literal(self, token: Token, hint: Hint, previous: str) -> str:
        if token.kind == "number":
            clean = self._fields.numeral(token.text, hint)
            return (
                clean
                if clean == "null" or NUMBER.fullmatch(clean)
                else "'{}'".format(clean.replace("'", "''"))
            )
        if token.kind == "blob":
            data = blob_value(token.text)
            clean_data = self._fields.blob(data, hint)
            return token.text if clean_data == data else blob_literal(token.text, clean_data)
        value = bytea_or_text(string_value(token.text, self._dialect))
        if isinstance(value, bytes):
            return respelled(token.text, f"\\x{self._fields.blob(value, hint).hex()}", self._dialect)
        if token.text[0] == "$" and previous in ("AS", "DO"):  # A function's body, in any language.
            clean = self._fields.text(value, Hint(ROLE_CODE))
        elif value.lower() in self._declared:  # SQLite takes a name in single quotes too.
            clean = self.name(value)
        else:
            clean = self._fields.text_or_date(value, hint)
        return token.text if clean == value else respelled(token.text, clean, self._dialect)


def blob_value(literal: str) -> bytes:
    return bytes.fromhex(literal[2:].rstrip("'"))


def bytea_or_text(value: str) -> str | bytes:
    return bytes.fromhex(value[2:]) if _BYTEA.fullmatch(value) else value


def blob_literal(like: str, data: bytes) -> str:
    return f"0x{data.hex().upper()}" if like[0] == "0" and data else f"X'{data.hex().upper()}'"


def _is_a_role(tokens: Sequence[Token], index: int) -> bool:
    before = [token.word for token in tokens[max(0, index - 2) : index]]
    return before in _BEFORE_A_ROLE or (tokens[0].word, *before[-1:]) in (("GRANT", "TO"), ("REVOKE", "FROM"))


def _hint_of(tokens: Sequence[Token], index: int, columns: Sequence[tuple[int, Hint]]) -> Hint:
    """A literal is labelled by the column whose default it is, by its alias, or by the word before it."""
    before = [token.word for token in tokens[max(0, index - 4) : index]]
    if before[-1:] == ["DEFAULT"] or before[-2:] == ["DEFAULT", "("]:
        return next((hint for start, hint in reversed(columns) if start <= index), Hint(ROLE_FIELD))
    if index + 2 < len(tokens) and tokens[index + 1].word == "AS":
        return Hint(ROLE_FIELD, tokens[index + 2].name)
    if tokens[index].kind == "string" and "IDENTIFIED" in before and before[-1] in ("BY", "AS"):
        return Hint(ROLE_FIELD, "password")
    if tokens[index].kind == "string" and index and tokens[index - 1].kind == "word" and before[-1] != "LIKE":
        return Hint(ROLE_FIELD, tokens[index - 1].text)
    return Hint(ROLE_FIELD, _compared_with(tokens, index))


def _compared_with(tokens: Sequence[Token], index: int) -> str:
    is_compared = False
    for at in range(index - 1, max(index - _MAX_TOKENS_BACK, -1), -1):
        token = tokens[at]
        is_compared = is_compared or token.word in ("=", "IN", "LIKE")
        if token.kind in ("name", "word") and token.word not in _NOT_NAMES:
            return token.name if is_compared and not _is_a_bound(tokens, at, index) else ""
    return ""


def _is_a_bound(tokens: Sequence[Token], name: int, literal: int) -> bool:
    """`age <= 120`, `length(phone) = 10` and `email LIKE '%@%'` name no one."""
    marks = {token.word for token in tokens[name + 1 : literal]}
    is_measured = tokens[literal].kind == "number" and ")" in marks
    return is_measured or bool(marks & {"<", ">"}) or ("LIKE" in marks and "%" in tokens[literal].text)
