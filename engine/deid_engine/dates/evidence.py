"""Decides, shape by shape, whether a candidate is a date or only looks like one."""

from collections.abc import Callable

from deid_engine.dates import numbers, serials
from deid_engine.dates.candidate import FILLER, QUANTITY_NAME, Candidate
from deid_engine.dates.forms import Shape
from deid_engine.dates.meaning import epoch_year, ticks_per_second
from deid_engine.dates.reading import NOT_A_DAY, Point, is_label
from deid_engine.dates.words import DATA, RARE_MONTHS, WEEKDAYS, any_of, compiled, folded_set, listed

_EPOCH_SECONDS = range(600_000_000, 2_200_000_000)  # 1989 to 2039.
_SHORTEST_UNMISTAKABLE_MONTH = 6
_WEEKDAY = any_of(WEEKDAYS + DATA["languages"]["en"]["short_weekdays"])
_PREPOSITION = compiled(rf"\b{listed('prepositions')}[\s>]{{1,6}}$")
_FIRM_PREPOSITION = compiled(
    rf"\b(?:{listed('firm_prepositions')}|{_WEEKDAY}|{listed('date_names')}),?{FILLER}$"
)
_EVENT = compiled(
    rf"\b{listed('events')}\b[^\n.\d]{{0,16}}$"
    rf"|\b{listed('prepositions')} (?:\d\d?/\d\d?,? (?:{listed('joiners')} )?){{1,8}}$"
)
_EVENT_AFTER = compiled(rf" (?:{listed('events')}\b|(?:to|thru|through|until) \d\d?/\d)|,? \(?{_WEEKDAY}\b")
_TIME_NAME = compiled(
    rf"(?:(?:\b{listed('time_names')}|time|timestamp|date|~at|edat|\bat)(?:~?(?:ms|us|ns|s|millis|utc))?"
    rf"{FILLER}|[;?&\s][tx]=)$"
)
_UNIT = compiled(rf"%|\"|''|(?:st|nd|rd|th)s?\b|[ -]?{listed('units')}\b")
_MODAL = compiled(rf"\s+{listed('after_modal_may')}\b")
_LONE_DAY_LEAD = compiled(rf"\b{listed('before_lone_day')}[\s>]+$")
_LONE_DAY_END = compiled(rf"[.,;:!?)]|\n$|\r?\n\r?\n| [-(]|\s+{listed('after_lone_day')}\b")
_AFTER_WEEKDAY = compiled(rf"\b{_WEEKDAY},?[\s>]+$")
_CLOCK = compiled(
    r"(?:(?P<meridiem>\d ?[ap]\.?m?\.?)|\d[:.h]\d\d|\b\d\d?|\b[0-2]\d[0-5]\d|\d ?uhr|noon|midnight|o'clock"
    r"|\btimes?(?: are| is| in| zone:?)*|\d\d(?:\.\d+)?),?[\s>]{0,4}[(\[]?$"
)
_LOG_LINE_END = compiled(r"[\]:,;|]? +\S|[\]|\t]|\.(?:[mpqvr]\d|\d+[~.]\w)")
_DAY_FOLLOWS = compiled(r"\.? {1,2}(?:0?[1-9]|[12]\d|3[01])(?:[^\d:]|:\D)")
_FILE_EXTENSION = compiled(r"\.[a-z]{2,4}\b")
_MORE_ARGUMENTS = compiled(r"(?:, ?[0-2]?\d, ?[0-5]?\d(?:, ?\d+){0,2})?(?:[\])]|, ?tz)")
_NUMBER = compiled(r"\d+")
_UUID_REST = compiled(r"-[0-9a-f]{4}-[0-9a-f]{4}-")
_WORD_BEFORE, _WORD_AFTER = compiled(r"[a-z\d]*$"), compiled(r"[a-z\d]{0,32}")
_HEX = compiled("[0-9a-f]*")
_WORDS = folded_set(DATA["words"]["months_that_are_words"])
_MOSTLY_WORDS = folded_set(DATA["words"]["months_that_are_mostly_words"])
_FRACTIONS = folded_set(
    ["1/2", "1/3", "2/3", "1/4", "3/4", "1/8", "3/8", "5/8", "7/8", "1/1", "24/7", "9/11"]
)


def is_date(found: Candidate) -> bool:
    return _TESTS[found.reading.form.shape](found) and not _is_inside_a_token(found)


