"""A document's core, application and custom properties."""

import re
from functools import partial

from scrubgate.parser.formats.office.elements import local, remove
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.values import PROSE, clean_date, labelled
from scrubgate.parser.walk import VOCABULARY
from scrubgate.v1.common_pb2 import ROLE_KEY, ROLE_NUMBER
from scrubgate.wire import Hint

_PEOPLE = ("creator", "lastModifiedBy", "Manager")
_DATES = ("created", "modified", "lastPrinted")
_PROSE = ("title", "subject", "description", "keywords", "category", "contentStatus")
_WORDS = ("Application", "AppVersion", "language", "revision")
_TEXT_TYPES = ("lpwstr", "lpstr", "bstr")
_NUMBER_TYPES = ("i4", "i8", "int", "r8", "decimal")
# What a new computer or a template has for a company. As a known value, it would be removed everywhere.
_VENDOR = re.compile(r"(?i)microsoft|hewlett|hp\b|dell\b|lenovo|toshiba|home\b|personal\b|none\b")
# Bookkeeping of SharePoint, Outlook and sensitivity labels, which names the tenant and its staff.
_BOOKKEEPING = re.compile(r"_|MSIP_|ContentTypeId|MediaService|display_urn|SharedWith|Grammarly|KSO|ICV")


def clean_properties(part: Part) -> list[bytes]:
    """Those not named here are dropped: they are statistics, paths, or copies of headings and links."""
    root = part.xml()
    for entry in list(root):
        name = local(entry)
        if name in _PEOPLE:
            part.clean(entry, "", part.package.sweeper.author)
        elif name in _DATES:
            part.clean(entry, "", partial(clean_date, part.visitor))
        elif name in _PROSE:
            part.clean(entry, "", PROSE)
        elif name == "Company" and not _VENDOR.match(entry.text or ""):
            part.clean(entry, "", labelled("company"))
        elif name in _WORDS:
            part.clean(entry, "", VOCABULARY)
        else:
            remove(entry)
    return part.finished(root)


def clean_custom_properties(part: Part) -> list[bytes]:
    root = part.xml()
    for entry in list(root):
        name = entry.get("name", "")
        kind = local(entry[0]) if len(entry) == 1 else ""
        if _BOOKKEEPING.match(name) or kind not in (*_TEXT_TYPES, *_NUMBER_TYPES, "filetime", "date", "bool"):
            remove(entry)
            continue
        entry.attrib.pop("linkTarget", "")
        part.clean(entry, "name", Hint(ROLE_KEY))
        value = entry[0]
        if kind in _TEXT_TYPES:
            part.clean(value, "", labelled(name))
        elif kind in (*_NUMBER_TYPES, "bool"):
            number = value.text
            part.clean(value, "", Hint(ROLE_NUMBER, name))
            if value.text != number:  # Its stand-in may not fit the type.
                value.tag = str(value.tag).removesuffix(kind) + "lpwstr"
        else:
            part.clean(value, "", partial(clean_date, part.visitor, label=name))
    return part.finished(root)
