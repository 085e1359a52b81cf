"""Subtitles as the running text that a viewer reads, and the way back from its edits to the cues."""

import bisect
import html
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from scrubgate.v1.common_pb2 import ROLE_CODE, ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

Change = tuple[int, int, str]
EditsOf = Callable[[str, Hint], Iterable[Change]]

_SPEAKER = Hint(ROLE_FIELD, "speaker", kind="name")
# Of SubRip, WebVTT and ASS. Other text in angle brackets, such as an address, is what a viewer reads.
_TAG = re.compile(
    r"</?(?:[ibusc]|ruby|rt|lang|font|(?P<voice>v))(?P<classes>\.[\w.-]+)?(?:[ \t](?P<note>[^<>\r\n]*))?>"
    r"|<(?:\d{1,4}:)?\d\d:\d\d\.\d{3}>|\{(?P<override>\\[^{}\r\n]*)\}",
    re.IGNORECASE,
)
_LETTER = re.compile(rf"(?P<tag>{_TAG.pattern})|(?P<entity>&#?\w{{1,8}};)|\\h|.", re.IGNORECASE)
_BREAK = re.compile(r"\r\n|[\r\n]|\\N")
_LABEL = re.compile(r"(?:[-–>]+ ?)?(?P<name>[^\W\d_][\w.'’-]*(?:,? [\w.'’-]+){0,3})(?: \([^()]{1,40}\))?: ")
_ROLE = (
    r"speakers?|narrator|announcer|host|moderator|interview(?:er|ee)|presenter|reporter|operator|agent"
    r"|caller|customer|client|guest|participant|audience|crowd|voice|both|all|unknown|(?:wo)?m[ae]n|boy|girl"
    r"|child|doctor|nurse|patient|teacher|student|officer|[qa]|question|answer|notes?|warning|tip|example"
    r"|step|steps|items?|part|chapter|agenda|summary|title|subject|name|phone|tel|e-?mail|address|date|ssn"
    r"|dob|iban|number|account|card|id|total"
)
_BEFORE_A_ROLE = (
    r"the|(?:fe)?male|young|old|little|first|second|third|last|next|other|unidentified|automated|news|police"
    r"|support|service|sales|action|key|pro|important|final|full|home|work|mobile|cell|billing|shipping|due"
    r"|start|end|birth|order|case|ticket|invoice|policy|member|reference|tracking|routing|serial|social"
    r"|security|credit|debit|bank|tax|user|employee|meeting|grand"
)
# Every word must be plain, since `Tamsin Child` and `Doctor Wu` are names.
_NOBODY = re.compile(
    rf"(?i)\s*(?:(?:co-)?(?:{_ROLE}|{_BEFORE_A_ROLE}) ){{0,3}}(?:co-)?(?:{_ROLE})"
    r"(?:[ _#-]*\d{1,3}|[ _][a-z])?\s*"
)
_BROKEN_WORD = re.compile(r"[\w.][-@]\Z")
_ROLLING_LINES = 3
_GONE = "\0"  # An emptied line goes with its own ending, and stray blank lines elsewhere stay.


class _Place(NamedTuple):
    cue: int
    start: int
    end: int


class _Line(NamedTuple):
    text: str
    places: list[_Place]  # Rolling captions show a line in several cues.


def rewritten(cues: Sequence[str], edits_of: EditsOf) -> list[str]:
    """Each cue's text, edited. What `edits_of` is asked, and in what order, depends only on the cues."""
    changes: defaultdict[int, list[Change]] = defaultdict(list)
    lines = _lines(cues)
    for line, start, end, replacement in (*_speaker_edits(lines, edits_of), *_speech_edits(lines, edits_of)):
        for cue, first, last in line.places:
            letters = _letters(cues[cue], first, last)[start:end]
            changes[cue] += [
                (*letter[:2], "" if index else replacement) for index, letter in enumerate(letters)
            ]
    for number, cue_text in enumerate(cues):
        for tag in _TAG.finditer(cue_text):
            for part in filter(tag.group, ("classes", "note", "override")):
                is_name = part == "note" and tag["voice"] and not _NOBODY.fullmatch(tag[part])
                at = tag.start(part)
                found = edits_of(tag[part], _SPEAKER if is_name else Hint(ROLE_CODE))
                changes[number] += [(at + start, at + end, new) for start, end, new in found]
    return [_changed(cue, changes[number]) if changes[number] else cue for number, cue in enumerate(cues)]