def _is_inside_a_token(found: Candidate) -> bool:
    """A name such as "report20010514" holds a date; a hash or a run of base64 does not."""
    if _cuts_a_foreign_word(found):
        return True
    if numbers.is_message_link(found) or not (found.before[-1:].isalnum() or found.after[:1].isalnum()):
        return False
    left, right = _WORD_BEFORE.search(found.before).group(), _WORD_AFTER.match(found.after).group()
    if found.reading.form.shape is Shape.LONE_ZONE or found.has_clock:
        return False
    if found.reading.form.shape is Shape.NUMERIC and b"." not in found.value:
        return False
    if not found.reading.has("year") or (right and found.value[-1:].isalpha()):
        return True
    if found.value.isalnum() and len(left + right) > 1 and _HEX.fullmatch(left + found.value + right):
        return True
    is_short = found.reading.form.shape not in (Shape.COMPACT, Shape.WRITTEN, Shape.CERTAIN)
    return is_short or not (left + right.rstrip(b"0123456789")).isalpha() or len(left + right) > 24


def _cuts_a_foreign_word(found: Candidate) -> bool:
    """The folded view does not show a Cyrillic letter as a letter."""
    raw, start, end = found.text.raw, found.reading.start, found.reading.end
    edges = (raw[start - 1 : start + 1], raw[end - 1 : end + 1])
    return any(all("а" <= letter <= "ӿ" for letter in edge.lower()) for edge in edges)


def _written(found: Candidate) -> bool:
    reading = found.reading
    point = next(point for point in reading.points if "month" in point)
    last_field, last = max(reading.points[-1].items(), key=lambda item: item[1])
    has_full_year = last_field == "year" and last[1] - last[0] == 4
    if found.value[:1].isdigit() and (found.continues(b":./", right=False) or found.before[-1] in b"$#"):
        return has_full_year and found.before[-1] == ord("/")
    if (
        last[1] == reading.end
        and last_field != "month"
        and not has_full_year
        and _is_amount(found, last_field)
    ):
        return False
    if _steals_a_number(found):
        return False
    if found.has_clock or found.has_weekday or (has_full_year and reading.has("day")):
        return True
    return _is_partial_date(found, point, last_field, has_full_year)


def _is_partial_date(found: Candidate, point: Point, last_field: str, has_full_year: bool) -> bool:
    """Two fields, or a short year, are weak evidence where the month's name is also a word."""
    reading, text = found.reading, found.text
    month = text.at(point["month"])
    if reading.form.name == "year_month_day":
        return month not in _MOSTLY_WORDS or b" " not in found.value
    is_short = len(month) < _SHORTEST_UNMISTAKABLE_MONTH and month.isalpha()
    if month in RARE_MONTHS and (is_short or last_field == "day"):
        return reading.has("day") and reading.has("year") and (found.is_named or b" " not in found.value)
    if reading.form.name == "month_spelled":
        return (
            text.raw_at(point["month"]).istitle()
            and bool(_PREPOSITION.search(found.before))
            and not _UNIT.match(found.after)
            and not found.after.startswith(b" quarter")
        )
    is_tight = reading.has("day") and found.value.isalnum() and month not in _MOSTLY_WORDS
    if (
        is_tight
        and last_field == "day"
        and found.value[-2:-1].isalpha()
        and text.raw_at(point["month"]).isupper()
    ):
        return found.is_named  # "FEV1" and "OCT4" are medicine.
    if is_tight or reading.form.name == "day_month_tight" or b" de " in found.value or found.is_named:
        return True
    if month in _MOSTLY_WORDS:
        return False
    if month not in _WORDS or has_full_year or reading.has("ordinal") or b" of " in found.value:
        return True
    return _is_month_not_word(found, text.raw_at(point["month"]), last_field == "month")


def _steals_a_number(found: Candidate) -> bool:
    """Whether the "day" numbers a list or ends the line before: "2. March 27"."""
    reading, view = found.reading, found.text.view
    if not reading.form.name.startswith(("day_month", "days_month")) or reading.has("ordinal"):
        return False
    point = reading.points[-1]
    gap = view[point["day"][1] : point["month"][0]]
    if view[point["day"][0] - 1] == ord("=") and b"\n" in gap:
        return True
    if b"\n" not in gap and not (b". " in gap and found.before.rstrip(b" \t(")[-1:] in b"\r\n"):
        return False
    is_cell = found.is_whole_text or found.has_clock
    return not is_cell and bool(_DAY_FOLLOWS.match(view, point["month"][1]))


def _is_amount(found: Candidate, last_field: str) -> bool:
    if last_field == "ordinal" or found.after.startswith(b" of "):
        return False
    if found.after[:1] in b",/" and found.after[1:2].isdigit():
        return found.after[1:4].isdigit() and not found.after[1:5].isdigit()
    return bool(NOT_A_DAY.match(found.after)) and (last_field == "year" or found.after[1:4] != b"day")


