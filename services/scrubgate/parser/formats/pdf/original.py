"""The source file, which MuPDF repairs, decrypts and decompresses."""

# mypy: allow-untyped-calls
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import pymupdf
from pymupdf import mupdf

from scrubgate.parser.formats.pdf.syntax import Dict, Name, Ref, are_numbers, parsed, spelled
from scrubgate.v1.common_pb2 import (
    FAILURE_ENCRYPTED,
    FAILURE_LIMIT_COUNT,
    FAILURE_LIMIT_SIZE,
    FAILURE_MALFORMED,
)
from scrubgate.wire import FileFailure

MAX_FILE_BYTES = 512 << 20
MAX_STREAM_BYTES = 256 << 20
MAX_PAGES = 20_000
LIBRARY_ERRORS = (mupdf.FzErrorBase, RuntimeError, ValueError)

_PDF_DOC_ENCODING = dict(enumerate("•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž\ufffd€", 0x80))


class Original:
    """Every method takes any object, and gives an empty value where it is not of the type asked for."""

    def __init__(self, file: IO[bytes]) -> None:
        if file.seek(0, 2) > MAX_FILE_BYTES:
            raise FileFailure(FAILURE_LIMIT_SIZE)
        file.seek(0)
        data = file.read()
        pymupdf.TOOLS.mupdf_display_errors(False)
        try:
            self.document: Any = pymupdf.open(stream=data, filetype="pdf")
        except LIBRARY_ERRORS:
            raise FileFailure(FAILURE_ENCRYPTED if b"/Encrypt" in data else FAILURE_MALFORMED) from None
        if self.document.needs_pass:
            raise FileFailure(FAILURE_ENCRYPTED)
        if not self.document.is_pdf or not self.document.page_count:
            raise FileFailure(FAILURE_MALFORMED)
        if self.document.page_count > MAX_PAGES:
            raise FileFailure(FAILURE_LIMIT_COUNT)
        self.pdf: Any = mupdf.pdf_specifics(self.document.this)
        self._object = lru_cache(1 << 14)(self._read_object)
        self.pages = [Ref(self.document.page_xref(index)) for index in range(self.document.page_count)]
        self.trailer = self.dictionary(parsed(self.document.pdf_trailer(compressed=True).encode()))
        self.catalog = self.dictionary(self.trailer.get("Root"))

    def _read_object(self, number: int) -> Any:
        try:
            return parsed(self.document.xref_object(number, compressed=True, ascii=True).encode())
        except LIBRARY_ERRORS:
            return None

    def added(self, value: Dict) -> Ref:
        """MuPDF takes only objects of its own."""
        number = self.document.get_new_xref()
        self.document.update_object(number, spelled(value, lambda ref: ref.number).decode())
        return Ref(number)

    def get(self, value: Any, *keys: str) -> Any:
        value = self._object(value.number) if isinstance(value, Ref) else value
        for key in keys:
            value = self.get(value.get(key)) if isinstance(value, dict) else None
        return value

    def dictionary(self, value: Any, *keys: str) -> Dict:
        value = self.get(value, *keys)
        return value if isinstance(value, dict) else {}

    def array(self, value: Any, *keys: str) -> list[Any]:
        value = self.get(value, *keys)
        return value if isinstance(value, list) else []

    def name(self, value: Any, *keys: str) -> str:
        value = self.get(value, *keys)
        return value if isinstance(value, Name) else ""

    def number(self, value: Any, *keys: str, default: float = 0) -> float:
        value = self.get(value, *keys)
        return value if are_numbers([value]) else default

    def numbers(self, value: Any, *keys: str, count: int | None = None) -> list[float]:
        values = [self.get(each) for each in self.array(value, *keys)]
        return values if are_numbers(values, count) else []

    def text(self, value: Any, *keys: str) -> str:
        data = self.get(value, *keys)
        if not isinstance(data, bytes):
            return ""
        if data.startswith((b"\xfe\xff", b"\xff\xfe")):
            text = data.decode("utf_16", "replace")
        else:
            try:
                text = data.decode("utf_8_sig")
            except UnicodeDecodeError:
                text = data.decode("latin_1").translate(_PDF_DOC_ENCODING)
        return text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")

    def inherited(self, value: Any, key: str) -> Any:
        for _ in range(64):
            entries = self.dictionary(value)
            if key in entries or not entries:
                return entries.get(key)
            value = entries.get("Parent")
        return None

    def is_stream(self, value: Any) -> bool:
        return (
            isinstance(value, Ref)
            and isinstance(self.get(value), dict)
            and bool(self.document.xref_is_stream(value.number))
        )

    def stream(self, value: Any) -> bytes:
        if not self.is_stream(value):
            return b""
        try:
            # Measured first, so that a bomb is never held in memory.
            opened = mupdf.pdf_open_stream_number(self.pdf, value.number)
            if mupdf.fz_skip(opened, MAX_STREAM_BYTES + 1) > MAX_STREAM_BYTES:
                raise FileFailure(FAILURE_LIMIT_SIZE)
            return bytes(self.document.xref_stream(value.number))
        except LIBRARY_ERRORS:
            raise FileFailure(FAILURE_MALFORMED) from None

    def tree(self, root: Any, leaves: str = "Names") -> Iterator[tuple[Any, Any]]:
        """The entries of a name tree or a number tree."""
        waiting, seen = [root], set()
        while waiting:
            node = waiting.pop()
            if isinstance(node, Ref):
                if node in seen:
                    continue
                seen.add(node)
            entries = self.array(node, leaves)
            yield from zip(map(self.get, entries[::2]), entries[1::2], strict=False)
            waiting += reversed(self.array(node, "Kids"))
