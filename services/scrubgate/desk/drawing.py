"""The confined child: a picture or PDF on standard input; its page count and one page on standard output."""

import io
import resource
import sys
from pathlib import Path

from scrubgate.sandbox.process import enter, lower_limit, seal

_LONGEST_SIDE = 1600
_MEMORY_BYTES = 4 << 30


def main(home: Path, format_name: str, page: int) -> None:
    enter(home)
    import pillow_heif
    import pypdfium2
    import resvg_py
    from PIL import Image

    pillow_heif.register_heif_opener()
    lower_limit(resource.RLIMIT_DATA, _MEMORY_BYTES, _MEMORY_BYTES)
    seal()
    content = sys.stdin.buffer.read()
    if format_name == "pdf":
        document = pypdfium2.PdfDocument(content)
        pages, picture = (
            len(document),
            document[page].render(_LONGEST_SIDE / max(document[page].get_size())).to_pil(),
        )
    else:
        if content.lstrip().startswith(b"<"):
            content = bytes(resvg_py.svg_to_bytes(svg_string=content.decode()))
        picture = Image.open(io.BytesIO(content))
        pages = getattr(picture, "n_frames", 1)
        picture.seek(page)
    picture = picture.convert("RGBA")
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    paper, jpeg = Image.new("RGB", picture.size, "white"), io.BytesIO()
    paper.paste(picture, mask=picture)
    paper.save(jpeg, "JPEG", quality=88)
    sys.stdout.buffer.write(pages.to_bytes(4) + jpeg.getvalue())


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
