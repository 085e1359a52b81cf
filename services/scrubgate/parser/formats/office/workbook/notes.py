"""Notes, threaded comments and the people who wrote them."""

import re

from scrubgate.parser.formats.office.elements import named, parsed, remove, serialised, split_name
from scrubgate.parser.formats.office.package import Part
from scrubgate.parser.formats.office.values import PROSE
from scrubgate.parser.formats.office.workbook.strings import read_string, string_xml
from scrubgate.parser.formats.office.workbook.trees import clean_all, keep_only
from scrubgate.parser.formats.office.workbook.values import Hints, Values

# The note that stands in for a thread has the thread's id as its author.
_THREAD = re.compile(r"tc=\{[\dA-Fa-f-]{36}\}")


def clean_notes(part: Part) -> list[bytes]:
    root, sweeper, values = part.xml(), part.package.sweeper, Values(part.visitor)
    keep_only(root, {"authors", "commentList"})
    clean_all(
        part, root, "author", "", lambda name: name if _THREAD.fullmatch(name) else sweeper.author(name)
    )
    texts = {}
    for text in named(root, "text"):
        texts[text] = values.cleaned(read_string(text, sweeper.word), Hints(PROSE, PROSE))
        text.clear()
    part.sweep(root)
    for text, value in texts.items():
        text.extend(
            parsed([f'<text xmlns="{split_name(str(root.tag))[0]}">{string_xml(value)}</text>'.encode()])
        )
    return [serialised(root)]


def clean_threads(part: Part) -> list[bytes]:
    """A mention is a position in the text, and so is a link in an extension."""
    root = part.xml()
    remove(*named(root, "mentions", "extLst"))
    clean_all(part, root, "text", "", lambda text: part.visitor.text(text, PROSE))
    return part.finished(root)


def clean_people(part: Part) -> list[bytes]:
    """Their account ids go."""
    root = part.xml()
    remove(*named(root, "extLst"))
    for person in named(root, "person"):
        person.attrib.update({"userId": person.get("displayName", ""), "providerId": "None"})
    clean_all(part, root, "person", "displayName userId", part.package.sweeper.author)
    return part.finished(root)
