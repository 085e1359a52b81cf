"""The typed values of databases and data files. Each is cleaned into a value of the same type."""

import codecs
import hashlib
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import date

import filetype

from scrubgate.notes import HELD_NOTE, HELD_PICTURE
from scrubgate.parser.clocks import DAY_SECONDS
from scrubgate.parser.edits import shifted
from scrubgate.parser.formats.json.values import JsonWalk
from scrubgate.parser.formats.markup.blobs import Splice, blob_splices, clean_part
from scrubgate.parser.formats.pictures.metafiles import is_metafile
from scrubgate.parser.media_kinds import media_name
from scrubgate.parser.opaque import is_binary, refuse_opaque
from scrubgate.parser.walk import Cleaned, Edit, Inner, Visitor, edited
from scrubgate.v1.common_pb2 import FAILURE_UNSUPPORTED_FORMAT, ROLE_CODE, ROLE_FIELD, ROLE_NUMBER
from scrubgate.wire import FileFailure, Hint

NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_MOMENT = re.compile(
    r"(?:\d{4}(?P<mark>[-/]?)\d\d?(?P=mark)\d\d?|(?P<oracle>\d\d-[A-Za-z]{3}-)\d{2,4}|\d\d?/\d\d?/\d{4})"
    r"(?P<time>[Tt ]\d\d:[\d:.]++(?: ?(?:[Zz]|[-+][\d:]{2,5}))?)?",
    re.ASCII,
)
_YEAR = re.compile(r"\d{4}(?![-/]?\d)", re.ASCII)
_JULIAN_DAY = re.compile(r"(24[1-8]\d{4})(\.\d++)?", re.ASCII)  # 1886 to 2105.
_JULIAN_DAY_OF_ORDINAL_0 = 1_721_424.5
_ABOUT_A_DAY = re.compile(r"(?i)julian|birth|(?<![a-z])(?:jdn?|dob|born|day)(?![a-z])|date(?![a-z])")
_ABOUT_A_TIME = re.compile(r"(?i)time|created|modified|updated|(?<![a-z])(?:at|on|ts)\Z")
# What PHP serialises, as WordPress does its settings, gives the length of each string.
_PHP_VALUE = re.compile(r"[aO]:\d++:[{\"]")
_PHP_STRING = re.compile(r'(?s)(?<=[{;}])s:\d++:"(.{0,65536}?)";(?=[abdisO]:|N;|\})')
_SHORTEST_ENCODED_FILE = 200
# Up to these sizes a blob is a flag, an id or a hash, and a text. None is worth a trip through the queue.
_FLAG_BYTES, _ID_BYTES, _TEXT_BYTES = 2, 64, 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_FILE_AS_TEXT = re.compile(r"\s*+(?:\{\\rtf|%PDF|BEGIN:V|<)")
_OTHER_MAGIC = (b"\xd0\xcf\x11\xe0", b"PAR1", codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class Through(Visitor):
    """A visitor whose texts take another way."""

    def __init__(self, visitor: Visitor, edits_of: Callable[[str, Hint], list[Edit]]) -> None:
        self._visitor = visitor
        self._edits_of = edits_of

    def edits(self, text: str, hint: Hint) -> list[Edit]:
        return self._edits_of(text, hint)

    def stream(self, pieces: Iterable[str], hint: Hint) -> Iterator[str]:
        yield self.text("".join(pieces), hint)

    def record(self) -> AbstractContextManager[bool]:
        return self._visitor.record()

    def person(self) -> AbstractContextManager[None]:
        return self._visitor.person()

    def hand_over(self, inner: Inner) -> Cleaned:
        return self._visitor.hand_over(inner)


class Fields:
    def __init__(self, visitor: Visitor) -> None:
        self._visitor = visitor
        self.with_files = Through(visitor, self._edits_with_files)
        self.keeps_flag = visitor.keeps_flag
        self._json = JsonWalk(self.with_files)
        self._unread_columns: set[str] = set()

    def text(self, text: str, hint: Hint) -> str:
        may_be_json = hint.role == ROLE_FIELD and text.lstrip()[:1] in ("{", "[") and not hint.kind
        edits = self._json.field_edits(text, hint) if may_be_json else self._edits_with_files(text, hint)
        if not edits:
            return text
        clean = edited(text, edits)
        return _PHP_STRING.sub(_with_its_length, clean) if _PHP_VALUE.match(text) else clean

    def text_or_date(self, text: str, hint: Hint) -> str:
        """A date that is cut to its year is still a date: midnight on 1 January."""
        clean = self.text(text, hint)
        moment = clean != text and _YEAR.match(clean) and _MOMENT.fullmatch(text)
        return _new_year_like(moment, clean[:4]) if moment else clean

    def comment(self, lines: str) -> str:
        """A value that runs over two lines takes the second's `--` or `#` with it, so the two are joined."""
        marker = len(lines) - len(lines.lstrip("-#"))
        edits = self._edits_with_files(lines, Hint(ROLE_CODE))
        return edited(
            lines,
            (Edit(max(start, min(marker, end)), end, " ".join(new.split())) for start, end, new in edits),
        )

    def day(self, day: date, seconds: int, hint: Hint) -> tuple[date | None, bool]:
        """The new day, and whether the time of day may stay."""
        clean = self.text(day.isoformat(), hint)
        self._visitor.clock(seconds)
        is_cut = _YEAR.fullmatch(clean) is not None
        try:
            return date.fromisoformat(clean + "-01-01" * is_cut), not is_cut
        except ValueError:
            return None, False

    def numeral(self, spelled: str, hint: Hint) -> str:
        """Gives `null` for a dropped number."""
        if (julian := _JULIAN_DAY.fullmatch(spelled)) and _is_about_time(hint.label, julian[2]):
            seconds = round((float(spelled) - _JULIAN_DAY_OF_ORDINAL_0) * DAY_SECONDS)
            old = date.fromordinal(seconds // DAY_SECONDS)
            new, keeps_its_time = self.day(old, seconds % DAY_SECONDS, hint)
            if new and julian[2] and not keeps_its_time:
                return str(new.toordinal() + _JULIAN_DAY_OF_ORDINAL_0)
            return f"{int(julian[1]) + (new - old).days}{julian[2] or ''}" if new else "null"
        return self._visitor.text(spelled, Hint(ROLE_NUMBER, hint.label, hint.path))

    def number(self, value: float, hint: Hint) -> float | None:
        if not math.isfinite(value):
            return value
        # A column with gaps is often saved as floats, phone numbers and all.
        spelled = str(int(value)) if value == int(value) and abs(value) < 1e19 else repr(value)
        if (clean := self.numeral(spelled, hint)) == spelled:
            return value
        if not NUMBER.fullmatch(clean):
            return None
        return int(clean) if isinstance(value, int) and clean.lstrip("-").isdigit() else float(clean)

    def blob(self, data: bytes, hint: Hint) -> bytes:
        if len(data) <= _TEXT_BYTES and (text := _as_text(data)) is not None:
            return self.text(text, hint).encode()
        if len(data) <= _FLAG_BYTES:
            return data
        if len(data) <= _ID_BYTES:
            return _as_id(self._visitor.text(data.hex(), hint._replace(kind="id")), data)
        if (
            data.startswith(_OTHER_MAGIC)
            or filetype.guess(data)
            or is_metafile(data)
            or media_name(io.BytesIO(data), data[:8192])
            or not is_binary(data[:8192].decode("latin_1"))
        ):
            clean = clean_part(data, self._visitor)
            return _note_for(data) if clean is None else clean
        # One hold for a column of vectors or serialised objects, not one for each row.
        if hint.path not in self._unread_columns:
            self._unread_columns.add(hint.path)
            self._visitor.left_out(FAILURE_UNSUPPORTED_FORMAT)
        return HELD_NOTE.encode()

    def _edits_with_files(self, text: str, hint: Hint) -> list[Edit]:
        if len(text) < _SHORTEST_ENCODED_FILE or hint.kind:
            return self._visitor.edits(text, hint)
        edits: list[Edit] = []
        position = 0
        for start, end, new in (
            *blob_splices(text, self._visitor, when_held=""),
            Splice(len(text), len(text), ""),
        ):
            edits += shifted(self._edits_unless_opaque(text[position:start], hint), position)
            if new != text[start:end]:
                edits.append(Edit(start, end, new))
            position = end
        return edits

    def _edits_unless_opaque(self, text: str, hint: Hint) -> list[Edit]:
        try:
            refuse_opaque(io.StringIO(text, newline=""))
        except FileFailure:
            clean = clean_part(text.encode(errors="replace"), self._visitor)
            is_text = clean is not None and _CONTROL.search(clean.decode("latin_1")) is None
            return [Edit(0, len(text), clean.decode(errors="replace") if clean and is_text else HELD_NOTE)]
        return self._visitor.edits(text, hint) if text else []


def _new_year_like(moment: re.Match[str], year: str) -> str:
    """The zone goes with the time: it would tell the season."""
    time = re.sub(r"\d", "0", moment["time"] or "")
    time = re.sub(r"-(?=[0:]+$)", "+", time)
    if moment["mark"] is not None:
        return moment["mark"].join((year, "01", "01")) + time
    return f"{'01-JAN-' if moment['oracle'] else '01/01/'}{year}{time}"


def _is_about_time(label: str, fraction: str | None) -> bool:
    """A whole number under `timeout` is a count of seconds."""
    return bool(_ABOUT_A_DAY.search(label) or (fraction and _ABOUT_A_TIME.search(label)))


def _with_its_length(string: re.Match[str]) -> str:
    return f's:{len(string[1].encode(errors="replace"))}:"{string[1]}";'


def _as_text(data: bytes) -> str | None:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return None
    return None if _CONTROL.search(text) or (len(data) > _ID_BYTES and _FILE_AS_TEXT.match(text)) else text


def _as_id(stand_in: str, data: bytes) -> bytes:
    """As long as the id, and with no byte that reads as ASCII."""
    if stand_in == data.hex():
        return data
    return b"\xff" + bytes(byte | 0x80 for byte in hashlib.shake_128(stand_in.encode()).digest(len(data) - 1))


def _note_for(data: bytes) -> bytes:
    return HELD_PICTURE if filetype.is_image(data) else HELD_NOTE.encode()
