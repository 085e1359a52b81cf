from xml.sax.saxutils import escape

from scrubgate.parser.formats.office.sample import DRAWING, RELATIONSHIPS, SamplePart, sample_package
from scrubgate.parser.walk import Planted

_NAMESPACES = (
    'xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" '
    f'xmlns:a="{DRAWING}" xmlns:r="{RELATIONSHIPS}"'
)
_SLIDE = "ppt/slides/slide1.xml"


def presentation_canary(planted: Planted) -> bytes:
    name, _, phone, ssn, iban = map(escape, planted)
    link = '<a:r><a:rPr><a:hlinkClick r:id="rId1"/></a:rPr><a:t>Write to us</a:t></a:r>'
    slide = _shapes(f"{_runs('SSN: ', ssn[:5], ssn[5:])}<a:br/>{link}", alt_text=f"Phone: {phone}")
    slides = '<p:sldIdLst><p:sldId id="256" r:id="rId1"/></p:sldIdLst><p:notesSz cx="6858000" cy="9144000"/>'
    author = f'<p:cmAuthor id="0" name="{name}" initials="" lastIdx="1" clrIdx="0"/>'
    authors, notes = "ppt/commentAuthors.xml", "ppt/notesSlides/notesSlide1.xml"
    return sample_package(
        {
            "ppt/presentation.xml": _part(
                "presentation.main", "presentation", slides, ("slide", _SLIDE), ("commentAuthors", authors)
            ),
            _SLIDE: _part(
                "slide", "sld", slide, ("hyperlink", f"mailto:{planted.email}"), ("notesSlide", notes)
            ),
            notes: _part("notesSlide", "notes", _shapes(_runs("Pay to ", iban)), ("slide", _SLIDE)),
            authors: _part("commentAuthors", "cmAuthorLst", author),
        }
    )


def _part(content_type: str, root: str, content: str, *links: tuple[str, str]) -> SamplePart:
    return SamplePart(
        f"presentationml.{content_type}", f"<p:{root} {_NAMESPACES}>{content}</p:{root}>", links
    )


def _shapes(paragraph: str, alt_text: str = "") -> str:
    return (
        '<p:cSld><p:spTree><p:nvGrpSpPr><p:cNvPr id="1" name=""/><p:cNvGrpSpPr/><p:nvPr/></p:nvGrpSpPr>'
        f'<p:grpSpPr/><p:sp><p:nvSpPr><p:cNvPr id="2" name="" descr="{alt_text}"/><p:cNvSpPr txBox="1"/>'
        '<p:nvPr/></p:nvSpPr><p:spPr><a:xfrm><a:off x="0" y="0"/><a:ext cx="6000000" cy="900000"/></a:xfrm>'
        f"</p:spPr><p:txBody><a:bodyPr/><a:p>{paragraph}</a:p></p:txBody></p:sp></p:spTree></p:cSld>"
    )


def _runs(*texts: str) -> str:
    return "".join(f"<a:r><a:t>{text}</a:t></a:r>" for text in texts)
