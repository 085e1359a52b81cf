"""A visitor that replaces given strings, so that a format can be tested without a detector."""

import io
import re
from contextlib import contextmanager

from scrubgate.parser.walk import Edit, Source, Visitor
from scrubgate.wire import Segment


class Replacing(Visitor):
    def __init__(self, replacements=None, held_records=(), clean_part=lambda data: data):
        self.replacements = replacements or {}
        self.held_records = held_records
        self.clean_part = clean_part
        self.segments = []
        self.parts = []
        self._records = 0
        self._current = 0

    def edits(self, text, hint):
        self.segments.append(Segment(text, hint, self._current))
        if not self.replacements:
            return []
        pattern = "|".join(map(re.escape, sorted(self.replacements, key=len, reverse=True)))
        return [Edit(*found.span(), self.replacements[found[0]]) for found in re.finditer(pattern, text)]

    def stream(self, pieces, hint):
        yield self.text("".join(pieces), hint)

    @contextmanager
    def record(self):
        if self._current:
            yield True
            return
        self._records += 1
        self._current = self._records
        yield self._current not in self.held_records
        self._current = 0

    def part(self, chunks, *, name="", media_type="", charset="", essential=False):
        data = b"".join(chunks)
        self.parts.append((name, media_type, data))
        clean = self.clean_part(data)
        return None if clean is None else iter([clean])

    def run(self, walk, data, name=""):
        return b"".join(walk(Source(io.BytesIO(data), name), self))