def _is_month_not_word(found: Candidate, month: str, month_is_last: bool) -> bool:
    if month_is_last and month.lower() == "may" and _MODAL.match(found.after):
        return False
    if _PREPOSITION.search(found.before):
        return True
    if month_is_last and (b"\n" in found.value or found.value.endswith((b". may", b". march"))):
        return False
    is_foreign = month.lower() in ("mars", "mai", "mayo", "julio", "março", "augustus")
    if is_foreign:
        return month_is_last or "-" in found.value.decode()
    return not month.islower() or month in ("august", "march")


def _numeric(found: Candidate) -> bool:
    if found.has_clock or found.has_weekday:
        return True
    name = found.reading.form.name
    if name.endswith("dot"):
        return not found.continues(b".", right=name.startswith("year_last")) and not found.is_called_a_version
    if name == "year_last_dash":
        return not found.continues(b"-", right=False) or found.before[-5:-1].isdigit()
    return name != "exif" or not found.continues(b":")


def _short_numeric(found: Candidate) -> bool:
    name = found.reading.form.name
    mark = found.text.view[found.reading.points[0]["first"][1]]
    if found.continues(bytes([mark]), right=not found.has_clock) or found.continues(b".:", right=False):
        return False
    if found.has_clock or found.has_weekday or found.is_plainly_named:
        return True
    # Versions have dots. Before slashes, a bare `no` is only a word.
    if name == "short_year_slash" and found.before.endswith(b"no "):
        return True
    if found.is_called_a_version or (name != "short_year_slash" and found.is_called_a_number):
        return False
    if name != "short_year_dot":
        return True
    is_package = found.before[-1] in b"-/" and found.before[-2:-1].isalpha()
    is_introduced = found.before.endswith((b" am ", b"\nam ", b"vom ", b"den ", b"bis ", b"zum ", b" le "))
    return (
        is_introduced
        or (found.label.date and found.is_whole_text)
        or (len(found.value) == 8 and not is_package)
    )


def _yearless(found: Candidate) -> bool:
    name = found.reading.form.name
    if name == "yearless_stamp" and "seconds" not in found.reading.marks:
        return False
    if found.continues(b"/.:,-", right=not found.has_clock) or found.before[-1] in b"/$#.":
        return False
    if found.reading.has("year") and len(found.reading.points) > 1:
        return True
    if found.after[0] == ord("/") or found.is_called_a_version:
        return False
    if found.is_named or "seconds" in found.reading.marks:
        return not _UNIT.match(found.after) or found.has_clock
    return _is_introduced(found)


def _is_introduced(found: Candidate) -> bool:
    """Whether something calls for a date where "5/14" could as well be a fraction or a score."""
    name, point = found.reading.form.name, found.reading.points[0]
    is_padded = all(end - start == 2 for start, end in point.values()) and b"0" in (
        found.text.at(span)[:1] for span in point.values()
    )
    if name == "yearless_dash":
        return is_padded and (found.has_weekday or bool(_FIRM_PREPOSITION.search(found.before)))
    if found.has_weekday or found.has_clock:
        return True
    if _UNIT.match(found.after) or found.value in (b"24/7", b"9/11"):
        return False
    if _FIRM_PREPOSITION.search(found.before):
        return True
    if name == "yearless_dot":
        return found.before.endswith((b"bis ", b"zum ", b"ab ", b"seit ", b"den "))
    return found.value not in _FRACTIONS and (is_padded or _is_near_an_event(found))


def _is_near_an_event(found: Candidate) -> bool:
    if found.before.endswith((b" in ", b" en ")):
        return False  # "in 4/10 patients"
    return bool(
        _PREPOSITION.search(found.before) or _EVENT.search(found.before) or _EVENT_AFTER.match(found.after)
    )


def _numeric_month(found: Candidate) -> bool:
    if found.continues(b"-/.:", right=found.before[-1] != ord("/")) or found.is_called_a_version:
        return False
    if found.is_plainly_named or (found.is_named and b"." not in found.value):
        return True
    if found.is_called_a_number or _UNIT.match(found.after):
        return False
    point = found.reading.points[0]
    year, month = found.text.number(point["year"]), found.text.number(point["month"])
    if found.reading.form.name == "year_then_month":
        if b"." in found.value:
            return found.before[-1] == found.after[0] == ord("/")
        # "2001-02" is as often a season or a fiscal year.
        return month != (year + 1) % 100 or found.before[-1] in b"/~" or found.is_whole_text
    if b"/" in found.value:
        return len(found.value) == 7 or found.is_whole_text or bool(_PREPOSITION.search(found.before))
    return found.value.startswith(b"0") and len(found.value) == 7 and b"-" in found.value


