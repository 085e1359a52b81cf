import base64
import hashlib
import io
import struct

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.pixels import pack_bits, pixel_array

from scrubgate.file_formats import RADIOGRAPH
from scrubgate.recheck.readers import picture
from scrubgate.recheck.readers.formats import read_file
from scrubgate.wire import FileFailure
from tests.parser.dicoms import (
    anatomy,
    compressed,
    instance,
    opened,
    recoded_by_gdcm,
    saved,
    through_gdcm,
    with_pixels,
)
from tests.parser.test_dicom import Declaring, failure_of, scrubbed

BOX = np.s_[10:20, 8:40]
SHAPES = np.stack([anatomy(seed=seed) for seed in range(2)])
GREY, DEEP = (SHAPES * 255).astype(np.uint8), (SHAPES * 4000).astype(np.uint16)
COLOUR = np.stack([GREY, GREY[::-1], 255 - GREY], 3)


class Painter(Declaring):
    """Does what the media service does, with a black box on the frames that it is told of."""

    def __init__(self, *painted):
        super().__init__(clean_part=self._paint)
        self._painted, self.passed = painted, set()

    def _paint(self, data):
        pixels = np.array(Image.open(io.BytesIO(data)))
        if len(self.parts) - 1 in self._painted:
            pixels[BOX] = 0
        self.passed.add(hashlib.sha256(clean := compressed(pixels, "PNG")).digest())
        return clean


def image(frames, colours="MONOCHROME2", syntax=uid.ExplicitVRLittleEndian, **values):
    return saved(
        with_pixels(instance(syntax=syntax, RescaleSlope=1, RescaleIntercept=0), frames, colours, **values)
    )


def jpegs(**options):
    streams = [compressed(frame, "JPEG", **options) for frame in COLOUR]
    return image(COLOUR, "YBR_FULL_422", uid.JPEGBaseline8Bit, streams=streams)


def codestreams(**options):
    streams = [compressed(frame, "JPEG2000", no_jp2=True, **options) for frame in DEEP]
    return image(DEEP, syntax=uid.JPEG2000Lossless, streams=streams)


