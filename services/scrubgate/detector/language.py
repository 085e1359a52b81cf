"""The language of a block of text."""

import re
from functools import cache, lru_cache
from typing import Any

from deid_engine.lexicon import is_ordinary

_NAMED = ("en", "de", "fr", "es", "it", "pt", "nl")
_OTHER = "other"
# Without these to choose from, their text would pass for one of the named languages.
_NEIGHBOURS = ("cs", "da", "fi", "hr", "hu", "id", "pl", "ro", "sv", "tr", "vi")
_SAMPLE_CHARS = 2000
_FEWEST_WORDS = 3
_ENGLISH_SHARE, _SURE = 0.75, 0.9
_SMALL_WORD = re.compile(r"(?<![\w./@:=\\-])[a-zß-ÿ]{3,}(?![\w/@=(]|[.:-]\w)")
_ANOTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u024f\u1e00-\u1eff]{2}")


def language_of(text: str) -> str | None:
    """None where there are too few words to tell."""
    if not text.isascii() and _ANOTHER_SCRIPT.search(text):
        return _OTHER  # Even one name in it is past the small model.
    return _language_of_latin(text[:_SAMPLE_CHARS])


@lru_cache(256)
def _language_of_latin(text: str) -> str | None:
    words = _SMALL_WORD.findall(text)
    english = sum(map(is_ordinary, words))
    if english >= _ENGLISH_SHARE * len(words):
        return "en" if english >= _FEWEST_WORDS else None
    language, probability = _identifier().classify(text)
    if probability < _SURE or len(text.split()) < _FEWEST_WORDS:
        return None
    return str(language) if language in _NAMED else _OTHER


@cache
def _identifier() -> Any:
    """Loaded on first use: it takes a while, and the dictionary knows most English."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([*_NAMED, *_NEIGHBOURS])
    return identifier
