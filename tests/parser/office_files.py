"""Builds documents and presentations by hand, and takes the output apart."""

import io
import posixpath
import re
import zipfile
from typing import NamedTuple

from lxml import etree
from PIL import Image

from scrubgate.parser.formats import office
from scrubgate.parser.walk import Source
from tests.parser.visiting import Replacing
from tests.recheck.checking import readings

NAME, STAND_IN = "Ilse Varnhagen", "[NAME_0123456789abcdef]"
OPEN = "http://schemas.openxmlformats.org"
TYPES = "application/vnd.openxmlformats-officedocument"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{namespace}"'
    for prefix, namespace in {
        "w": f"{OPEN}/wordprocessingml/2006/main",
        "p": f"{OPEN}/presentationml/2006/main",
        "a": f"{OPEN}/drawingml/2006/main",
        "pic": f"{OPEN}/drawingml/2006/picture",
        "dgm": f"{OPEN}/drawingml/2006/diagram",
        "wp": f"{OPEN}/drawingml/2006/wordprocessingDrawing",
        "r": f"{OPEN}/officeDocument/2006/relationships",
        "vt": f"{OPEN}/officeDocument/2006/docPropsVTypes",
        "cp": f"{OPEN}/package/2006/metadata/core-properties",
        "mc": f"{OPEN}/markup-compatibility/2006",
        "dc": "http://purl.org/dc/elements/1.1/",
        "w15": "http://schemas.microsoft.com/office/word/2012/wordml",
        "v": "urn:schemas-microsoft-com:vml",
        "o": "urn:schemas-microsoft-com:office:office",
    }.items()
)


class Linked(NamedTuple):
    """A relationship and its part. With no content, the name is an address outside the package."""

    kind: str
    name: str
    content: bytes | None = None
    links: tuple = ()
    content_type: str = "application/xml"


def xml(root, content="", attributes=""):
    return f"<{root} {NAMESPACES} {attributes}>{content}</{root}>".encode()


def package(*links):
    members, types = {}, {}

    def add(owner, links):
        entries = ""
        for number, (kind, name, content, inner, content_type) in enumerate(links, 1):
            target = f'"{name}" TargetMode="External"' if content is None else f'"/{name}"'
            entries += f'<Relationship Id="rId{number}" Target={target} '
            entries += f'Type="{OPEN}/officeDocument/2006/relationships/{kind}"/>'
            if content is not None:
                members[name], types[name] = content, content_type
                add(name, inner)
        folder, file = posixpath.split(owner)
        if links:
            listing = f'<Relationships xmlns="{OPEN}/package/2006/relationships">{entries}</Relationships>'
            members[posixpath.join(folder, "_rels", f"{file}.rels")] = listing

    add("", links)
    overrides = "".join(
        f'<Override PartName="/{name}" ContentType="{each}"/>' for name, each in types.items()
    )
    listing = f'<Types xmlns="{OPEN}/package/2006/content-types">{overrides}</Types>'
    return zipped({"[Content_Types].xml": listing, **members})


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def docx(body="", *links, beside=(), main_type=f"{TYPES}.wordprocessingml.document.main+xml"):
    document = xml("w:document", f"<w:body>{body}</w:body>")
    return package(Linked("officeDocument", "word/document.xml", document, links, main_type), *beside)


def slide(shapes="", *links, after="", attributes="", number=1):
    content = xml("p:sld", f"<p:cSld><p:spTree>{shapes}</p:spTree></p:cSld>{after}", attributes)
    return Linked(
        "slide", f"ppt/slides/slide{number}.xml", content, links, f"{TYPES}.presentationml.slide+xml"
    )


def pptx(*links, listed=1):
    slides = "".join(f'<p:sldId id="{256 + n}" r:id="rId{n}"/>' for n in range(1, listed + 1))
    content = xml("p:presentation", f'<p:sldIdLst>{slides}</p:sldIdLst><p:sldSz cx="9144000" cy="6858000"/>')
    main_type = f"{TYPES}.presentationml.presentation.main+xml"
    return package(Linked("officeDocument", "ppt/presentation.xml", content, links, main_type))


def runs(*texts):
    return "".join(f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>' for text in texts)


def paragraph(*texts):
    return f"<w:p>{runs(*texts)}</w:p>"


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{each}</w:tr>' for each in cells)}</w:tbl>"


def half_red_picture():
    image = Image.new("RGB", (100, 10), "blue")
    image.paste("red", (0, 0, 50, 10))
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def members_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def everything_in(data):
    """Names and contents, with and without their tags."""
    text = "\n".join(
        f"{name}\n{content.decode(errors='replace')}" for name, content in members_of(data).items()
    )
    return text + re.sub(r"<[^>]*>", "", text)


class Cleaned:
    """Also requires that the output has no dangling reference, and that the re-check accounts for it."""

    def __init__(self, data, name="file", replacements=None, clean_part=lambda data: None):
        self.visitor = Replacing(
            replacements or {NAME: STAND_IN, "Varnhagen": STAND_IN}, clean_part=clean_part
        )
        self.format = office.recognise(Source(io.BytesIO(data)), data)
        walk = next(each.walk for each in office.FORMATS if each.name == self.format)
        self.data = self.visitor.run(walk, data, name)
        self.members = members_of(self.data)
        self.everything = everything_in(self.data)
        self.hints = {segment.text: segment.hint for segment in self.visitor.segments}
        self._require_references_resolve()
        _require_same_questions(walk, data, name, self.visitor)

    @property
    def readings(self):
        return "\n".join(reading.text for reading in readings(self.data))

    def find(self, name, tag):
        return list(etree.fromstring(self.members[name]).iter(f"{{*}}{tag}"))

    def _require_references_resolve(self):
        for name, content in self.members.items():
            folder, file = posixpath.split(name)
            listing = self.members.get(f"{folder}/_rels/{file}.rels", b"")
            for identifier in re.findall(rb' r:\w+="([^"]+)"', content):
                assert b'Id="%s"' % identifier in listing


def _require_same_questions(walk, data, name, answered):
    """What a walk hands over may not depend on the answers."""
    silent = Replacing(clean_part=lambda data: None)
    silent.run(walk, data, name)
    assert (silent.segments, silent.parts, silent.refused) == (
        answered.segments,
        answered.parts,
        answered.refused,
    )
