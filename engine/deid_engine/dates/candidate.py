"""The questions that can be asked about a candidate's surroundings."""

from deid_engine.dates.forms import Shape
from deid_engine.dates.labels import FUSED_DATE, Label
from deid_engine.dates.reading import Reading, Text
from deid_engine.dates.words import compiled, listed

_WINDOW = 64
FILLER = r"""[\s:=#"'(\[>*|.~-]{0,8}"""
_DATE_NAME = compiled(rf"(?:\b{listed('date_names')}|{FUSED_DATE}|datum){FILLER}$")
_PLAIN_DATE_NAME = compiled(rf"(?:\b{listed('plain_date_names')}|{FUSED_DATE}|datum){FILLER}$")
_NUMBER_NAME = compiled(rf"(?:\b{listed('number_names')}\.?[\s:=#\"']{{1,4}}|[#$] ?)$")
QUANTITY_NAME = compiled(rf"\b{listed('quantity_names')}(?:[ ~-]?[a-z]{{1,9}})?[\s:=\"']{{1,4}}$")
_VERSION_NAME = compiled(rf"(?:\b{listed('version_names')}\.?[ :=\"']{{0,4}}|\x04 ?|[$#] ?|[=<>^]=|[a-z]@)$")
BIRTH = compiled(
    rf"\b{listed('birth_names')}(?:[ ~-]?(?:date|dt|time|day))?(?:\.|\b)(?: ?\([a-z/. -]{{1,14}}\))?"
    rf"(?:{FILLER}(?:is|was|on|am|le|el|il|ist|est|es|value)\b){{0,2}}"
    rf"[\s:=\"'(\[>*|.,~-]{{0,24}}$"
    rf"|\b{listed('birth_verbs')}"
    rf"(?:[^\d\n.;]{{0,32}}\b(?:on|am|le|el|il|em|op|a)\b| in| the| en| im)?{FILLER}$"
)
BIRTH_AFTER = compiled(r" (?:(?:in|te) [a-z?-]+ )?geboren\b| \((?:dob|date of birth)\)")


class Candidate:
    """A reading with the folded text on each side of it."""

    def __init__(self, text: Text, reading: Reading, label: Label) -> None:
        self.text, self.reading, self.label = text, reading, label
        self.value = text.at((reading.start, reading.end))
        self.before = text.view[max(0, reading.start - _WINDOW) : reading.start]
        self.after = text.view[reading.end : reading.end + _WINDOW]

    def is_birth_date(self) -> bool:
        if self.reading.form.shape in (Shape.LONE_DAY, Shape.LONE_ZONE, Shape.CALENDAR_FIELD):
            return False
        return self.label.birth or bool(BIRTH.search(self.before) or BIRTH_AFTER.match(self.after))

    @property
    def is_whole_text(self) -> bool:
        return not self.before.strip() and not self.after.strip()

    @property
    def is_only_numbers(self) -> bool:
        """A label speaks for a list of numbers. In a sentence or a URL, the words beside a number do."""
        return not (self.before + self.after).strip(b"0123456789.,;|-[] \t\r\n")

    @property
    def is_named(self) -> bool:
        """Whether a label or the words just before call it a date."""
        if self.label.date and self.is_whole_text:
            return True
        return bool(_DATE_NAME.search(self.before) or BIRTH.search(self.before))

    @property
    def is_plainly_named(self) -> bool:
        """Whether they say "date" itself, and not just "due" or "since"."""
        if self.label.plain_date and self.is_whole_text:
            return True
        return bool(_PLAIN_DATE_NAME.search(self.before) or BIRTH.search(self.before))

    @property
    def has_clock(self) -> bool:
        return "hour" in self.reading.marks

    @property
    def has_weekday(self) -> bool:
        return "weekday" in self.reading.marks

    @property
    def is_called_a_version(self) -> bool:
        return bool(_VERSION_NAME.search(self.before)) or (self.label.version and self.is_whole_text)

    @property
    def is_called_a_number(self) -> bool:
        if self.is_whole_text:
            return self.label.number
        is_called = _NUMBER_NAME.search(self.before) or QUANTITY_NAME.search(self.before)
        return bool(is_called) and not self.is_plainly_named

    def continues(self, marks: bytes, *, left: bool = True, right: bool = True) -> bool:
        """Whether it is a slice of a longer run of numbers, such as an address or a part number."""
        before, after = self.before, self.after
        on_left = before[-1] in marks and before[-2:-1].isdigit()
        on_right = after[0] in marks and after[1:2].isdigit()
        return (left and on_left) or (right and on_right)
