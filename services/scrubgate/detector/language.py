from functools import cache

from py3langid.langid import MODEL_FILE, LanguageIdentifier

_LANGUAGES = ["en", "de", "fr", "es", "it", "pt", "nl"]
_SAMPLE_CHARS = 4000
_SURE = 0.99


def language_of(text: str) -> str:
    """In doubt a text counts as English, for which the most hits are believed."""
    language, probability = _identifier().classify(text[:_SAMPLE_CHARS])
    return str(language) if probability >= _SURE else "en"


@cache
def _identifier() -> LanguageIdentifier:
    """Loaded on first use: a job with no model has none."""
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES)
    return identifier
