"""Each format is written anew, and the re-check's reader takes only that."""

import base64
import io
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from scrubgate.media.picture.files import MAX_FRAMES, PictureFile
from scrubgate.recheck.readers.picture.accounting import frames_of
from scrubgate.wire import FileFailure
from tests.recheck.checking import readings

NAME = "Marit Oyelaran"
FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP", "HEIF", "AVIF"]


def quarters(mode="RGB", shade=0):
    image = Image.new("RGB", (96, 64), "white")
    image.paste((200, shade, 0), (0, 0, 48, 32))
    return image.convert(mode)


def saved(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def tagged(format, orientation=1):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif[0x013B], exif[0x0112] = NAME, orientation
    text.add_text("Author", NAME)
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    tags = {"exif": exif.tobytes(), "xmp": NAME.encode(), "comment": NAME, "icc_profile": profile}
    return saved(quarters(), format, pnginfo=text, **tags)


@pytest.fixture
def rewritten(tmp_path):
    def rewrite(data):
        (tmp_path / "in").write_bytes(data)
        source = PictureFile(tmp_path / "in")
        source.write(list(source.frames()), tmp_path / "out")
        return (tmp_path / "out").read_bytes()

    return rewrite


def failure(call, *arguments):
    with pytest.raises(FileFailure) as raised:
        list(call(*arguments))
    return str(raised.value).removeprefix("FAILURE_")


@pytest.mark.parametrize("format", FORMATS)
def test_only_the_pixels_remain(rewritten, format):
    data = tagged(format) + (b"" if format in ("HEIF", "AVIF") else NAME.encode() * 100)
    clean = rewritten(data)
    assert NAME.encode() in data and NAME.encode() not in clean
    assert Image.open(io.BytesIO(clean)).format == format
    [frame] = [np.asarray(each.convert("RGB"), int) for each in frames_of(clean)]
    assert np.abs(frame - np.asarray(quarters())).mean() < 4
    assert format == "BMP" or failure(frames_of, tagged(format)) == "UNSUPPORTED_FORMAT"  # A BMP has no tags.


@pytest.mark.parametrize("format", FORMATS)
def test_the_re_check_refuses_trailing_bytes(rewritten, format):
    clean = rewritten(saved(quarters(), format))
    assert failure(frames_of, clean + NAME.encode() * 100) in ("UNSUPPORTED_FORMAT", "MALFORMED")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP", "HEIF"])
def test_the_orientation_is_applied(rewritten, format):
    clean = Image.open(io.BytesIO(rewritten(tagged(format, orientation=6))))
    assert clean.size == (64, 96) and clean.convert("RGB").getpixel((50, 10))[1] < 30
    assert not clean.getexif().get(0x0112)


def test_the_second_picture_of_a_camera_is_dropped(rewritten):
    clean = rewritten(saved(quarters(), "MPO", save_all=True, append_images=[quarters(shade=200)]))
    assert Image.open(io.BytesIO(clean)).format == "JPEG" and len(list(frames_of(clean))) == 1


@pytest.mark.parametrize("format", ["TIFF", "GIF", "PNG", "WEBP"])
def test_every_frame_is_kept(rewritten, format):
    later = [quarters(shade=100), quarters(shade=200)]
    clean = rewritten(saved(quarters(), format, save_all=True, append_images=later, duration=[50, 70, 90]))
    frames = [
        (each.convert("RGB").getpixel((9, 9))[1], each.info.get("duration")) for each in frames_of(clean)
    ]
    assert [round(shade, -2) for shade, _ in frames] == [0, 100, 200]
    assert format == "TIFF" or [duration for _, duration in frames] == [50, 70, 90]


def test_the_pages_of_a_tiff_keep_their_own_size_and_depth(rewritten):
    pages = [quarters("L").resize((50, 70)), quarters("CMYK"), quarters("RGBA")]
    clean = rewritten(saved(quarters("1"), "TIFF", save_all=True, append_images=pages, dpi=(204, 98)))
    assert [(each.mode, each.width) for each in frames_of(clean)] == [
        ("1", 96),
        ("L", 50),
        ("RGB", 96),
        ("RGB", 96),
    ]
    assert Image.open(io.BytesIO(clean)).info["dpi"] == (204, 98)


def test_sixteen_bits_are_not_clipped_to_white(rewritten):
    deep = Image.fromarray(np.asarray(quarters("L"), np.uint16) * 16)
    assert np.array_equal(Image.open(io.BytesIO(rewritten(saved(deep, "PNG")))), quarters("L"))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "WEBP"])
