"""File names that were stored with no word on their encoding."""

import re

_LETTER = "À-ÖØ-öø-ž"
# Western text has an accent here and there. Another script, read as if it were Western, has runs of them,
# symbols, and capitals in the middle of a word.
_NONSENSE = re.compile(
    rf"[^\0-\x7f{_LETTER}‘’“”–—€£§°]|[^\0-\x7f]{{3}}|[a-zß-ÿ][À-Þ]|[À-Þ]{{2}}[a-z]|[A-Z]{{2}}[à-ÿ][A-Z]"
)


def name_of(raw: bytes, *code_pages: str) -> str:
    """Letters that cannot be read become `_`: wrongly decoded, they would hide a name from the detectors."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        readings = (raw.decode(code_page, "replace") for code_page in (*code_pages, "cp1252"))
        unread = re.sub(rb"(?:[\x80-\xff][@-~]?)+", b"_", raw).decode()
        return next((name for name in readings if not _NONSENSE.search(name)), unread)
