"""Single values: authors, dates, addresses and the format's own words."""

import re
from urllib.parse import quote, unquote

from scrubgate.parser.walk import VOCABULARY, Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

PROSE = Hint(ROLE_PROSE)
AUTHOR = Hint(ROLE_FIELD, "author", kind="name")
ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?)?")
NO_DATE = "1970-01-01T00:00:00Z"

# What programs write when they know of no author. As a known name, it would be removed from every sentence.
_NOBODY = re.compile(
    r"(?i)(?:(?:microsoft|windows|office|unknown|guest|default|valued|preferred|un-named) )*"
    r"(?:user|author|owner|admin(?:istrator)?|customer|unknown|microsoft(?: corporation)?)"
    r"|python-(?:docx|pptx)|openpyxl|apache poi"
)
_SITE = re.compile(r"(?:https?|ftp)://[\w.-]+(?::\d+)?(?=[/?#]|\Z)|file:///(?:[A-Za-z]:)?|mailto:|tel:")


def labelled(label: str) -> Hint:
    return Hint(ROLE_FIELD, label)


def clean_author(visitor: Visitor, name: str) -> str:
    return visitor.text(name, VOCABULARY if _NOBODY.fullmatch(name.strip()) else AUTHOR)


def clean_date(visitor: Visitor, iso_date: str, label: str = "date") -> str:
    """Always a valid date, also where the profile leaves only a year or a stand-in."""
    clean = visitor.text(iso_date, labelled(label))
    if re.fullmatch("[0-9]{4}", clean):
        return f"{clean}-01-01" + "T00:00:00Z" * ("T" in iso_date)
    return clean if ISO_DATE.fullmatch(clean) else NO_DATE


def clean_address(visitor: Visitor, target: str) -> str:
    """Always a valid URI: Office calls a file damaged for a bracket in a host's name."""
    text = unquote(target)
    clean = visitor.text(text, labelled("link"))
    if clean == text:
        return target
    site = found[0] if (found := _SITE.match(clean)) else ""
    return site + quote(clean[len(site) :], safe="/?&=#")
