"""Address lists, as the standard defines them and as Notes, Exchange and people write them.

The stdlib's parsers drop or guess at what they do not understand. Here every word ends up in a name
or in an address, so nothing goes unread, and a changed list is written afresh as a valid one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from scrubgate.parser.formats.mail.fields import ENCODED_WORD, decode_words, phrase, unstructured
from scrubgate.parser.formats.mail.reading import Reader, valid_address
from scrubgate.parser.visitors import Rehearsal

_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_TOKEN = re.compile(
    rf"""
    (?P<comment>\((?:[^()\\]|\\.|\([^()]*+\)|(?!))*+\))
  | <(?P<angle>[^<>]*+)>
  | (?P<route>(?<=>)@[^\s,;<>]*+|(?<=\S\s)@[ ][\w-]++(?![.@]))
  | \[(?i:mailto|smtp):(?P<linked>[^\[\]]*+)\]
  | (?P<separator>[,;:])
  | (?P<word>(?i:mailto:|smtp:)?(?:{ENCODED_WORD}|{_QUOTED}|\\.|@\[[\w.:]*+\]|[^\s,;:<>"(\\]|(?!))++|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
_SCHEME = re.compile(r"^(?:mailto|smtp):", re.IGNORECASE)
_NOTES = re.compile(r"(?P<name>[^/@]++)(?:(?:/[^/@]++|(?!))++(?:@[^@]++|(?!))*+|(?<=\w)(?:@[\w-]++|(?!))++)")
_ARCHIVED = re.compile(r"\S+ at \S+\.\w+")
_NAME_PIECE = re.compile(r"""[^\s()<>\[\]"',;:*@]++(?:'[^\s()<>\[\]"',;:*@]++)?@[^\s()<>\[\]"',;]*+|[()]""")
_NAME_BORDER = " \t\"'*-,:<>[]"
_GENERIC = re.compile(
    r"e-?mail(?: \d)?|undisclosed[ .-]recipients?|recipient list (?:suppressed|not shown)|mailing list",
    re.IGNORECASE,
)
_GIVEN_NAME = re.compile(r"\S+(?: \w\.?)?")


@dataclass(repr=False)
class _Entry:
    words: list[str] = field(default_factory=list)
    comments: list[str] = field(default_factory=list)
    address: str | None = None
    is_bracketed: bool = False
    follows_comma: bool = False

    @property
    def name(self) -> str:
        name = _plain(" ".join(self.words))
        comments = [_plain(comment) for comment in self.comments]
        if not name and comments:
            name = comments.pop(0)[1:-1].strip()
        return " ".join((name, *comments))


def clean_addresses(value: str, reader: Reader, *, is_standard: bool) -> str:
    """`is_standard` is false for headers such as X-To, where a bare name is at home."""
    entries = _with_surnames_joined([each for entry in _entries(value, reader) for each in _resolved(entry)])
    written = []
    for entry in entries:
        with reader.person():
            written.append(_written(entry, reader, is_standard))
    return ", ".join(filter(None, written))


def mailboxes_in(value: str) -> list[tuple[str, str]]:
    """Each name with its address. Either may be empty."""
    entries = _entries(value, Reader(Rehearsal(), ""))
    joined = _with_surnames_joined([each for entry in entries for each in _resolved(entry)])
    return [(entry.name, entry.address or "") for entry in joined]


def _plain(words: str) -> str:
    return re.sub(r'\\(.)|"', lambda found: found[1] or "", decode_words(words)).strip()


def _entries(value: str, reader: Reader) -> Iterator[_Entry]:
    entry = _Entry()
    for token in _TOKEN.finditer(value):
        if token["comment"]:
            entry.comments.append(token[0])
            continue
        if token["route"]:
            # Notes adds its own domain after an address. It is left out.
            reader.changed = True
            continue
        if token["separator"] or entry.is_bracketed:
            yield entry
            entry = _Entry(follows_comma=token[0] == ",")
        if token["word"]:
            entry.words.append(_SCHEME.sub("", token[0]))
        elif not token["separator"]:
            entry.address = _SCHEME.sub("", decode_words(token["angle"] or token["linked"] or "").strip())
            entry.is_bracketed = True
    yield entry


def _resolved(entry: _Entry) -> Iterator[_Entry]:
    """Finds the addresses that have no angle brackets."""
    text = _plain(" ".join(entry.words))
    addresses = [word for word in entry.words if "@" in decode_words(word)]
    if entry.is_bracketed:
        if not entry.words and (notes := _NOTES.fullmatch(entry.address or "")) and " " in notes["name"]:
            entry.words = [notes["name"]]
    elif (notes := _NOTES.fullmatch(text)) and " " in notes["name"].strip():
        entry.words, entry.address = [notes["name"]], text
    elif _ARCHIVED.fullmatch(text) or text.startswith(("/", "@")):
        entry.words, entry.address = [], text
    elif addresses:
        entry.words = [word for word in entry.words if "@" not in decode_words(word)]
        entry.address, *others = (decode_words(address).strip("'") for address in addresses)
        yield entry
        yield from (_Entry(address=address) for address in others)
        return
    if entry.words or entry.comments or entry.address is not None:
        yield entry


def _with_surnames_joined(entries: list[_Entry]) -> list[_Entry]:
    """Exchange writes `Doe, Jane <...>` without quotes."""
    joined: list[_Entry] = []
    for entry in entries:
        last = joined[-1] if joined else None
        if last and entry.follows_comma and _is_surname_of(last, entry):
            entry.words = [*last.words[:-1], f"{last.words[-1]},", *entry.words]
            joined.pop()
        joined.append(entry)
    return joined


def _is_surname_of(last: _Entry, entry: _Entry) -> bool:
    if last.address is not None or last.comments or not last.words or re.search('[",]', "".join(last.words)):
        return False
    if (entry.address or "").startswith("/"):
        return True
    is_given_name = bool(_GIVEN_NAME.fullmatch(" ".join(entry.words))) and '"' not in entry.words[0]
    if entry.address is None:
        return is_given_name and len(last.words) == 1
    return bool(entry.words) and (is_given_name or len(last.words) == 1)


def _written(entry: _Entry, reader: Reader, is_standard: bool) -> str:
    name = clean_name(entry.name, reader)
    address = entry.address
    if address is None or _GENERIC.fullmatch(address.rstrip(":; ")):
        # In a standard header, a name with no address can only be an empty group.
        return name and phrase(name) + (":;" if is_standard else "")
    is_internet = "@" in address and not (_NOTES.fullmatch(address) and re.search("[ /]", address))
    if address:
        is_email = is_standard or (is_internet and not address.startswith(("/", "@")))
        address = reader.read(address, "email" if is_email or _ARCHIVED.fullmatch(address) else "id")
        address = valid_address(address) if is_standard else unstructured(address)
    if name:
        return f"{phrase(name)} <{address}>" if address else f"{phrase(name)}:;"
    return f"<{address}>" if entry.is_bracketed else address


def clean_name(name: str, reader: Reader) -> str:
    """A display name may hold an address and remarks in parentheses. Each is a value of its own."""
    if (notes := _NOTES.fullmatch(name)) and " " in notes["name"]:
        reader.changed = True
        name = notes["name"]
    pieces: list[str] = []
    position = 0
    for found in _NAME_PIECE.finditer(name) if len(name) < 1000 else ():
        pieces += _bare_name(name[position : found.start()], reader), reader.read(found[0], "email")
        position = found.end()
    return "".join((*pieces, _bare_name(name[position:], reader)))


def _bare_name(text: str, reader: Reader) -> str:
    core = text.strip(_NAME_BORDER)
    return text if _GENERIC.fullmatch(core) else text.replace(core, reader.read(core, "name"), 1)
