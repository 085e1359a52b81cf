"""Jupyter notebooks: cells, their outputs and attachments, and all metadata."""

import base64
import io
import json
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from scrubgate.notes import HELD_NOTE, HELD_PICTURE
from scrubgate.parser.edits import shifted
from scrubgate.parser.encoding import open_text
from scrubgate.parser.escaped import rewrite_escaped
from scrubgate.parser.formats.data.fields import Fields, Through
from scrubgate.parser.formats.json.values import JsonWalk
from scrubgate.parser.formats.markup import walk_html
from scrubgate.parser.formats.markup.blobs import clean_part, lenient_base64
from scrubgate.parser.formats.text.cells import stretches
from scrubgate.parser.formats.text.frames import with_frames
from scrubgate.parser.formats.text.tables import with_tables
from scrubgate.parser.walk import VOCABULARY, Edit, Planted, Source, Visitor, edited
from scrubgate.v1.common_pb2 import (
    FAILURE_LIMIT_SIZE,
    FAILURE_MALFORMED,
    ROLE_CODE,
    ROLE_FIELD,
    ROLE_KEY,
    ROLE_PROSE,
)
from scrubgate.wire import FileFailure, Hint

_MAX_CHARS = 256 << 20
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,32}[A-Za-z]")
_BINARY_TYPE = re.compile(r"image/(?!svg)|audio/|video/|application/(?:pdf|octet-stream|zip)")
_JSON_TYPE = re.compile(r"application/(?:.*\+)?json")
_JUPYTERS_OWN = re.compile(
    r"(?:kernelspec|language_info|jupytext)\..*|(?:.*\.)?(?:_(?:model|view)_\w+|model_\w+|layout|children)|id"
)
_OUTPUT_TYPES = ("stream", "error", "display_data", "execute_result")
_CELL_TYPES = {"code": Hint(ROLE_CODE), "markdown": Hint(ROLE_PROSE), "raw": Hint(ROLE_PROSE)}


def is_notebook(source: Source, head: bytes) -> bool:
    if not re.match(rb"[^\w\[]{0,16}\{", head) or not re.search(
        rb'"(?:cells|nbformat)"', head.replace(b"\0", b"")
    ):
        return False
    try:
        notebook = json.loads(_text_of(source))
    except ValueError:
        return False
    return notebook.get("nbformat") == 4 and isinstance(notebook.get("cells"), list)


def _text_of(source: Source) -> str:
    if len(text := open_text(source).reader.read(_MAX_CHARS + 1)) > _MAX_CHARS:
        raise FileFailure(FAILURE_LIMIT_SIZE)
    return text