def palette():
    tables = {}
    for number, colour in enumerate(("Red", "Green", "Blue")):
        tables[f"{colour}PaletteColorLookupTableDescriptor"] = [256, 0, 16]
        shades = np.roll(np.arange(256, dtype="<u2") // 8 * 2048, 40 * number + 8)
        tables[f"{colour}PaletteColorLookupTableData"] = shades.tobytes()
    return image(GREY, "PALETTE COLOR", **tables)


NATIVE = {
    "8 bits": image(GREY),
    "dim": image(GREY // 8),
    "16 bits": image(DEEP, WindowCenter=[900, 40], WindowWidth=[400, 80]),
    "signed": image(
        DEEP.astype(np.int16) - 2000, syntax=uid.ImplicitVRLittleEndian, BitsStored=12, HighBit=11
    ),
    "inverted": image(DEEP, "MONOCHROME1"),
    "inverted 8 bits": image(GREY, "MONOCHROME1"),
    "float": image(SHAPES - 0.5),
    "one bit": image(GREY, BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=pack_bits(GREY > 99)),
    "rgb": image(COLOUR, "RGB"),
    "deep rgb": image(COLOUR.astype(np.uint16) * 200, "RGB"),
    "planar": image(COLOUR, "RGB", planar=True),
    "ybr": image(COLOUR, "YBR_FULL"),
    "ybr 422": image(COLOUR, "YBR_FULL_422", PixelData=COLOUR.reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()),
    "palette": palette(),
    "deflated": image(DEEP, syntax=uid.DeflatedExplicitVRLittleEndian),
}


def assert_only_the_box_changed(source, clean, *, raw=True):
    before, after = (pixel_array(opened(each), raw=raw) for each in (source, clean))
    # One value, so no trace of what was there.
    assert len(np.unique(after[1][BOX].reshape(10 * 32, -1), axis=0)) == 1
    assert not np.array_equal(before, after)
    before[1][BOX] = after[1][BOX]
    assert before.tobytes() == after.tobytes()


@pytest.fixture
def read_anew(monkeypatch):
    """The pictures that the re-check would give to Tesseract."""
    pictures = []
    monkeypatch.setattr(picture, "readings_of", lambda each: pictures.append(np.asarray(each)) or ())

    def read(data, passed=()):
        list(read_file(io.BytesIO(data), "", "", "", passed))
        return pictures

    return read


@pytest.mark.parametrize("name", NATIVE)
def test_only_painted_pixels_change(name, tmp_path):
    clean = scrubbed(NATIVE[name], Painter(1))
    assert_only_the_box_changed(NATIVE[name], clean)
    assert opened(clean).file_meta.TransferSyntaxUID == opened(NATIVE[name]).file_meta.TransferSyntaxUID
    assert opened(clean).BurnedInAnnotation == "NO"
    assert through_gdcm(clean, tmp_path) or name == "float"


@pytest.mark.parametrize("name", [*NATIVE, "jpeg", "jpeg 2000"])
def test_the_recheck_knows_frames_that_passed_and_reads_any_other(name, read_anew):
    source = NATIVE.get(name) or (jpegs() if name == "jpeg" else codestreams())
    clean = scrubbed(source, painter := Painter())
    assert read_anew(clean, painter.passed) == []
    assert len(read_anew(clean)) == 2


def test_the_recheck_reads_a_frame_whose_paint_was_not_carried_back(read_anew):
    scrubbed(NATIVE["rgb"], painter := Painter(1))
    [unpainted] = read_anew(scrubbed(NATIVE["rgb"], Painter()), painter.passed)
    assert np.array_equal(unpainted, COLOUR[1])


@pytest.mark.parametrize(
    "syntax", [uid.JPEGLosslessSV1, uid.JPEGLSLossless, uid.RLELossless, uid.JPEG2000Lossless]
)
def test_a_painted_lossless_image_ships_uncompressed(syntax, tmp_path):
    source = recoded_by_gdcm(image(DEEP, SOPClassUID=uid.EnhancedCTImageStorage), syntax, tmp_path)
    assert opened(source).file_meta.TransferSyntaxUID == syntax
    clean = scrubbed(source, Painter(1))
    assert opened(clean).file_meta.TransferSyntaxUID == uid.ExplicitVRLittleEndian
    assert_only_the_box_changed(source, clean)
    assert through_gdcm(clean, tmp_path) == opened(clean).pixel_array.tobytes()


def test_a_painted_jpeg_loses_nothing_more():
    clean = scrubbed(jpegs(), Painter(1))
    assert (opened(clean).PhotometricInterpretation, opened(clean).LossyImageCompression) == ("RGB", "01")
    assert_only_the_box_changed(jpegs(), clean, raw=False)


@pytest.mark.parametrize(
    "source",
    [jpegs(comment=b"SECRET", exif=b"Exif\0\0SECRET"), codestreams(comment=b"SECRET")],
    ids=["jpeg", "2000"],
)
def test_an_unpainted_stream_stays_compressed_without_its_metadata(source, tmp_path):
    clean = scrubbed(source, Painter())
    assert b"SECRET" in source
    assert b"SECRET" not in clean
    assert opened(clean).file_meta.TransferSyntaxUID == opened(source).file_meta.TransferSyntaxUID
    assert through_gdcm(clean, tmp_path) == through_gdcm(source, tmp_path)


def test_big_endian_pixels_keep_their_values():
    source = image(DEEP.astype(">u2"), syntax=uid.ExplicitVRBigEndian)
    assert np.array_equal(opened(scrubbed(source)).pixel_array, DEEP)


def test_an_overlay_in_spare_bits_and_bytes_after_the_frames_go():
    source = image(DEEP, BitsStored=12, HighBit=11, PixelData=(DEEP | 0x8000).tobytes() + b"SECRET")
    assert opened(scrubbed(source)).PixelData == DEEP.tobytes()


def test_an_outlier_does_not_hide_the_rest():
    frames = DEEP.astype(np.int16)[:1] // 8
    frames[0, 0, 0] = -32768
    scrubbed(image(frames), painter := Painter())
    assert np.ptp(np.asarray(Image.open(io.BytesIO(painter.parts[0][2])))[1:]) > 100


def test_like_frames_are_read_once_and_blank_ones_never():
    frames = np.stack([GREY[0], GREY[1], GREY[0] * 0, GREY[1], GREY[0]])
    clean = opened(scrubbed(image(frames), painter := Painter(1))).pixel_array
    assert len(painter.parts) == 2
    assert [frame[BOX].any() for frame in clean] == [True, False, False, False, True]


@pytest.mark.parametrize(
    ("modality", "sop_class", "media_type"),
    [
        ("US", uid.UltrasoundMultiFrameImageStorage, RADIOGRAPH),
        ("XC", uid.VLPhotographicImageStorage, "image/png"),
        ("US", uid.VLPhotographicImageStorage, "image/png"),
        ("OT", uid.SecondaryCaptureImageStorage, "image/png"),
        ("CT", uid.SecondaryCaptureImageStorage, "image/png"),
    ],
)
def test_only_a_scanners_frames_are_spared_the_search_for_faces(modality, sop_class, media_type):
    scrubbed(image(COLOUR, "RGB", Modality=modality, SOPClassUID=sop_class), painter := Painter())
    assert {part[1] for part in painter.parts} == {media_type}


def test_frames_that_cannot_be_read_hold_the_file():
    assert failure_of(image(GREY, NumberOfFrames=3)) == "malformed"
    assert failure_of(image(GREY, syntax=uid.JPEGBaseline8Bit, streams=[b"\xff\xd8no"] * 2)) == "malformed"
    assert failure_of(jpegs()[:-100]) == "malformed"
    assert failure_of(image(GREY, syntax=uid.MPEG4HP41, streams=[b"film"])) == "unsupported_format"
    assert failure_of(image(GREY, NumberOfFrames=20_001)) == "limit_length"
    assert failure_of(image(GREY, Rows=60_000, Columns=60_000)) == "limit_pixels"


@pytest.mark.parametrize("syntax", [uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K])
def test_high_throughput_jpeg_2000_ships_uncompressed(syntax):
    ramp = np.arange(256, dtype=np.uint16).reshape(1, 16, 16) * 13
    by_openjph = base64.b64decode(
        "/0//UQApQAAAAAAQAAAAEAAAAAAAAAAAAAAAEAAAABAAAAAAAAAAAAABDwEB/1AACAACAAAACv9SAAwAAgABAAUEBEAB/1wAEyCI"
        "kJCQkJCQkJCQkJCQiIiI/2QAFwABT3BlbkpQSCBWZXIgMC4yNi4zLv+QAAoAAAAAAH0AAf+TwAAmGfgFB3QAAMAAEsAAEwDsAQd0"
        "ANj+Awd0AMAAE0AAE4A0/QCCdABoR/sAo1QAwAAVEAAFWBhj/KpwAnUApps2bfrAQgHstgDAACsgABaQiIiIiOfAp6enwngAnj09"
        "PT09PT39jGB79jGB7LoA/9k="
    )
    clean = opened(scrubbed(image(ramp, syntax=syntax, streams=[by_openjph]), Painter()))
    assert clean.file_meta.TransferSyntaxUID == uid.ExplicitVRLittleEndian
    assert np.array_equal(clean.pixel_array, ramp[0])


def spliced(data, old, new):
    assert len(old) == len(new)
    assert old in data
    return data.replace(old, new)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda clean: b"Ilse" + clean[4:],
        lambda clean: clean + b"Ilse",
        lambda clean: clean + struct.pack("<HH2sH", 0x7FE1, 0x0010, b"LO", 4) + b"Ilse",
        lambda clean: clean + struct.pack("<HH2sxxI", 0xFFFC, 0xFFFC, b"OB", 4) + b"Ilse",
        lambda clean: spliced(clean, b"MODIFIED", b"\x1b$B;3ED "),
        lambda clean: spliced(clean, b"IS\2\x002 ", b"IS\2\x001 "),
        lambda clean: spliced(
            clean, b"\1\1US\2\0\x10\0(\0\2\1US\2\0\x0f", b"\1\1US\2\0\x08\0(\0\2\1US\2\0\x07"
        ),
        lambda clean: spliced(scrubbed(jpegs()), b"\xff\xe0\0\x10JFIF", b"\xff\xfe\0\x10Ilse"),
    ],
    ids=["preamble", "tail", "private", "opaque", "escape", "hidden frame", "spare bits", "jpeg comment"],
)
def test_the_recheck_refuses_what_it_cannot_account_for(spoil, read_anew):
    read_anew(clean := scrubbed(image(DEEP)))
    spoilt = spoil(clean)
    with pytest.raises(FileFailure):
        read_anew(spoilt)
