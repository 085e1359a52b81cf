"""The handlers of a Word document's parts."""

from collections.abc import Iterator

from lxml import etree

from scrubgate.parser.formats.office.document.fields import Fields
from scrubgate.parser.formats.office.document.revisions import Notes, delete_erased
from scrubgate.parser.formats.office.document.story import clean_stories
from scrubgate.parser.formats.office.document.styles import StyleIds
from scrubgate.parser.formats.office.elements import (
    Element,
    key_of,
    local,
    named,
    remove,
    split_name,
    unwrap,
    value_of,
)
from scrubgate.parser.formats.office.package import Part, walk_package
from scrubgate.parser.formats.office.shared_parts import SHARED_HANDLERS
from scrubgate.parser.formats.office.text import clean_drawing_text
from scrubgate.parser.formats.office.values import PROSE, labelled
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.common_pb2 import ROLE_KEY
from scrubgate.wire import Hint

_STORIES = ("officeDocument", "glossaryDocument", "header", "footer", "footnotes", "endnotes", "comments")
_FORMATTING = ("styles", "stylesWithEffects", "numbering", "fontTable", "webSettings")
_OF_COMMENTS = ("commentsExtended", "commentsIds", "commentsExtensible")
# Ids of editing sessions, which tie a document to others by the same hand.
_SESSIONS = ("rsidR", "rsidRPr", "rsidRDefault", "rsidP", "rsidDel", "rsidTr", "rsidSect")
_TYPED_VALUES = (
    "alias",
    "tag",
    "listEntry",
    "statusText",
    "helpText",
    "tblCaption",
    "tblDescription",
    "description",
)
_DROPPED_SETTINGS = (
    *("attachedTemplate", "mailMerge", "saveThroughXslt", "writeProtection", "rsids", "docId"),
    *("attachedSchema", "schemaLibrary", "smartTagType"),
    *("rsid", "frameset", "reactions", "presenceInfo"),
)


def walk_document(source: Source, visitor: Visitor) -> Iterator[bytes]:
    document = _Document(visitor)
    handlers = {
        **SHARED_HANDLERS,
        **dict.fromkeys(_STORIES, document.clean_story),
        **dict.fromkeys((*_FORMATTING, *_OF_COMMENTS, "people", "settings"), document.clean_settings),
    }
    return walk_package(source, visitor, "word", handlers)


class _Document:
    def __init__(self, visitor: Visitor) -> None:
        self._fields = Fields(visitor)
        self._style_ids = StyleIds()
        self._erased: Notes = set()

    def clean_story(self, part: Part) -> list[bytes]:
        root = part.xml()
        namespace = split_name(str(root.tag))[0]
        etree.strip_attributes(root, *(f"{{{namespace}}}{name}" for name in _SESSIONS))
        if "glossary" not in part.stored_name:  # Its notes have numbers of their own.
            remove(*(note for note in root if (local(note), value_of(note, "id")) in self._erased))
        self._erased |= delete_erased(root, part.visitor)
        # Custom XML is dropped, so a control shows the text that it has.
        remove(*named(root, "dataBinding", "smartTagPr", "customXmlPr"))
        for tag in named(root, "smartTag", "customXml"):
            unwrap(tag)
        self._style_ids.renumber(part, root)
        self._fields.clean(part, root)
        clean_stories(part, root)
        clean_drawing_text(part, root)
        _clean_forms(part, root)
        return part.finished(root)

    def clean_settings(self, part: Part) -> list[bytes]:
        root = part.xml()
        remove(*named(root, *_DROPPED_SETTINGS))
        self._style_ids.renumber(part, root)
        for protection in named(root, "documentProtection"):
            for key in set(protection.attrib) - {
                key_of(protection, name) for name in ("edit", "enforcement")
            }:
                del protection.attrib[key]
        for variable in named(root, "docVar"):
            part.clean(variable, "val", labelled(value_of(variable, "name")))
            part.clean(variable, "name", Hint(ROLE_KEY))
        return part.finished(root)


def _clean_forms(part: Part, root: Element) -> None:
    for element in named(root, *_TYPED_VALUES):
        part.clean(element, "val", PROSE)
    for element in named(root, "default"):
        if local(element.getparent()) == "textInput":
            part.clean(element, "val", PROSE)
    for element in named(root, "listItem", "comboBox", "dropDownList"):
        part.clean(element, "value" if local(element) == "listItem" else "lastValue", PROSE)
    for element in named(root, "permStart"):
        part.clean(element, "ed", part.package.sweeper.author)
