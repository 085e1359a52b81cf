import io

from scrubgate.parser.formats.pdf.fresh import Node, written
from scrubgate.parser.formats.pdf.syntax import spelled, string_of
from scrubgate.parser.walk import Planted


def canary(planted: Planted) -> bytes:
    """Kerned text, invisible text, a comment, a bookmark, an attachment and the author."""
    font = {"Type": "Font", "Subtype": "Type1", "BaseFont": "Helvetica", "Encoding": "WinAnsiEncoding"}
    kerned = spelled([b"Write to ", planted.email[:5].encode(), 10, planted.email[5:].encode(), b" today."])
    invisible = spelled(f"SSN {planted.ssn}".encode())
    content = b"BT /F 11 Tf 72 720 Td %b TJ 0 -40 Td 3 Tr %b Tj ET" % (kerned, invisible)
    comment = {"Subtype": "Text", "Rect": [9, 9, 29, 29], "Contents": f"Ring {planted.phone}".encode()}
    pages, outline = Node(), Node()
    page = Node(
        {
            "Type": "Page",
            "Parent": pages,
            "MediaBox": [0, 0, 612, 792],
            "Resources": {"Font": {"F": Node(font)}},
            "Contents": Node().fill({}, content),
            "Annots": [Node(comment)],
        }
    )
    pages.value = {"Type": "Pages", "Kids": [page], "Count": 1}
    bookmark = Node({"Title": f"SSN {planted.ssn}".encode(), "Parent": outline, "Dest": [page, "Fit"]})
    outline.value = {"First": bookmark, "Last": bookmark, "Count": 1}
    note = Node().fill({"Type": "EmbeddedFile"}, f"Pay to {planted.iban} today.\n".encode())
    attachment = Node({"Type": "Filespec", "F": b"note.txt", "EF": {"F": note}})
    names = {"EmbeddedFiles": {"Names": [b"1", attachment]}}
    catalog = Node({"Type": "Catalog", "Pages": pages, "Outlines": outline, "Names": names})
    return b"".join(written(catalog, Node({"Author": string_of(planted.name)})))


def scan_canary(picture: bytes) -> bytes:
    """One page that is only this picture, at 144 dpi."""
    from PIL import Image

    grey = Image.open(io.BytesIO(picture)).convert("L")
    header = {"Subtype": "Image", "Width": grey.width, "Height": grey.height, "BitsPerComponent": 8}
    scan = Node().fill({**header, "ColorSpace": "DeviceGray"}, grey.tobytes())
    size, pages = (grey.width / 2, grey.height / 2), Node()
    page = {
        "Type": "Page",
        "Parent": pages,
        "MediaBox": [0, 0, *size],
        "Resources": {"XObject": {"P": scan}},
        "Contents": Node().fill({}, b"%.1f 0 0 %.1f 0 0 cm /P Do" % size),
    }
    pages.value = {"Type": "Pages", "Kids": [Node(page)], "Count": 1}
    return b"".join(written(Node({"Type": "Catalog", "Pages": pages}), None))
