"""Small PDFs written by hand, and readers for them that are not the parser's."""

import io
import subprocess

import pikepdf
import pymupdf
import pypdfium2
from pikepdf import Array, Dictionary, Name
from PIL import Image, ImageDraw, ImageFont

HELVETICA = {"/Type": Name.Font, "/Subtype": Name.Type1, "/BaseFont": Name.Helvetica}


class Draft:
    """One page with the fonts /F and /B, which is bold."""

    def __init__(self, content=b""):
        self.pdf = pikepdf.new()
        self.root = self.pdf.Root
        self.page = self.add_page(content)

    def add_page(self, content):
        page = self.pdf.add_blank_page(page_size=(612, 792)).obj
        page.Contents, page.Resources, page.Annots = self.stream(content), self.resources(), Array()
        return page

    def resources(self):
        fonts = {
            name: self.shared(Dictionary({**HELVETICA, "/BaseFont": Name(face)}))
            for name, face in (("/F", "/Helvetica"), ("/B", "/Helvetica-Bold"))
        }
        for font in fonts.values():
            font.Encoding = Name.WinAnsiEncoding
        return Dictionary(Font=Dictionary(fonts))

    def shared(self, value):
        return self.pdf.make_indirect(value)

    def stream(self, data, **entries):
        return self.pdf.make_stream(data.encode("cp1252") if isinstance(data, str) else data, **entries)

    def form(self, content, box=(0, 0, 612, 792), **entries):
        return self.stream(content, Subtype=Name.Form, BBox=list(box), Resources=self.resources(), **entries)

    def image(self, data, size=(2, 1), **entries):
        colours = {} if "ImageMask" in entries else {"ColorSpace": Name.DeviceGray, "BitsPerComponent": 8}
        return self.stream(data, Subtype=Name.Image, Width=size[0], Height=size[1], **colours | entries)

    def picture(self, picture, data=None, **entries):
        space = {"RGB": Name.DeviceRGB, "CMYK": Name.DeviceCMYK}.get(picture.mode, Name.DeviceGray)
        colours = {"ColorSpace": space, "BitsPerComponent": 1 if picture.mode == "1" else 8}
        colours = {} if "ImageMask" in entries else colours
        return self.image(data or picture.tobytes(), picture.size, **colours | entries)

    def annotate(self, subtype, box=(70, 695, 270, 715), **entries):
        annotation = self.shared(Dictionary(Subtype=Name(f"/{subtype}"), Rect=list(box), **entries))
        self.page.Annots.append(annotation)
        return annotation

    def field(self, name, value, box=(200, 600, 400, 620), drawn=None, **entries):
        face = self.form(
            line(value if drawn is None else drawn, 2, 5), (0, 0, box[2] - box[0], box[3] - box[1])
        )
        widget = self.annotate("Widget", box, FT=Name.Tx, T=name, V=value, AP=Dictionary(N=face), **entries)
        self.root.AcroForm = Dictionary(Fields=[*self.root.get("/AcroForm", {}).get("/Fields", []), widget])
        return widget

    def saved(self, **options):
        file = io.BytesIO()
        self.pdf.save(file, fix_metadata_version=False, **options)
        return file.getvalue()


def line(text, x=72, y=700, font="F", size=12, state=""):
    return f"BT /{font} {size} Tf {state} {x} {y} Td <{text.encode('cp1252').hex()}> Tj ET\n"


def table(rows, lefts=(72, 220, 400), top=700, header_font="B"):
    return "".join(
        line(cell, left, top - 18 * number, header_font if number == 0 else "F")
        for number, row in enumerate(rows)
        for left, cell in zip(lefts, row, strict=False)
    )


def page_text(data):
    """By poppler, with the white space made plain."""
    done = subprocess.run(["pdftotext", "-raw", "-", "-"], input=data, capture_output=True, check=True)
    return " ".join(done.stdout.decode().split())


