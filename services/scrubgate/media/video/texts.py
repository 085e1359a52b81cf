"""A video's text subtitles and chapter titles."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from av.container import InputContainer

from scrubgate import captions
from scrubgate.field_text import field_text
from scrubgate.media.medium import Edit
from scrubgate.media.video.film import Film
from scrubgate.v1.common_pb2 import FAILURE_LIMIT_LENGTH, ROLE_PROSE
from scrubgate.wire import MAX_SEGMENT_CHARS, FileFailure, Hint, Segment

_TEXT_CODECS = ("mov_text", "subrip", "webvtt", "ass", "ssa", "text")
_MAX_CHARS = 4 << 20
_OVERLAP_CHARS = 1024
_ASS_FIELDS = 8  # Before the text.
_ASS_DRAWING = re.compile(r"\{[^{}]*\\p[1-9]")


class Cue(NamedTuple):
    start: int  # Milliseconds.
    end: int
    text: str


class Texts(NamedTuple):
    subtitles: list[list[Cue]]
    chapters: list[Cue]

    def segments(self) -> list[Segment]:
        found: list[Segment] = []
        self._rewritten((), found)
        return found

    def edited(self, edits: Iterable[Edit]) -> "Texts":
        return self._rewritten(edits, [])

    def _rewritten(self, edits: Iterable[Edit], found: list[Segment]) -> "Texts":
        by_segment: dict[int, list[Edit]] = {}
        for edit in edits:
            by_segment.setdefault(edit.segment, []).append(edit)

        def edits_of(text: str, hint: Hint) -> list[captions.Change]:
            changes = []
            for at in range(0, len(text), MAX_SEGMENT_CHARS - _OVERLAP_CHARS):
                changes += [
                    (at + start, at + end, new) for _, start, end, new in by_segment.get(len(found), ())
                ]
                found.append(Segment(text[at : at + MAX_SEGMENT_CHARS], hint))
            return changes

        subtitles = [
            _with(cues, captions.rewritten([cue.text for cue in cues], edits_of)) for cues in self.subtitles
        ]
        titles = [captions.edited(each.text, edits_of(each.text, Hint(ROLE_PROSE))) for each in self.chapters]
        return Texts(subtitles, _with(self.chapters, titles))


def texts_of(film: Film) -> Texts:
    with film.opened() as opened:
        chapters = [
            Cue(
                *_times(film, each["time_base"], each["start"], each["end"]),
                each["metadata"].get("title", ""),
            )
            for each in opened.chapters()
        ]
        tracks: dict[int, list[Cue]] = {}
        size = sum(len(each.text) for each in chapters)
        for stream, cue in _cues(film, opened):
            tracks.setdefault(stream, []).append(cue)
            if (size := size + len(cue.text)) > _MAX_CHARS:
                raise FileFailure(FAILURE_LIMIT_LENGTH)
    return Texts([sorted(tracks[stream], key=lambda cue: cue.start) for stream in sorted(tracks)], chapters)


def _cues(film: Film, opened: InputContainer) -> Iterator[tuple[int, Cue]]:
    codecs = {
        stream.index: name
        for stream in opened.streams.subtitles
        if stream.codec_context and (name := stream.codec_context.codec.canonical_name) in _TEXT_CODECS
    }
    for packet in opened.demux(*codecs) if codecs else ():
        if packet.pts is not None and (text := _text(bytes(packet), codecs[packet.stream.index])):
            times = _times(film, packet.time_base, packet.pts, packet.pts + (packet.duration or 0))
            yield packet.stream.index, Cue(*times, text)


def _text(data: bytes, codec: str) -> str:
    if codec == "mov_text":  # Its length, the text, and then styles.
        data = data[2 : 2 + int.from_bytes(data[:2])]
    text = field_text(data)
    if codec in ("ass", "ssa"):
        text = "" if _ASS_DRAWING.search(text) else text.split(",", _ASS_FIELDS)[-1]
        text = re.sub(r"\\[Nn]", "\n", re.sub(r"\{[^{}]*\}", "", text)).replace(r"\h", " ")
    return text.replace("\0", "").strip()


def _times(film: Film, time_base: Fraction | None, start: int, end: int) -> tuple[int, int]:
    first, last = (max(0, round(1000 * (each * (time_base or 0) - film.start))) for each in (start, end))
    return first, max(first, last)


def _with(cues: Sequence[Cue], texts: Sequence[str]) -> list[Cue]:
    return [cue._replace(text=text) for cue, text in zip(cues, texts, strict=True)]
