"""A visitor that replaces given strings, so that a format can be tested without a detector."""

import io
import re
from contextlib import contextmanager

from scrubgate.parser.walk import Cleaned, Edit, Source, Visitor, edited
from scrubgate.wire import Segment


class Replacing(Visitor):
    def __init__(self, replacements=None, held_records=(), clean_part=lambda data: data):
        self.replacements = replacements or {}
        self.held_records = held_records
        self.clean_part = clean_part
        self.segments = []
        self.parts = []
        self.refused = []
        self.concealments = []
        self._records = 0
        self._current = 0

    def edits(self, text, hint):
        self.segments.append(Segment(text, hint, self._current))
        return self._found(text)

    def _found(self, text):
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

    def hand_over(self, inner):
        path = edited(inner.path, self._found(inner.path))
        if inner.refused:
            self.refused.append(inner.refused)
        if inner.refused or inner.chunks is None:
            return Cleaned(None, path, modified=inner.modified)
        data = b"".join(inner.chunks)
        self.parts.append((inner.name or inner.path, inner.media_type, data))
        clean = self.clean_part(data)
        return Cleaned(None if clean is None else iter([clean]), path, modified=inner.modified)

    def concealed(self, what):
        self.concealments.append(what)

    def run(self, walk, data, name=""):
        return b"".join(walk(Source(io.BytesIO(data), name), self))
