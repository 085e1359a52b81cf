"""Stored pixels as one array of samples for each frame, and back."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import gdcm
import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.encaps import encapsulate, generate_frames
from pydicom.pixels.decoders.base import get_decoder
from pydicom.pixels.processing import convert_color_space

from scrubgate.parser.formats.dicom.elements import Tree, damage_as_failure
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure

Samples = NDArray[Any]  # Rows, columns and, for colour, three samples.

MAX_FRAMES, MAX_FRAME_PIXELS, MAX_DECODED_BYTES = 20_000, 150_000_000, 2_000_000_000
KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_GREY = ("MONOCHROME1", "MONOCHROME2", "PALETTE COLOR")
_COLOUR = ("RGB", "YBR_FULL", "YBR_FULL_422", "YBR_ICT", "YBR_RCT")
_DECODABLE = {*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes}
_DECODABLE |= {uid.RLELossless, uid.JPEG2000, uid.JPEG2000Lossless}
# Pillow decodes High-Throughput JPEG 2000, but pydicom does not ask it to.
_DECODED_AS = {uid.HTJ2KLossless: uid.JPEG2000Lossless, uid.HTJ2KLosslessRPCL: uid.JPEG2000Lossless}
_DECODED_AS[uid.HTJ2K] = uid.JPEG2000


class Frames:
    def __init__(self, tree: Tree, keyword: str, syntax: uid.UID) -> None:
        self.keyword, self.syntax, self._data = keyword, syntax, tree.data(keyword)
        self.count = tree.number("NumberOfFrames") or 1
        self.rows, self.columns = tree.number("Rows"), tree.number("Columns")
        self._samples = tree.number("SamplesPerPixel", 1)
        self.bits = tree.number("BitsAllocated")
        self._bits_stored = min(tree.number("BitsStored") or self.bits, self.bits)
        self._bits_used = min(max(self._bits_stored, tree.number("HighBit") + 1), self.bits)
        self._is_signed = bool(tree.number("PixelRepresentation")) and self._samples == 1 and self.bits > 1
        self._is_planar = bool(tree.number("PlanarConfiguration")) and self._samples > 1
        self._stated = tree.text("PhotometricInterpretation") or (
            "RGB" if self._samples > 1 else "MONOCHROME2"
        )
        # What the arrays are.
        self.colours = "RGB" if syntax.is_compressed and self._samples > 1 else self._stated
        self._check()
        letter = "f" if keyword != "PixelData" else "i" if self._is_signed else "u"
        self._type = np.dtype(f"<{letter}{max(1, self.bits // 8)}")
        self._shape = (self.rows, self.columns, 3)[: 3 if self._samples > 1 else 2]

    def _check(self) -> None:
        if not self.bits:
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        known = {1: _GREY, 3: _COLOUR}.get(self._samples, ())
        if (
            self._stated not in known
            or self.bits not in (1, 8, 16, 32, 64)
            or self.syntax in uid.MPEGTransferSyntaxes
        ):
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        if self.colours.startswith("YBR") and self.bits != 8:
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        if self.count > MAX_FRAMES:
            raise FileFailure(common_pb2.FAILURE_LIMIT_LENGTH)
        if self.rows * self.columns > MAX_FRAME_PIXELS:
            raise FileFailure(common_pb2.FAILURE_LIMIT_PIXELS)
        if self.count * self.rows * self.columns * self._samples * self.bits // 8 > MAX_DECODED_BYTES:
            raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)

    def streams(self) -> list[bytes]:
        with damage_as_failure():
            streams = list(islice(generate_frames(self._data, number_of_frames=self.count), self.count))
        if len(streams) < self.count:
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        return streams

    def __iter__(self) -> Iterator[Samples]:
        is_compressed = self.syntax.is_compressed
        for frame in (
            map(self._decoded, self.streams()) if is_compressed else map(self._stored, range(self.count))
        ):
            # The bits above the value may hold an overlay.
            spare = self.bits - self._bits_used if self._type.kind != "f" else 0
            yield frame << spare >> spare if spare else frame

    def _stored(self, number: int) -> Samples:
        is_halved = self.colours == "YBR_FULL_422"
        size = self.rows * self.columns * (2 if is_halved else self._samples)
        if len(self._data) * 8 < self.count * size * self.bits or (is_halved and self.columns % 2):
            raise FileFailure(common_pb2.FAILURE_MALFORMED)
        if self.bits == 1:
            first, skipped = divmod(number * size, 8)
            packed = np.frombuffer(self._data, np.uint8, (skipped + size + 7) // 8, first)
            return np.unpackbits(packed, bitorder="little")[skipped : skipped + size].reshape(self._shape)
        flat = np.frombuffer(self._data, self._type, size, number * size * self._type.itemsize)
        if is_halved:
            return flat.reshape(-1, 4)[:, [0, 2, 3, 1, 2, 3]].reshape(self._shape)
        if self._is_planar:
            return np.moveaxis(flat.reshape(3, self.rows, self.columns), 0, 2)
        return flat.reshape(self._shape)

    def _decoded(self, stream: bytes) -> Samples:
        if self.syntax == uid.JPEGExtended12Bit and self._bits_stored > 8:
            return self._twelve_bits(stream)
        if (syntax := _DECODED_AS.get(self.syntax, self.syntax)) not in _DECODABLE:
            raise FileFailure(common_pb2.FAILURE_UNSUPPORTED_FORMAT)
        with damage_as_failure():
            decoder: Any = get_decoder(syntax)  # Its options are wrongly typed.
            frame, facts = decoder.as_array(
                encapsulate([stream]),
                raw=True,
                rows=self.rows,
                columns=self.columns,
                number_of_frames=1,
                samples_per_pixel=self._samples,
                planar_configuration=0,
                bits_allocated=self.bits,
                bits_stored=self._bits_stored,
                pixel_representation=int(self._is_signed),
                photometric_interpretation=self._stated,
            )
            if facts["photometric_interpretation"] in ("YBR_FULL", "YBR_FULL_422"):
                frame = convert_color_space(frame, "YBR_FULL", "RGB")
            return np.asarray(frame).astype(self._type).reshape(self._shape)

    def _twelve_bits(self, stream: bytes) -> Samples:
        """GDCM decodes these, but pydicom does not ask it to."""
        fragment, fragments = gdcm.Fragment(), gdcm.SequenceOfFragments.New()
        fragment.SetByteStringValue(stream + bytes(len(stream) % 2))
        fragments.AddFragment(fragment)
        element, image = gdcm.DataElement(gdcm.Tag(0x7FE0, 0x0010)), gdcm.Image()
        element.SetValue(fragments.__ref__())
        image.SetNumberOfDimensions(2)
        image.SetDimensions((self.columns, self.rows, 1))
        image.SetDataElement(element)
        image.SetPhotometricInterpretation(
            gdcm.PhotometricInterpretation(gdcm.PhotometricInterpretation.MONOCHROME2)
        )
        image.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGExtendedProcess2_4))
        image.SetPixelFormat(gdcm.PixelFormat(1, 16, 12, 11, 0))
        with damage_as_failure():
            data = image.GetBuffer().encode("utf-8", "surrogateescape")
            return np.frombuffer(data, self._type).reshape(self._shape)

    def packed(self, frames: Iterator[Samples]) -> Iterator[bytes]:
        """Uncompressed, laid out as the file's were."""
        left_over = np.zeros(0, np.uint8)
        for frame in frames:
            if self.bits == 1:
                bits = np.concatenate([left_over, frame.ravel()])
                whole, left_over = np.split(bits, [len(bits) // 8 * 8])
                yield np.packbits(whole, bitorder="little").tobytes()
            elif self.colours == "YBR_FULL_422":
                yield frame.reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()
            else:
                is_planar = self._is_planar and not self.syntax.is_compressed
                yield (np.moveaxis(frame, 2, 0) if is_planar else frame).tobytes()
        yield np.packbits(left_over, bitorder="little").tobytes()
