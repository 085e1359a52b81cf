import io
from collections.abc import Iterator

import pikepdf
import pypdfium2

from scrubgate.recheck.readers.pdf.accounting import account_for_bytes, unaccounted
from scrubgate.recheck.readers.pdf.objects import Objects
from scrubgate.recheck.readers.pdf.outlines import outlined_pages
from scrubgate.recheck.readers.pdf.page_text import page_texts, staged
from scrubgate.recheck.readers.plain import readings
from scrubgate.recheck.readers.source import ReadInner, Source
from scrubgate.v1 import common_pb2
from scrubgate.wire import FileFailure, Hint, Segment

MAX_FILE_BYTES = 1 << 30


def read_document(source: Source, read_inner: ReadInner) -> Iterator[Segment]:
    data = source.file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise FileFailure(common_pb2.FAILURE_LIMIT_SIZE)
    try:
        with pikepdf.open(io.BytesIO(data), attempt_recovery=False) as pdf:
            objects = Objects(source, read_inner)
            yield from objects.read(pdf)
            account_for_bytes(data, pdf, objects.reached)
            # Such as a key that is given twice, of which qpdf keeps one value.
            if pdf.get_warnings():
                raise unaccounted()
            copy = staged(pdf, objects.drawings)
        for text in page_texts(copy):
            yield from readings(text, Hint(common_pb2.ROLE_PROSE))
        for picture in outlined_pages(copy) if objects.has_invisible_text else ():
            yield from objects.inner(picture, "")
    except pikepdf.PasswordError:
        raise FileFailure(common_pb2.FAILURE_ENCRYPTED) from None
    except (pikepdf.PdfError, pypdfium2.PdfiumError, TypeError):  # pikepdf's, for a bad operand.
        raise unaccounted() from None
