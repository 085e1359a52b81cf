"""What HL7 v2, X12, FHIR and CDA share."""

import re
import string

from scrubgate.file_formats import ECHO, MAKER, RELIGION
from scrubgate.parser.walk import VOCABULARY, Visitor, edited
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import Hint

# Under this label, no rule takes digits for a date or a phone number unless they are written as one.
MEASURE = "item quantity"
RTF = "{\\rtf"

_NOTHING = re.compile(r"(?i)\W*+(?:unk(?:nown)?|n/a|none|null|not (?:available|applicable|provided))?\W*+")
# Every hospital has these. As known values they would go from every note of the job.
_NO_ONE_IN_PARTICULAR = re.compile(
    r"(?i)medicare(?: part [a-d])?|medicaid|self[ -]?pay|no[ _]insurance|uninsured|e[dr]|[cimnps]{1,2}cu|pacu"
    r"|emergency(?: room| department)?|urgent care|lab(?:oratory)?|rad(?:iology)?|pharm(?:acy)?|cardiology"
    r"|pathology|surgery|(?:in|out)patient|office|clinic|hospital|home"
)
_BARE_TERM = re.compile(r"(?:[^\s,;:()@]++\s*+){1,6}")
_LEADS_TO_SOMEONE = re.compile(r"(?i)\b(?:by|per|from|at|for|see|dr|mrs?|ms|md|rn|np)\b|\s-")
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_BRACE = re.compile(r"(?s)\\.|[{}]")


def names_nothing(value: str, kind: str = "") -> bool:
    return bool(_NOTHING.fullmatch(value) or (kind == "org" and _NO_ONE_IN_PARTICULAR.fullmatch(value)))


def is_a_bare_term(text: str) -> bool:
    """For a field that is meant for a drug, a test or a condition, whose names models take for people's."""
    return _BARE_TERM.fullmatch(text) is not None and not _LEADS_TO_SOMEONE.search(text)


def vocabulary(visitor: Visitor, text: str, path: str, label: str = "", *, is_a_term: bool = False) -> str:
    """A term is read in lower case, in which a drug that a model took for a company elsewhere is none."""
    shown = text.translate(_LOWER_CASE) if is_a_term else text
    edits = visitor.edits(shown, VOCABULARY._replace(label=label, path=path))
    return "" if edits and edits[0].replacement == "null" else edited(text, edits)


def equipment(visitor: Visitor, text: str, path: str) -> str:
    """A maker or a model, which stays even if the job knows it as a company."""
    return vocabulary(visitor, text, path, MAKER, is_a_term=True)


def teach_name(visitor: Visitor, given: str, family: str, path: str) -> None:
    """`Rose` and `Snow` are only words elsewhere in the job, until they are known together."""
    if all(any(map(str.isalpha, part)) and not names_nothing(part) for part in (given, family)):
        visitor.text(" ".join(f"{given} {family}".split()), Hint(ROLE_FIELD, ECHO, path, "name"))


def keeps_religion(visitor: Visitor, path: str) -> bool:
    """Where the profile holds a religion, its field goes and the record ships."""
    return visitor.text("stated", Hint(ROLE_NUMBER, RELIGION, path)) != "null"


def without_rtf(text: str, visitor: Visitor) -> str:
    """Control words cut names in two and hide pictures, so RTF in a text field ships as its words."""
    if RTF not in text:
        return text
    from scrubgate.parser.formats.legacy.rtf_body import body_of

    pieces, position = [], 0
    while (start := text.find(RTF, position)) >= 0:
        pieces.append(text[position:start])
        position = _end_of_group(text, start)
        rtf = re.sub(r"[^\0-\x7f]", lambda found: f"{{\\uc0\\u{ord(found[0])}}}", text[start:position])
        if "\\pict" in rtf or "\\object" in rtf:
            visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        pieces.append(re.sub(r"[\0-\x08\x0b-\x1f]", " ", body_of(rtf.encode())[1]).strip())
    return "".join((*pieces, text[position:]))


def _end_of_group(text: str, start: int) -> int:
    depth = 0
    for found in _BRACE.finditer(text, start):
        if not (depth := depth + (found[0] == "{") - (found[0] == "}")):
            return found.end()
    return len(text)
