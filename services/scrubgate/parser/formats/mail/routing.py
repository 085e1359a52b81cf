"""Headers that machines write: message ids, the route a message took, and where it was filed."""

import re

from scrubgate.parser.formats.mail.fields import decode_words, unstructured
from scrubgate.parser.formats.mail.reading import Reader, valid_address

_MESSAGE_ID = re.compile(r"<([^<>]*+)>|(?<![^\s,<>])([^\s,<>@]++@[^\s,<>]++)")
_WORD = r"""[^\s<>()\[\],;="']"""
_TRACE_VALUE = re.compile(
    rf"""
    https?://(?P<site>[^\s/<>?\#]++)(?:/?(?P<page>[^\s<>]++))?
  | (?<!{_WORD})(?:
        (?:mailto:|rfc822;|envelope-from=|smtp\.mailfrom=)?+
        (?P<email>(?=[^\s<>()\[\],;"?]{{0,320}}@)[^\s<>()\[\],;"?]++)(?:\?(?P<query>[^\s<>]++))?
      | (?:id[ ]|user(?:name)?[=:][ ]?|ident=|authenticated[ ](?:sender|user):?[ ]|auth=)(?P<id>{_WORD}++)
      | (?:IPv6:)?
        (?P<address>[0-9a-f]{{0,4}}(?::[0-9a-f.]{{0,15}}){{3,7}}|\d{{1,3}}(?:\.\d{{1,3}}){{3}})(?![\w.-])
      | (?:(?:from|by|helo|ehlo)[ ]++|helo=|(?!))?+(?P<domain>(?:[\w-]++\.|(?!))++[a-z][\w-]++)(?![\w.@/-])
      | (?:from|by|helo|ehlo)[ =]++(?P<host>[a-z][\w-]*+)(?![\w.@:-])
    )
    """,
    re.VERBOSE | re.IGNORECASE,
)
_KINDS = {
    "site": "domain",
    "page": "id",
    "email": "email",
    "query": "id",
    "id": "id",
    "address": "",
    "domain": "domain",
    "host": "domain",
}
# No brand belongs here: it may be a company that the job removes, and the gates would then see it.
_TECHNICAL_WORD = re.compile(
    r"""from|by|with|via|for|id|on|of|as|using|helo|ehlo|(?:utf8)?e?[sl]mtp(?:s?a?|svc)|https?|dav|mapi
    |ipv6|imap|pop3?|local(?:host)?|unknown|network|invoked|uid|userid
    |exchange|server|frontend|transport
    |cipher|bits|verify|ok|no|not|(?:tlsv?|sslv?|aes|sha|rsa|ecdhe?|gcm|_|\d{1,3}+(?!\d)|(?!))++|mailto|rfc822
    |contact|run|checked|envelope|sender|authenticated|policy|pass|fail|neutral|none|softfail|client|ip
    |nnfmp|domain|designates|permitted
    |mail|root|nobody|www-data|version|dns""",
    re.VERBOSE | re.IGNORECASE,
)
_STANDARD_FOLDER = re.compile(
    r"notes folders|all documents|discussion threads|inbox|'?sent(?: mail| items)?|deleted items|drafts"
    r"|outbox|calendar|contacts|tasks|archive|archiving|personal|junk e-?mail|trash",
    re.IGNORECASE,
)


def clean_message_ids(value: str, reader: Reader) -> str:
    """Words between the ids are read too, but a header that changes is written without them."""
    ids, rest = split_message_ids(value)
    clean = [reader.read(each, "message_id") for each in ids]
    reader.read(rest)
    return " ".join(f"<{valid_address(each)}>" for each in clean)


def split_message_ids(value: str) -> tuple[list[str], str]:
    """The ids, without their brackets, and the words between them."""
    value = decode_words(value)
    ids = ["".join(found[found.lastindex or 0].split()) for found in _MESSAGE_ID.finditer(value)]
    rest = _MESSAGE_ID.sub(" ", value).strip()
    if not ids and " " not in rest:
        ids, rest = [rest.strip("<>")], ""
    return list(filter(None, ids)), rest


def clean_received(value: str, reader: Reader) -> str:
    route, semicolon, date = decode_words(value).rpartition(";")
    if not semicolon or not re.search(r"\d:\d\d", date):
        return clean_trace(value, reader)
    return unstructured(f"{_traced(route, reader)}; {reader.read_date(date.strip())}")


def clean_trace(value: str, reader: Reader) -> str:
    return unstructured(_traced(decode_words(value), reader))


def _traced(text: str, reader: Reader) -> str:
    pieces: list[str] = []
    position = 0
    for found in _TRACE_VALUE.finditer(text):
        for group, kind in _KINDS.items():
            if found[group] and not _TECHNICAL_WORD.fullmatch(found[group]):
                pieces.append(_between(text[position : found.start(group)], reader))
                pieces.append(reader.read(found[group], kind))
                position = found.end(group)
    return "".join((*pieces, _between(text[position:], reader)))


def _between(text: str, reader: Reader) -> str:
    words = re.findall(r"\w+", text)
    is_technical = all(map(_TECHNICAL_WORD.fullmatch, words)) and sum(map(str.isdigit, words)) < 3
    return text if is_technical else reader.read(text)


def clean_folder(value: str, reader: Reader) -> str:
    r"""`\JDOE (Non-Privileged)\Doe, Jane\Inbox`: the mailbox's name comes first."""
    pieces = re.split(r"([\\/])", decode_words(value))
    is_first = len(pieces) > 1
    for index, piece in enumerate(pieces):
        if not any(map(str.isalnum, piece)):
            continue
        if not _STANDARD_FOLDER.fullmatch(piece):
            is_person = re.fullmatch(r"[A-Z][\w' .-]*+, [A-Z][\w' .-]*+", piece)
            pieces[index] = reader.read(piece, "id" if is_first else "name" if is_person else "")
        is_first = False
    return unstructured("".join(pieces))
