"""One DICOM file: its attributes, then its document or its pixels."""

import codecs
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain

from PIL import Image
from pydicom import uid

from scrubgate.parser.formats.dicom import elements, frames
from scrubgate.parser.formats.dicom.attributes import Attributes
from scrubgate.parser.formats.dicom.elements import Tree
from scrubgate.parser.formats.dicom.pixels import Pixels
from scrubgate.parser.walk import Inner, Source, Visitor
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED, FAILURE_UNSUPPORTED_FORMAT
from scrubgate.wire import FileFailure

_AUDIO_CLASSES = "1.2.840.10008.5.1.4.1.1.9.4."

Image.preinit()


def walk_instance(source: Source, visitor: Visitor) -> Iterator[bytes]:
    tree, syntax = elements.read(source.file)
    is_sound = tree.text("SOPClassUID").startswith(_AUDIO_CLASSES) or tree.text("Modality") == "AU"
    if is_sound and tree.find("WaveformSequence"):
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    keywords = [keyword for keyword in frames.KEYWORDS if tree.data(keyword)]
    if len(keywords) > 1:
        raise FileFailure(FAILURE_MALFORMED)
    if keywords and not (tree.number("Rows") and tree.number("Columns")):  # Nothing could show them.
        visitor.left_out(FAILURE_MALFORMED)
        keywords = []
    pixels = Pixels(tree, frames.Frames(tree, keywords[0], syntax), visitor) if keywords else None
    clean = Attributes(tree, visitor).cleaned(has_pixels=pixels is not None)
    if tree.data("EncapsulatedDocument"):
        document = _document(tree, visitor)
        clean.put(EncapsulatedDocument=document)
        if clean.find("EncapsulatedDocumentLength"):
            clean.put(EncapsulatedDocumentLength=len(document))
    if pixels:
        syntax = pixels.clean(clean)
    if not elements.is_ascii(clean):
        clean.put(SpecificCharacterSet="ISO_IR 192")
    yield elements.file_head(clean, syntax)
    is_implicit = syntax.is_implicit_VR
    body = chain([elements.encoded(clean, is_implicit)], pixels.element(is_implicit) if pixels else ())
    yield from _deflated(body) if syntax == uid.DeflatedExplicitVRLittleEndian else body


def _document(tree: Tree, visitor: Visitor) -> bytes:
    """A PDF or a CDA, which content tells apart."""
    data = tree.data("EncapsulatedDocument")
    if not data.startswith(codecs.BOM_UTF16_LE):
        data = data.rstrip(b"\0")  # Padding to an even length.
    cleaned = visitor.hand_over(Inner([data], essential=True))
    if cleaned.extension:  # It would no longer be of the type that the file states.
        raise FileFailure(FAILURE_UNSUPPORTED_FORMAT)
    return b"".join(cleaned.chunks or ())


def _deflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    packer, size = zlib.compressobj(wbits=-zlib.MAX_WBITS), 0
    for packed in map(packer.compress, chunks):
        size += len(packed)
        yield packed
    yield (last := packer.flush()) + bytes((size + len(last)) % 2)
