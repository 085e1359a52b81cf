"""Numbers that only a label, or their size, shows to be a date."""

from deid_engine.dates.candidate import Candidate
from deid_engine.dates.meaning import ticks_per_second
from deid_engine.dates.words import compiled, listed

_RECENT_SECONDS = range(1_400_000_000, 1_950_000_000)  # 2014 to 2031.
_ROUND_NUMBERS = (100_000, 1 << 16)
_OTHER_NUMBER = compiled(
    rf"(?:\b(?:{listed('number_names')}|{listed('quantity_names')}|{listed('other_number_names')})s?"
    r"|[a-z](?:[^al]id|key|num))\b[^\n&,;]{0,20}$|[#$+] ?$"
)
_SLACK_LINK = compiled(r"/archives/[a-z\d]+/p$")
_UNIT = compiled(rf" ?(?:%|bytes\b|{listed('units')}\b)")


def is_message_link(found: Candidate) -> bool:
    """Slack names a message by its time."""
    return len(found.value) == 16 and bool(_SLACK_LINK.search(found.before))


def is_bare_epoch(found: Candidate) -> bool:
    digits = found.text.at(found.reading.marks["epoch"])
    seconds = int(digits) // ticks_per_second(digits)
    if seconds not in _RECENT_SECONDS or any(seconds % round_number == 0 for round_number in _ROUND_NUMBERS):
        return False
    if is_message_link(found):
        return True
    if found.continues(b".,-", right=False) or len(found.value) == len(digits) + len(".00"):
        return False
    if found.label.other_number or (found.is_whole_text and not found.label.words):
        return False
    return not _OTHER_NUMBER.search(found.before) and not _UNIT.match(found.after)


def is_calendar_field(found: Candidate) -> bool:
    if not found.value.isdigit():
        return found.label.largest_in_calendar == 12
    return 1 <= int(found.value) <= found.label.largest_in_calendar
