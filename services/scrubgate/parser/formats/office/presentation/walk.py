"""The handlers of a presentation's parts."""

from collections.abc import Iterator

from scrubgate.parser.formats.office.elements import Element, named, remove, serialised
from scrubgate.parser.formats.office.package import Part, walk_package
from scrubgate.parser.formats.office.presentation.objects import modernise_objects
from scrubgate.parser.formats.office.shared_parts import SHARED_HANDLERS, clean_markup
from scrubgate.parser.formats.office.text import clean_drawing_text
from scrubgate.parser.walk import Source, Visitor
from scrubgate.v1.parser_pb2 import CONCEALED_HIDDEN_SLIDE

_PAGES = ("slide", "slideLayout", "slideMaster", "notesSlide", "notesMaster", "handoutMaster")
_RECORDINGS = ("audioFile", "videoFile", "quickTimeFile", "wavAudioFile", "media", "sndTgt")


def walk_presentation(source: Source, visitor: Visitor) -> Iterator[bytes]:
    handlers = {
        **SHARED_HANDLERS,
        **dict.fromkeys(_PAGES, _clean_page),
        **dict.fromkeys(("presProps", "viewProps", "tableStyles", "comments"), clean_markup),
        **dict.fromkeys(("commentAuthors", "authors"), _clean_authors),
        "officeDocument": _clean_presentation,
    }
    del handlers["vmlDrawing"]
    return walk_package(source, visitor, "ppt", handlers)


def _clean_presentation(part: Part) -> list[bytes]:
    root = part.xml()
    remove(*named(root, "modifyVerifier", "embeddedFontLst", "smartTags", "custDataLst"))
    return part.finished(root)


def _clean_page(part: Part) -> list[bytes]:
    root = part.xml()
    if part.kind == "slide" and root.get("show") in ("0", "false"):
        part.visitor.concealed(CONCEALED_HIDDEN_SLIDE)
    for identifier, relationship in part.relationships.items():
        if part.kind == "notesSlide" and relationship.kind == "slide":
            part.keep(identifier)
    modernise_objects(part, root)
    clean_drawing_text(part, root)
    animated, recordings = _animated(root), len(named(root, *_RECORDINGS))
    part.sweep(root)
    # PowerPoint asks for a repair if an animation has lost its shape, sound or film.
    if _animated(root) != animated or len(named(root, *_RECORDINGS)) != recordings:
        remove(*named(root, "timing"))
    return [serialised(root)]


def _animated(root: Element) -> set[tuple[str | None, object]]:
    targets = {target.get("spid") for target in named(root, "spTgt")}
    return {
        (shape.get("id"), holder.tag)
        for shape in named(root, "cNvPr")
        if shape.get("id") in targets and (holder := shape.getparent()) is not None
    }


def _clean_authors(part: Part) -> list[bytes]:
    root = part.xml()
    for author in root:
        part.clean(author, "name", part.package.sweeper.author)
        part.clean(author, "userId", lambda _: "")
        part.clean(author, "providerId", lambda _: "None")
        author[:] = []
    return part.finished(root)