def walk_notebook(source: Source, visitor: Visitor) -> Iterator[bytes]:
    try:
        clean = _Notebook(visitor).cleaned(json.loads(_text_of(source)))
    except (AttributeError, LookupError, TypeError):  # A member is missing, or of the wrong type.
        raise FileFailure(FAILURE_MALFORMED) from None
    # As Jupyter writes it.
    yield (json.dumps(clean, indent=1, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


class _Notebook:
    """Members that the format does not define are dropped."""

    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self._texts = Fields(visitor).with_files
        self._json = JsonWalk(Through(visitor, self._member_edits))

    def cleaned(self, notebook: dict[str, Any]) -> dict[str, Any]:
        cells = []
        for cell in notebook["cells"]:
            with self._visitor.record() as kept:
                clean = self._cell(cell)
            cells += [clean] if kept else []
        metadata = self._data(notebook.get("metadata", {}))
        return {
            "cells": cells,
            "metadata": metadata,
            "nbformat": 4,
            "nbformat_minor": _count(notebook.get("nbformat_minor")) or 0,
        }

    def _cell(self, cell: dict[str, Any]) -> dict[str, Any]:
        sort, source = cell["cell_type"], "".join(cell.get("source", ""))
        clean = {"cell_type": sort, "metadata": self._data(cell.get("metadata", {}))}
        if "id" in cell:
            clean["id"] = re.sub(r"[^\w-]", "", self._visitor.text(cell["id"], VOCABULARY))[:64]
        if sort == "code":
            clean["execution_count"] = _count(cell.get("execution_count"))
            clean["outputs"] = [self._output(each) for each in cell.get("outputs", ())]
        elif cell.get("attachments"):
            clean["attachments"] = {}
            # An attachment's name is only a link's target, so it is given a plain one.
            attachments = sorted(cell["attachments"].items(), key=lambda each: -len(each[0]))
            for number, (name, bundle) in enumerate(attachments, 1):
                source = re.sub(
                    f"attachment:(?:{re.escape(name)}|{re.escape(quote(name))})",
                    f"attachment:file-{number}",
                    source,
                )
                clean["attachments"][f"file-{number}"] = self._bundle(bundle)
        clean["source"] = _lines(self._text(source, _CELL_TYPES[sort]))
        return dict(sorted(clean.items()))

    def _output(self, output: dict[str, Any]) -> dict[str, Any]:
        sort = output["output_type"]
        clean: dict[str, Any] = {"output_type": sort}
        if sort not in _OUTPUT_TYPES:
            raise FileFailure(FAILURE_MALFORMED)
        if sort == "stream":
            clean["name"] = "stderr" if output.get("name") == "stderr" else "stdout"
            clean["text"] = _lines(self._text("".join(output["text"]), Hint(ROLE_PROSE)))
        elif sort == "error":
            clean["ename"] = self._visitor.text(output["ename"], VOCABULARY)
            clean["evalue"] = self._text(output["evalue"], Hint(ROLE_CODE))
            clean["traceback"] = [self._text(frame, Hint(ROLE_CODE)) for frame in output["traceback"]]
        else:
            clean["data"] = self._bundle(output["data"])
            clean["metadata"] = self._data(output.get("metadata", {}))
        if sort == "execute_result":
            clean["execution_count"] = _count(output.get("execution_count"))
        return dict(sorted(clean.items()))

    def _bundle(self, bundle: dict[str, Any]) -> dict[str, Any]:
        clean: dict[str, Any] = {}
        for sort, content in bundle.items():
            clean_sort = self._visitor.text(sort, VOCABULARY)
            if _JSON_TYPE.fullmatch(sort):
                clean[clean_sort] = self._data(content)
            elif not sort.startswith("image/") and not _BINARY_TYPE.match(sort):
                clean[clean_sort] = _lines(self._shown("".join(content), sort))
            elif (file := self._file("".join(content), sort)) is not None:
                clean[clean_sort] = file
            elif sort.startswith("image/"):
                clean.setdefault("image/png", base64.b64encode(HELD_PICTURE).decode())
        return clean or ({"text/plain": [HELD_NOTE]} if bundle else {})

    def _file(self, content: str, media_type: str) -> str | None:
        is_encoded = not content.lstrip().startswith("<")  # SVG is stored as it is.
        data = content.encode(errors="replace")
        clean = clean_part(lenient_base64(data) if is_encoded else data, self._visitor, media_type=media_type)
        return None if clean is None else (base64.b64encode(clean) if is_encoded else clean).decode()

    def _shown(self, content: str, media_type: str) -> str:
        if media_type == "text/html":
            page = Source(
                io.BytesIO(content.encode(errors="replace")), media_type=media_type, charset="utf-8"
            )
            return b"".join(walk_html(page, self._visitor)).decode() if content else ""
        return self._text(content, Hint(ROLE_PROSE if media_type.startswith("text/") else ROLE_CODE))

    def _text(self, text: str, hint: Hint) -> str:
        """A terminal's colours may cut a value in two."""
        return rewrite_escaped(text, _COLOUR, lambda _: "", str, lambda plain: self._text_edits(plain, hint))

    def _text_edits(self, text: str, hint: Hint) -> list[Edit]:
        if hint.role == ROLE_CODE:
            return self._texts.edits(text, hint)
        edits, position = [], 0
        for piece, its_hint in stretches(with_frames(with_tables(_lines(text))), hint):
            edits += shifted(self._texts.edits(piece, its_hint), position) if its_hint else []
            position += len(piece)
        return edits

    def _data(self, value: Any) -> Any:
        if value == {}:
            return value
        text = json.dumps([value])
        edits = self._json.field_edits(text, Hint(ROLE_FIELD))
        return json.loads(edited(text, edits))[0]

    def _member_edits(self, text: str, hint: Hint) -> list[Edit]:
        if _JUPYTERS_OWN.fullmatch(hint.path) and hint.role != ROLE_KEY:
            return self._visitor.edits(text, VOCABULARY._replace(label=hint.label, path=hint.path))
        return self._texts.edits(text, hint)


def _lines(text: str) -> list[str]:
    return text.splitlines(keepends=True)


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value < 100_000 else None


def notebook_canary(planted: Planted) -> bytes:
    table = f"<table><tr><th>Full name</th></tr><tr><td>{planted.name}</td></tr></table>"
    error = [f"\x1b[31mKeyError\x1b[0m: SSN {planted.ssn[:3]}\x1b[0m{planted.ssn[3:]}"]
    outputs = [
        {"output_type": "display_data", "data": {"text/html": [table]}, "metadata": {}},
        {"output_type": "error", "ename": "KeyError", "evalue": "", "traceback": error},
        {"output_type": "stream", "name": "stdout", "text": [f"Ring {planted.phone}\n"]},
    ]
    source = [f"pay('{planted.iban[:9]}", f"{planted.iban[9:]}')"]
    cell = {"cell_type": "code", "execution_count": 1, "metadata": {}, "source": source, "outputs": outputs}
    metadata = {"authors": [{"email": planted.email}]}
    return json.dumps({"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}).encode()
