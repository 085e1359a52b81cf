"""Files inside a PDF, which go back through the queue."""

import re
from collections.abc import Iterator
from typing import Any

from scrubgate.notes import HELD_NOTE
from scrubgate.parser.formats.pdf.fresh import Node
from scrubgate.parser.formats.pdf.original import Original
from scrubgate.parser.formats.pdf.syntax import Dict, string_of
from scrubgate.parser.formats.pdf.workshop import Workshop
from scrubgate.parser.walk import Inner
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT

_FORM_DATA = re.compile(rb"(?s)<xfa:datasets\b.*</xfa:datasets\s*>")


def embedded_files(workshop: Workshop) -> Dict | None:
    original = workshop.original
    tree = original.get(original.catalog, "Names", "EmbeddedFiles")
    sources = [source for _, source in original.tree(tree)]
    files = [attachment(workshop, source) for source in sources] + [_form_data(workshop)]
    numbered = [(b"%06d" % number, file) for number, file in enumerate(files) if file and file.value]
    return {"EmbeddedFiles": {"Names": [each for pair in numbered for each in pair]}} if numbered else None


def attachment(workshop: Workshop, source: Any) -> Node:
    original = workshop.original

    def make() -> Node:
        streams = original.dictionary(source, "EF")
        stream = streams.get("F") or streams.get("UF")
        if not original.is_stream(stream):
            return Node()
        name = re.split(r"[/\\]", original.text(source, "UF") or original.text(source, "F"))[-1]
        node = _cleaned(workshop, _chunks(original, stream), name if name.strip(". ") else "attachment")
        node.value["Desc"] = workshop.copier.copy(original.get(source, "Desc"), "text")
        return node

    return workshop.once("attachment", source, make)


def _form_data(workshop: Workshop) -> Node | None:
    """XFA goes. A form that has no other pages or fields leaves what was typed into it as an attachment."""
    original = workshop.original
    form = original.dictionary(original.catalog, "AcroForm")
    if "XFA" not in form or (
        original.array(form, "Fields") and not original.get(original.catalog, "NeedsRendering")
    ):
        return None
    workshop.visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
    data = _FORM_DATA.search(b"".join(map(original.stream, original.array(form, "XFA") or [form["XFA"]])))
    return _cleaned(workshop, iter([data[0]]), "form-data.xml") if data else None


def _chunks(original: Original, stream: Any) -> Iterator[bytes]:
    yield original.stream(stream)


def _cleaned(workshop: Workshop, chunks: Iterator[bytes], name: str) -> Node:
    cleaned = workshop.visitor.hand_over(Inner(chunks, path=name))
    name = cleaned.path or "attachment"
    if cleaned.chunks is None:
        name, data = f"{name}.txt", HELD_NOTE.encode()
    else:
        data = b"".join(cleaned.chunks)
    stream = Node().fill({"Type": "EmbeddedFile", "Params": {"Size": len(data)}}, data)
    return Node({"Type": "Filespec", "F": string_of(name), "UF": string_of(name), "EF": {"F": stream}})
