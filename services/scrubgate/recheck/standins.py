"""Recognises what the scrub leaves behind, so that no rule reads its digits as a value."""

import re

# No rule accepts this character inside a value, or between a value and its label.
BLANK = "\x01"

_STAND_IN = re.compile(
    r"(?=[\[A-Za-fu0-9])"  # Most characters are dismissed at one look.
    r"(?:\[?[A-Z][A-Z_]{0,24}(?:_|%5[Ff])(?:[0-9a-f]{16}|[0-9a-f]{10})\]?"
    r"|(?:user_)?(?<![0-9a-f])(?:[0-9a-f]{10,16}@)?[0-9a-f]{4,32}\.invalid)"
)


def has_stand_in(text: str) -> bool:
    return _STAND_IN.search(text) is not None


def blanked(text: str) -> str:
    """The text at the same length, with every stand-in overwritten."""
    return "\n".join(
        [
            _STAND_IN.sub(_blanks, line) if "_" in line or ".invalid" in line or "%5" in line else line
            for line in text.split("\n")
        ]
    )


def _blanks(stand_in: re.Match[str]) -> str:
    return BLANK * len(stand_in[0])
