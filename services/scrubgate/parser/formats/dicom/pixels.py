"""Hands each frame over as a picture, and writes the pixels again with what was painted on them."""

import hashlib
import io
import re
import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from scrubgate.file_formats import RADIOGRAPH
from scrubgate.parser.formats.dicom import streams
from scrubgate.parser.formats.dicom.elements import END_OF_SEQUENCE, UNDEFINED_LENGTH, Tree, header, tag_of
from scrubgate.parser.formats.dicom.frames import Frames, Samples
from scrubgate.parser.formats.dicom.shades import Picture, Shades, painted
from scrubgate.parser.walk import Inner, Visitor
from scrubgate.v1.common_pb2 import FAILURE_CRASHED
from scrubgate.wire import FileFailure, chunks_of

# Not made with a camera, so they show no face as a camera does.
_SCANNERS = re.compile(
    r"BDUS|BMD|CR|CT|D[FRSX]|EC|IO|IVOCT|IVUS|MG|MR|NM|OCT|OPM|OPT.*|PA|PT|PX|RF|RG|RT.+|SEG|ST|US|XA"
)
_VISIBLE_LIGHT = tuple(f"1.2.840.10008.5.1.4.1.1.77.1.{number}" for number in (1, 2, 3, 4))
_SECONDARY_CAPTURE = "1.2.840.10008.5.1.4.1.1.7."
_LOSSY = (uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLSNearLossless)


class Pixels:
    def __init__(self, tree: Tree, frames: Frames, visitor: Visitor) -> None:
        self._frames, self._visitor, self._shades = frames, visitor, Shades(tree, frames)
        self._media_type = RADIOGRAPH if _is_a_radiograph(tree, frames) else "image/png"
        self._clean: dict[bytes, bytes | None] = {}  # By a frame's digest: its picture, if that was painted.
        self._is_painted = False
        self._spool: IO[bytes] = tempfile.TemporaryFile()  # noqa: SIM115
        self._vr = {"FloatPixelData": "OF", "DoubleFloatPixelData": "OD"}.get(
            frames.keyword, "OW" if frames.bits > 8 else "OB"
        )
        self._is_compressed = False

    def clean(self, tree: Tree) -> uid.UID:
        """Gives the transfer syntax, and makes the tree agree with it."""
        frames = self._frames
        for chunk in frames.packed(map(self._cleaned, frames)):
            if self._visitor.writes:
                self._spool.write(chunk)
        if not (frames.syntax.is_compressed and self._visitor.writes):
            return frames.syntax
        bare = [] if self._is_painted else [streams.bare(each, frames.syntax) for each in frames.streams()]
        if bare and all(bare):
            self._spool.seek(0)
            self._spool.truncate()
            self._spool.write(encapsulate(list(filter(None, bare))))
            self._is_compressed = True
            return frames.syntax
        tree.put(PhotometricInterpretation=frames.colours)
        if frames.colours == "RGB":
            tree.put(PlanarConfiguration=0)
        if frames.syntax in _LOSSY:
            tree.put(LossyImageCompression="01")
        return uid.ExplicitVRLittleEndian

    def element(self, is_implicit: bool) -> Iterator[bytes]:
        tag, size = tag_of(self._frames.keyword), self._spool.tell()
        self._spool.seek(0)
        if self._is_compressed:
            yield header(tag, "OB", UNDEFINED_LENGTH)
        else:
            yield header(tag, "" if is_implicit else self._vr, size + size % 2)
        with self._spool:
            yield from chunks_of(self._spool)
        yield header(END_OF_SEQUENCE, "", 0) if self._is_compressed else bytes(size % 2)

    def _cleaned(self, frame: Samples) -> Samples:
        digest = hashlib.sha256(frame.tobytes()).digest()
        if frame.min() == frame.max() or self._clean.get(digest, b"") is None:
            return frame
        shown = self._shades.shown(frame)
        if not (file := self._clean.get(digest)):
            chunks = self._visitor.hand_over(
                Inner(_png(shown.picture), "frame.png", self._media_type, essential=True)
            ).chunks
            file = b"".join(chunks or ())
        clean = _pixels_of(file, shown.picture) if file else shown.picture
        if np.array_equal(clean, shown.picture):
            self._clean[digest] = None
            return frame
        self._clean[digest], self._is_painted = file, True
        return painted(frame, shown, clean)


def _is_a_radiograph(tree: Tree, frames: Frames) -> bool:
    modality, sop_class = tree.text("Modality").upper(), tree.text("SOPClassUID")
    # A workstation's colour picture of a CT or MR may be a rendering of the head.
    is_rendered = f"{sop_class}.".startswith(_SECONDARY_CAPTURE) and modality in ("CT", "MR")
    if sop_class.startswith(_VISIBLE_LIGHT) or (is_rendered and not frames.colours.startswith("MONOCHROME")):
        return False
    return bool(_SCANNERS.fullmatch(modality))


def _png(picture: Picture) -> Iterator[bytes]:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG", compress_level=1)
    yield file.getvalue()


def _pixels_of(file: bytes, like: Picture) -> Picture:
    with Image.open(io.BytesIO(file), formats=["PNG"]) as picture:
        if picture.size != like.shape[1::-1]:
            raise FileFailure(FAILURE_CRASHED)
        return np.asarray(picture.convert("RGB" if like.ndim == 3 else "L"))