def _compact(found: Candidate) -> bool:
    is_decimal = found.continues(b".", right=False) and not found.has_clock
    if is_decimal or _UUID_REST.match(found.after) or found.before[-1] in b"$+":
        return False
    if not found.value.isdigit() or found.is_plainly_named:
        return True
    is_amount = (
        found.continues(b".", left=False) and found.after[1:3].isdigit() and not found.after[3:4].isalnum()
    )
    return not (found.is_called_a_number or is_amount or _UNIT.match(found.after))


def _arguments(found: Candidate) -> bool:
    """`[2024,3,14,9,12]` and `date(2024, 3, 14)`."""
    return found.before[-1] in b"[(" and bool(_MORE_ARGUMENTS.match(found.after))


def _labelled(found: Candidate) -> bool:
    if found.continues(b"-/.,:"):
        return False
    is_plain_date = found.reading.form.name == "short_year_first" and found.has_clock
    is_file_name = found.reading.form.name == "compact_hour" and bool(_FILE_EXTENSION.match(found.after))
    return is_plain_date or is_file_name or (found.is_plainly_named and not _UNIT.match(found.after))


def _epoch(found: Candidate) -> bool:
    digits = found.text.at(found.reading.marks["epoch"])
    if found.label.birth and found.is_whole_text:
        return len(digits.lstrip(b"-")) in range(9, 14) and int(digits) // ticks_per_second(digits) < 2**31
    if int(digits) // ticks_per_second(digits) not in _EPOCH_SECONDS or found.continues(b".", right=False):
        return False
    if QUANTITY_NAME.search(found.before) and not found.is_plainly_named:
        return False
    has_microseconds = len(digits) == 10 and len(found.value) == 17 and not found.is_called_a_number
    if has_microseconds or _TIME_NAME.search(found.before) or (found.label.time and found.is_only_numbers):
        return not _UNIT.match(found.after)
    if not found.is_called_a_number and _is_beside_its_year(found, epoch_year(digits)):
        return True
    if (found.label.number and found.is_only_numbers) or found.before.removesuffix(b"[")[-1] not in b"\r\n/":
        return False
    if found.after.startswith(b".") or (b"." in found.value and found.after[0] in b"~."):
        return bool(_LOG_LINE_END.match(found.after)) or b"." in found.value
    # Ten digits that start a line may be a phone or an order; from 2001 to 2033 a time starts with 1.
    is_precise = b"." in found.value or len(digits) > 10 or found.before[-1] == ord("[")
    starts_a_line = found.before[-1] != ord("/") and bool(_LOG_LINE_END.match(found.after))
    return starts_a_line and (digits.startswith(b"1") or (is_precise and len(digits) == 9))


def _is_beside_its_year(found: Candidate, year: int) -> bool:
    """Logs and exports often print one moment both ways."""
    line = found.before.rpartition(b"\n")[2] + b" " + found.after.partition(b"\n")[0]
    return b"%d" % year in _NUMBER.findall(line)


def _lone_day(found: Candidate) -> bool:
    if found.before[-1:].isalnum():
        return False
    if _AFTER_WEEKDAY.search(found.before):
        return True
    if not found.value.startswith(b"the") and not found.before.endswith(b" on "):
        return False
    return bool(_LONE_DAY_LEAD.search(found.before) and _LONE_DAY_END.match(found.after))


def _lone_zone(found: Candidate) -> bool:
    clock = _CLOCK.search(found.before)
    label = found.reading.marks["label"]
    if b"daylight" in found.value or b"summer" in found.value:
        return True
    if not clock or not is_label(found.text, label, clock.group(1) is not None):
        return False
    is_bare_number = clock.group().strip(b" ([,.\r\n>").isdigit()
    is_file_extension = found.before[-1] == ord(".") and not clock.group(1)
    if is_bare_number and (found.value in (b"west", b"wet", b"met", b"ast") or b"\n" in clock.group()):
        return False
    return not is_file_extension and (found.text.raw_at(label)[0].isupper() or not is_bare_number)


_TESTS: dict[Shape, Callable[[Candidate], bool]] = {
    Shape.CERTAIN: lambda _: True,
    Shape.WRITTEN: _written,
    Shape.WRITTEN_LIST: _written,
    Shape.NUMERIC: _numeric,
    Shape.SHORT_NUMERIC: _short_numeric,
    Shape.YEARLESS: _yearless,
    Shape.NUMERIC_MONTH: _numeric_month,
    Shape.COMPACT: _compact,
    Shape.LABELLED: _labelled,
    Shape.EPOCH: _epoch,
    Shape.BARE_EPOCH: numbers.is_bare_epoch,
    Shape.SERIAL: serials.is_serial,
    Shape.KEYED_SERIAL: serials.is_keyed_serial,
    Shape.CALENDAR_FIELD: numbers.is_calendar_field,
    Shape.ARGUMENTS: _arguments,
    Shape.LONE_DAY: _lone_day,
    Shape.LONE_ZONE: _lone_zone,
}
