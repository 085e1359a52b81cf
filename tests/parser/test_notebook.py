"""Notebooks: every cell, output and attachment, and still valid afterwards."""

import base64

import nbformat
import pytest
from nbformat import v4

from scrubgate.notes import HELD_PICTURE
from scrubgate.parser.formats.data.notebook import walk_notebook
from scrubgate.v1.common_pb2 import FAILURE_MALFORMED
from scrubgate.wire import FileFailure
from tests.parser.running import extract
from tests.parser.visiting import Replacing
from tests.recheck.checking import findings, readings

PICTURE = b"\x89PNG\r\n\x1a\n" + bytes(100)
ENCODED = base64.b64encode(PICTURE).decode()


def notebook(*cells, **metadata):
    return nbformat.writes(v4.new_notebook(cells=list(cells), metadata=metadata)).encode()


def shown(data):
    return v4.new_code_cell(outputs=[v4.new_output("display_data", data)])


def test_a_notebook_is_cleaned_throughout_and_stays_valid():
    outputs = [
        v4.new_output("stream", text="Oriel\nVance"),
        v4.new_output("error", ename="E", evalue="Oriel Vance", traceback=["\x1b[1mOriel\x1b[0m Vance"]),
        v4.new_output(
            "execute_result", {"text/html": "<b>Oriel</b> Vance", "application/json": ["Oriel Vance"]}
        ),
        v4.new_output("display_data", {"image/jpeg": ENCODED, "image/svg+xml": "<svg>Oriel</svg>"}),
    ]
    note = v4.new_markdown_cell(
        "![](attachment:Oriel%20V.png)", attachments={"Oriel V.png": {"image/png": ENCODED}}
    )
    data = notebook(
        note, v4.new_code_cell("# Oriel\nVance", outputs=outputs), v4.new_raw_cell("Oriel"), by="Oriel Vance"
    )
    visitor = Replacing(
        {"Oriel Vance": "X", "Oriel\nVance": "X"}, held_records=[3], clean_part=lambda data: None
    )
    text = visitor.run(walk_notebook, data).decode()
    clean = nbformat.reads(text, 4)
    nbformat.validate(clean)
    assert "Oriel" not in text
    assert "Vance" not in text
    assert [part for _, _, part in visitor.parts] == [PICTURE, PICTURE, b"<svg>Oriel</svg>"]
    held = {"image/png": base64.b64encode(HELD_PICTURE).decode()}
    assert (clean.cells[0].source, clean.cells[0].attachments) == ("![](attachment:file-1)", {"file-1": held})
    assert clean.cells[1].outputs[3].data == held
    assert readings(text)


def test_a_notebook_with_nothing_to_remove_is_unchanged():
    data = notebook(
        v4.new_code_cell("é = 1\n"), shown({"text/plain": "1"}), kernelspec={"name": "r", "display_name": "R"}
    )
    assert Replacing().run(walk_notebook, data) == data + b"\n"


@pytest.mark.parametrize(
    "data",
    [
        {"text/plain": "    First Name  age\n0    Oriel Ann   93\n10         Zeb    7\n\n[2 rows]"},
        {
            "text/html": "<table><tr><th></th><th>First Name</th><th>age</th></tr>"
            "<tr><th>0</th><td>Oriel Ann</td><td>93</td></tr>"
            "<tr><th>10</th><td>Zeb</td><td>7</td></tr></table>"
        },
    ],
)
def test_a_data_frame_is_read_under_its_columns(data):
    cells = [
        (each.hint.label, each.text) for each in extract(notebook(shown(data))).segments if each.hint.label
    ]
    assert cells == [("First Name", "Oriel Ann"), ("age", "93"), ("First Name", "Zeb"), ("age", "7")]


def test_a_cell_of_no_known_type_is_malformed():
    with pytest.raises(FileFailure) as refusal:
        extract('{"cells": [{"cell_type": "Oriel"}], "nbformat": 4}')
    assert refusal.value.code == FAILURE_MALFORMED


def test_the_recheck_joins_lines_and_refuses_a_picture():
    assert findings('{"cells": [{"source": ["531-2", "2-8410"]}], "nbformat": 4}') == [("ssn", "531-22-8410")]
    with pytest.raises(FileFailure):
        readings(notebook(shown({"image/png": ENCODED})))
