"""Writes a new day, month or year the way the old one was written."""

from datetime import date

from deid_engine.dates.reading import Point, Reading, Span, Text, has_short_weekday
from deid_engine.dates.words import (
    LANGUAGE_CLUES,
    MONTH_NAMES,
    ORDINALS,
    MonthName,
    compiled,
    in_case_of,
    without_accents,
)

Edit = tuple[Span, str]

_DOT_AFTER_DAY = ("de", "da", "no")
_WORD = compiled("[a-z]+")
_ENGLISH_SUFFIXES = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}


def field_edits(text: Text, reading: Reading, point: Point, new: date) -> list[Edit]:
    edits = []
    if "year" in point:
        edits.append((point["year"], str(new.year)[-len(text.at(point["year"])) :]))
    if "month" in point:
        edits.append((point["month"], month_like(text, reading, point, new)))
    if "day" in point:
        edits.append(_day_edit(text, reading, point, new))
    if "ordinal" in point:
        edits.append((point["ordinal"], _ordinal(text, point["ordinal"], new.day)))
    return edits


def first_like(text: Text, field: Span) -> str:
    """The first day or month. A leading zero would tell that the old number was below 10."""
    old = text.at(field)
    return "1" if old.isdigit() else in_case_of(text.raw_at(field), _longest_name(old).siblings[0])


def _longest_name(month: bytes) -> MonthName:
    return min(MONTH_NAMES[month], key=lambda name: (name.language != "en", name.short))


def month_like(text: Text, reading: Reading, model: Point, new: date) -> str:
    old = text.at(model["month"])
    if old.isdigit():
        return f"{new.month:02}" if _is_zero_padded(text, reading, model["month"]) else str(new.month)
    name = _month_name(text, reading, model)
    if name.number == new.month:
        return text.raw_at(model["month"])
    written, sibling = text.raw_at(model["month"]), name.siblings[new.month - 1]
    if written.isascii() and not name.spelling.isascii():
        sibling = without_accents(sibling)
    return in_case_of(written, sibling)


def _month_name(text: Text, reading: Reading, point: Point) -> MonthName:
    """Picks the language and length of a name that several share, from the rest of the value."""
    names = MONTH_NAMES[text.at(point["month"])]
    if len(names) == 1:
        return names[0]
    months = [other["month"] for other in reading.points if "month" in other]
    words = {word.group() for word in _WORD.finditer(text.view) if word.span() not in months}
    has_dot = "day" in point and text.view.startswith(b". ", point["day"][1]) and reading.day_leads
    written = text.raw_at(point["month"])
    short = _looks_short(text, reading, point)

    def fit(name: MonthName) -> tuple[int, ...]:
        return (
            written.isascii() or written.lower() == name.spelling.lower(),
            sum(other.language == name.language for span in months for other in _languages(text, span)),
            len(words & LANGUAGE_CLUES[name.language]) + (has_dot and name.language in _DOT_AFTER_DAY),
            not (written.islower() and name.language == "de"),
            name.language == "en",
            name.short == short,
            (len(name.siblings[0]) > 3) == (text.view[point["month"][1]] == ord(".")),  # "janv." or "jan"
        )

    return max(names, key=fit)


def _languages(text: Text, month: Span) -> list[MonthName]:
    return list({name.language: name for name in MONTH_NAMES[text.at(month)]}.values())


def _looks_short(text: Text, reading: Reading, point: Point) -> bool:
    """Whether "May" stands for "Jun" or for "June"."""
    if "weekday" in reading.marks:
        return has_short_weekday(text, reading)
    others = [MONTH_NAMES[text.at(other["month"])] for other in reading.points if "month" in other]
    if any(all(name.short for name in names) for names in others):
        return True
    is_abbreviated = text.view[point["month"][1]] == ord(".")
    return is_abbreviated or "seconds" in reading.marks or _is_tight(text, point)


def _is_tight(text: Text, point: Point) -> bool:
    """Whether the fields touch or are joined by marks, as a machine writes them."""
    spans = sorted(point.values())
    return len(spans) > 1 and not any(space in text.view[spans[0][0] : spans[-1][1]] for space in b" \n\r")


def _is_zero_padded(text: Text, reading: Reading, span: Span) -> bool:
    """From 10 up a number does not show it, so its neighbours decide."""
    others = [point[name] for point in reading.points for name in ("day", "month") if name in point]
    for digits in map(text.at, [span, *others]):
        if digits.isdigit() and int(digits) < 10:
            return len(digits) == 2
    point = next(point for point in reading.points if "month" in point)
    if not text.at(point["month"]).isdigit():
        return _is_tight(text, point) and not reading.has("ordinal") and len(reading.points) == 1
    is_never_padded = reading.form.name.startswith(("cjk", "spaced_dots", "arguments"))
    if is_never_padded or (b"/" in text.view and not reading.has("year")):
        return False
    is_year_first = "year" in point and point["year"] < point["month"]
    return is_year_first or "hour" not in reading.marks or len(text.at(reading.marks["hour"])) == 2


def _day_edit(text: Text, reading: Reading, point: Point, new: date) -> Edit:
    start, end = point["day"]
    if not text.at((start, end)).isdigit():
        return (start, end), in_case_of(text.raw_at((start, end)), ORDINALS[new.day - 1])
    if _is_zero_padded(text, reading, (start, end)):
        return (start, end), f"{new.day:02}"
    if end - start == 1 and start - 2 >= reading.start and text.view[start - 2 : start] == b"  ":
        return (start - 1, end), f"{new.day:2}"
    is_syslog = reading.form.name == "month_day" and "seconds" in reading.marks
    if is_syslog and end - start == 2 and text.view[end] == ord(" "):
        return (start, end), f"{new.day:2}"
    return (start, end), str(new.day)


def _ordinal(text: Text, span: Span, day: int) -> str:
    old = text.at(span).replace(b" ", b"")
    if old in (b"st", b"nd", b"rd", b"th"):
        return in_case_of(text.raw_at(span), _ENGLISH_SUFFIXES.get(day, "th"))
    if old in (b"ste", b"de"):
        return in_case_of(text.raw_at(span), "ste" if day in (1, 8) or day >= 20 else "de")
    # The Romance languages mark only the first of the month.
    return text.raw_at(span) if old == b"e" or day == 1 else ""