def everything(data):
    """All that is drawn, even off the page, and every string and stream."""
    pieces = [page.get_text(clip=pymupdf.INFINITE_RECT(), flags=0) for page in pymupdf.open(stream=data)]
    with pikepdf.open(io.BytesIO(data)) as pdf:
        for each in pdf.objects:
            if isinstance(each, pikepdf.Stream) and each.get("/Filter") in (
                Name.DCTDecode,
                Name.CCITTFaxDecode,
            ):
                pieces.append(each.read_raw_bytes().decode("latin_1"))
                each = each.stream_dict
            elif isinstance(each, pikepdf.Stream):
                pieces += [each.read_bytes().decode("latin_1"), *strings_drawn(each)]
                each = each.stream_dict
            pieces.append(each.to_json(True).decode() if isinstance(each, pikepdf.Object) else "")
    return "\n".join(pieces)


def strings_drawn(stream):
    if b" Tf" in stream.read_bytes():
        for operands, _ in pikepdf.parse_content_stream(stream, "Tj TJ"):
            items = operands[0] if isinstance(operands[0], Array) else operands
            yield "".join(str(item) for item in items if isinstance(item, pikepdf.String))


def passes_qpdf(data, folder):
    (folder / "checked.pdf").write_bytes(data)
    return subprocess.run(["qpdf", "--check", folder / "checked.pdf"], capture_output=True).returncode == 0


def writing(*lines, size=(900, 240), mode="L", letters=30):
    """A picture of some lines, black on white."""
    picture = Image.new("L", size, "white")
    font = ImageFont.load_default(letters)
    ImageDraw.Draw(picture).multiline_text((letters, letters), "\n".join(lines), 0, font, spacing=letters)
    return picture.convert(mode, dither=Image.Dither.NONE)


def encoded(picture, format_name, **options):
    file = io.BytesIO()
    picture.save(file, format_name, **options)
    return file.getvalue()


def showing(content, **pictures):
    """Each picture is one of Pillow's, or a function of the draft that gives its object."""
    draft = Draft(content)
    draft.page.Resources.XObject = {
        f"/{name}": each(draft) if callable(each) else draft.picture(each) for name, each in pictures.items()
    }
    return draft


def in_strips(picture, count, box=(0, 0, 612, 792)):
    """As a printer's driver cuts it, each strip under a clip of its own."""
    left, bottom, width, height = box
    rows, step = picture.height // count, height / count
    places = ((left, bottom + height - step * (number + 1)) for number in range(count))
    content = "".join(
        f"q {x} {y} {width} {step} re W n q {width} 0 0 {step} {x} {y} cm /S{number} Do Q Q "
        for number, (x, y) in enumerate(places)
    )
    strips = {
        f"S{each}": picture.crop((0, each * rows, picture.width, (each + 1) * rows)) for each in range(count)
    }
    return content, strips


def outlined(content):
    """The same page, with every letter turned into a path."""
    drawing = pymupdf.open(stream=Draft(content).saved())[0].get_svg_image(text_as_path=True)
    page = pymupdf.open(stream=pymupdf.open(stream=drawing.encode(), filetype="svg").convert_to_pdf())[0]
    return f"q {page.read_contents().decode()} Q "


def embedded(text, *, has_map=True, prose="", label=""):
    document = pymupdf.open()
    page = document.new_page()
    font = page.insert_font("E", fontbuffer=pymupdf.Font("tiro").buffer)
    page.insert_text((10, 72), label)
    page.insert_text((72, 72), text, fontname="E")
    page.insert_text((72, 144), prose)
    if not has_map:
        document.xref_set_key(font, "ToUnicode", "null")
    return document.tobytes()


def seen(data, dpi=72, page=0):
    """By PDFium."""
    return pypdfium2.PdfDocument(data)[page].render(dpi / 72).to_pil().convert("RGB")


def images_in(data):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        streams = [each for each in pdf.objects if isinstance(each, pikepdf.Stream)]
        return [
            {key[1:]: str(value) for key, value in each.items()} | {"data": each.read_raw_bytes()}
            for each in streams
            if each.get("/Subtype") == Name.Image
        ]
