from xml.sax.saxutils import escape

from scrubgate.parser.formats.office.sample import RELATIONSHIPS, SamplePart, sample_package
from scrubgate.parser.walk import Planted

_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:r="{RELATIONSHIPS}" xmlns:v="urn:schemas-microsoft-com:vml"'
)


def document_canary(planted: Planted) -> bytes:
    name, _, phone, ssn, iban = map(escape, planted)
    body = (
        f"<w:p>{_runs('SSN: ', ssn[:5], ssn[5:])}</w:p>"
        f'<w:p><w:hyperlink r:id="rId1">{_runs("Write to us")}</w:hyperlink>'
        '<w:r><w:commentReference w:id="0"/></w:r></w:p>'
        '<w:sectPr><w:headerReference w:type="default" r:id="rId2"/></w:sectPr>'
    )
    box = f"<v:textbox><w:txbxContent><w:p>{_runs('Phone: ', phone)}</w:p></w:txbxContent></v:textbox>"
    header = f'<w:p><w:r><w:pict><v:rect style="width:200pt;height:30pt">{box}</v:rect></w:pict></w:r></w:p>'
    comment = f'<w:comment w:id="0" w:author="{name}"><w:p>{_runs("Pay to ", iban)}</w:p></w:comment>'
    links = (
        ("hyperlink", f"mailto:{planted.email}"),
        ("header", "word/header1.xml"),
        ("comments", "word/comments.xml"),
    )
    return sample_package(
        {
            "word/document.xml": _part("document.main", "document", f"<w:body>{body}</w:body>")._replace(
                links=links
            ),
            "word/header1.xml": _part("header", "hdr", header),
            "word/comments.xml": _part("comments", "comments", comment),
        }
    )


def _part(content_type: str, root: str, content: str) -> SamplePart:
    return SamplePart(f"wordprocessingml.{content_type}", f"<w:{root} {_NAMESPACES}>{content}</w:{root}>")


def _runs(*texts: str) -> str:
    return "".join(f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>' for text in texts)
