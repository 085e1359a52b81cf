"""A visitor that takes a row at once does what it would do cell by cell."""

import io
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from scrubgate.parser.formats.table import cells, walk_table
from scrubgate.parser.visitors import Applier, Extractor
from scrubgate.parser.walk import Edit, Source, Visitor
from scrubgate.wire import unpack

CELLS = st.sampled_from(
    ["", " ", "Orla", " Orla ", '"Marsh, Ines"', '"a ""b"" c"', '"two\nlines"', "é", "+1"]
)
TABLES = st.lists(st.lists(CELLS, min_size=1, max_size=4).map(",".join), max_size=6).map(
    lambda rows: "\n".join(["name,note,phone", *rows]).encode()
)
REPLACEMENTS = st.sampled_from(["[NAME]", "", "=1", " x", "a,b", 'a"b', "a\n", "-5"])


def extracted(table):
    replies = []
    extractor = Extractor(replies.append)
    list(walk_table(Source(io.BytesIO(table)), extractor))
    extractor.flush()
    return [segment for reply in replies for segment in unpack(reply.segments)]


def applied(table, edits):
    applier = Applier(iter(edits), (), iter(()))
    clean = b"".join(walk_table(Source(io.BytesIO(table)), applier))
    applier.check_all_used()
    return clean


@given(TABLES, st.data())
def test_rows_give_the_segments_and_the_bytes_that_cells_give(table, data):
    segments = extracted(table)
    edits = [
        (number, Edit(0, data.draw(st.sampled_from([1, len(segment.text)])), data.draw(REPLACEMENTS)))
        for number, segment in enumerate(segments)
        if data.draw(st.booleans())
    ]
    clean = applied(table, edits)
    with (
        patch.object(Extractor, "cells", Visitor.cells),
        patch.object(Applier, "cells", Visitor.cells),
        patch.object(cells, "_harmless_in", lambda delimiter: lambda replacement: False),
    ):
        assert (segments, clean) == (extracted(table), applied(table, edits))