def edited(text: str, changes: Iterable[Change]) -> str:
    """Of changes that overlap, the first gives the replacement."""
    pieces: list[str] = []
    position = 0
    for start, end, replacement in sorted(changes, key=lambda change: change[0]):
        if start >= position:
            pieces += (text[position:start], replacement)
        position = max(position, end)
    return "".join((*pieces, text[position:]))


def _lines(cues: Sequence[str]) -> list[_Line]:
    lines: list[_Line] = []
    for number, cue in enumerate(cues):
        start = 0
        for end, next_start in (*(each.span() for each in _BREAK.finditer(cue)), (len(cue), 0)):
            if text := "".join(letter for *_, letter in _letters(cue, start, end)):
                # A line that is repeated at once may be part of a value: `1111 1111`.
                shown = [line for line in lines[-_ROLLING_LINES:] if line.places[-1].cue == number - 1]
                line = next((line for line in shown if line.text == text), None)
                if line is None or not any(map(str.isalpha, text + "".join(each.text for each in shown))):
                    lines.append(line := _Line(text, []))
                line.places.append(_Place(number, start, end))
            start = next_start
    return lines


def _letters(cue: str, start: int, end: int) -> list[Change]:
    """Each character that shows, after where it is written. Runs of spaces show as one."""
    letters: list[Change] = []
    for found in _LETTER.finditer(cue, start, end):
        for letter in "" if found["tag"] else " " if found[0] == r"\h" else html.unescape(found[0]):
            if not letter.isspace():
                letters.append((*found.span(), letter))
            elif letters and letters[-1][2] != " ":
                letters.append((*found.span(), " "))
    return letters[:-1] if letters and letters[-1][2] == " " else letters


def _speaker_edits(lines: list[_Line], edits_of: EditsOf) -> Iterable[tuple[_Line, int, int, str]]:
    labels = [(line, label) for line in lines if (label := _LABEL.match(line.text + " "))]
    turns = Counter(label["name"] for _, label in labels)
    for line, label in labels:
        name, at = label["name"], label.start("name")
        # `Reminder:` and `Here is why:` open a line too, but not again and again.
        is_written_as_name = name.isupper() or (" " in name and name[0].isupper() and _ends_in_capital(name))
        if (is_written_as_name or turns[name] > 1) and not _NOBODY.fullmatch(name):
            for start, end, replacement in edits_of(name, _SPEAKER):
                yield line, at + start, at + end, replacement


def _ends_in_capital(name: str) -> bool:
    return name.rpartition(" ")[2][0].isupper()


def _speech_edits(lines: list[_Line], edits_of: EditsOf) -> Iterable[tuple[_Line, int, int, str]]:
    starts, pieces, length = [], [], 0
    for line, following in zip(lines, [*lines[1:], _Line("", [])], strict=False):
        if _BROKEN_WORD.search(line.text) or following.text.startswith("@"):
            joint = ""
        else:
            joint = "\n" if line.text[-1] in "?!" or _LABEL.match(following.text) else " "
        starts.append(length)
        pieces.append(line.text + joint)
        length += len(pieces[-1])
    for start, end, replacement in edits_of("".join(pieces), Hint(ROLE_PROSE)):
        for index in range(bisect.bisect_right(starts, start) - 1, bisect.bisect_left(starts, end)):
            if start < starts[index] + len(lines[index].text):
                yield lines[index], max(0, start - starts[index]), end - starts[index], replacement
                replacement = ""


def _changed(cue: str, changes: list[Change]) -> str:
    # An empty line would end the cue, and players skip an empty cue.
    marked = edited(cue, ((start, end, new or _GONE) for start, end, new in changes))
    lines = (line.replace(_GONE, "") for line in re.findall(r"[^\r\n]+[\r\n]*", marked))
    return "".join(line for line in lines if line.strip()).rstrip("\r\n") or "..."