def test_what_was_erased_does_not_stay_under_its_alpha(rewritten, format):
    erased = quarters("RGBA")
    erased.paste((9, 99, 199, 3), (0, 0, 20, 20))
    clean = Image.open(io.BytesIO(rewritten(saved(erased, format, lossless=True))))
    assert clean.getpixel((5, 5)) == (0, 0, 0, 0) and clean.getpixel((30, 30)) == (200, 0, 0, 255)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("kept", [0.1, 0.7])
def test_a_truncated_picture_is_malformed(rewritten, format, kept):
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (128, 128, 3), np.uint8))
    data = saved(noise, format)
    assert failure(rewritten, data[: int(len(data) * kept)]) == "MALFORMED"


def test_a_tiff_that_has_lost_its_last_page_is_malformed(rewritten):
    data = saved(quarters(), "TIFF", save_all=True, append_images=[quarters()], compression="tiff_lzw")
    assert failure(rewritten, data[: len(data) * 2 // 3]) == "MALFORMED"


def claiming(width, height):
    data = saved(quarters(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_limits(rewritten):
    assert failure(rewritten, claiming(15_000, 10_001)) == "LIMIT_PIXELS"
    frames = [quarters(shade=shade) for shade in range(1, MAX_FRAMES + 1)]
    assert (
        failure(rewritten, saved(quarters(), "TIFF", save_all=True, append_images=frames)) == "LIMIT_LENGTH"
    )
    assert rewritten(saved(quarters(), "TIFF", save_all=True, append_images=frames[1:]))
    assert failure(rewritten, saved(quarters(), "ICO")) == "UNSUPPORTED_FORMAT"


SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" {size}><title>Marit Oyelaran</title><script>x()</script>'
    '<text x="10" y="40" font-family="Some Font" font-size="20">Quarterly pallets</text></svg>'
)


@pytest.mark.parametrize(
    "data",
    [
        SVG.format(size='width="240" height="60"').encode(),
        SVG.format(size='viewBox="0 0 240 60" width="100%"').encode("utf-16"),
        SVG.format(size='viewBox="0,0,240,60" width="2.5in"').encode("utf-8-sig"),
        re.sub(' xmlns="[^"]*"', "", SVG.format(size='width="240" height="60"')).encode(),
    ],
)
def test_an_svg_ships_as_its_pixels(rewritten, data):
    clean = rewritten(data)
    assert b"Marit" not in clean and b"script" not in clean and b'width="240.00" height="60.00"' in clean
    assert drawn(clean).size == (600, 150)
    assert [each.text for each in readings(clean)] == ["Quarterly pallets"]


def test_an_svg_that_is_cut_short_or_still_has_shapes_is_refused(rewritten):
    data = SVG.format(size="").encode()
    assert failure(rewritten, data[:-9]) == "MALFORMED"
    assert failure(readings, data) == "UNSUPPORTED_FORMAT"


def drawn(clean):
    return Image.open(io.BytesIO(base64.b64decode(re.search(rb"base64,([^\"]+)", clean)[1])))


def test_a_diagram_keeps_its_html_labels_and_needs_no_size(rewritten):
    diagram = (
        b'<svg xmlns="http://www.w3.org/2000/svg" width="100%">'
        b'<rect x="400" width="200" height="300" fill="#eee"/>'
        b'<foreignObject x="400" y="200" width="200" height="40"><p xmlns="http://www.w3.org/1999/xhtml">'
        b"Quarterly <b>pallets</b></p></foreignObject></svg>"
    )
    clean = rewritten(diagram)
    assert drawn(clean).size == (1500, 750) and [each.text for each in readings(clean)] == [
        "Quarterly pallets"
    ]


def test_camera_raw_is_not_taken_for_its_preview(rewritten):
    assert (
        failure(rewritten, saved(quarters(), "TIFF", tiffinfo={50706: b"\1\4\0\0"})) == "UNSUPPORTED_FORMAT"
    )


def test_a_colour_key_survives_a_colour_profile(rewritten):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    clean = rewritten(saved(quarters(), "PNG", icc_profile=profile, transparency=(200, 0, 0)))
    assert [Image.open(io.BytesIO(clean)).getpixel((x, 5))[3] for x in (5, 90)] == [0, 255]


def test_frames_that_the_writer_merged_are_matched_to_their_source(rewritten, tmp_path):
    later = [quarters(shade=100), quarters(shade=200)]
    rewritten(saved(quarters(), "GIF", save_all=True, append_images=later, duration=50))
    source = PictureFile(tmp_path / "in")
    first, second, third = source.frames()
    second.paste(first)
    source.write([first, second, third], tmp_path / "out")
    assert Image.open(tmp_path / "out").n_frames == 2
    matched = PictureFile(tmp_path / "out").frames_like(source)
    assert [frame.getpixel((9, 9))[1] for frame in matched] == [0, 0, 200]
