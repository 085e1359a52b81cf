"""Names outside English, where the models often take in half a sentence with one, or a noun for one."""

import re
from collections.abc import Iterator

from deid_engine import companies
from deid_engine.guesses.languages import Language
from deid_engine.hits import Detector, Hit
from deid_engine.kinds import Kind
from deid_engine.lexicon import PARTICLES, fold, is_proper, is_region

_Words = list[re.Match[str]]

_WORD = re.compile(
    r"[^\W_](?:[^\W_]|[\u0300-\u036f]|(?<=[a-z])-(?=[a-z]{2,4}\b)|(?!))*+"
)  # With its accents, as one.
_NAMES_ITS_FIELD = re.compile(r" de (?:la )?[A-ZÀ-Þ]")
_ENDS_A_LABEL = re.compile(r"(?: [a-z]{1,4})? ?:")
_JOINS_A_NAME = re.compile(r"[ .'’&-]{1,3}")
_OPENS_A_SENTENCE = re.compile(r"(?:^|[.!?\n«„“\"(])\W*$")
_WORD_BEFORE = re.compile(r"(\w+)(?: |['’])$")
_SMALL_WORDS = PARTICLES | {"das", "a", "o", "e", "of", "d", "los", "las", "ten", "ter"}
_REACH = 24


def names_within(text: str, hit: Hit, language: Language) -> Iterator[tuple[int, int]]:
    words = list(_WORD.finditer(text, hit.start, hit.end))
    body = next((at for at, each in enumerate(words) if fold(each[0]) in language.public_bodies), None)
    # `Marta Corte` is no court, and `Marta Blanco Servicio de Urgencias` is a name and a ward.
    if body is not None and (
        hit.kind is not Kind.NAME or body == 0 or _NAMES_ITS_FIELD.match(text, words[body].end())
    ):
        # The town in `Tribunal de Zamora` is still a town.
        words[body:] = [each for each in words[body:] if _is_its_place(text, each, language)]
    has_capitals = hit.kind is not Kind.NAME or not text[hit.start : hit.end].islower()
    for run in _runs(text, words, language, has_capitals):
        if not _is_a_label(text, run, hit) and (
            _is_a_person if hit.kind is Kind.NAME else _is_a_company_or_town
        )(text, run, hit, language):
            yield run[0].start(), run[-1].end()


def names_after_titles(text: str, start: int, end: int, language: Language) -> Iterator[Hit]:
    """The title goes too: `M.` could as well be an initial, and `Mme G.` would say more than `G.`."""
    for found in language.titled_name.finditer(text, start, end):
        words = list(_WORD.finditer(text, *found.span(1)))
        ends = (at for at, each in enumerate(words) if at and _ends_a_name(each, language))
        words = words[: next(ends, None)]
        is_cited = found[0].startswith("Me ") and len(words) == 1 and _is_only_a_word(words[0], language)
        if words and not is_cited:
            last = words[-1].end()
            yield Hit(found.start(), last, Kind.NAME, text[words[0].start() : last], rule="name_after_title")


def _is_its_place(text: str, word: re.Match[str], language: Language) -> bool:
    before = _WORD_BEFORE.search(text, max(0, word.start() - _REACH), word.start())
    is_introduced = before is not None and (before[1] in _SMALL_WORDS or language.capitalises_nouns)
    return not language.has_word(fold(word[0])) and (is_introduced or is_proper(fold(word[0])))


def _ends_a_name(word: re.Match[str], language: Language) -> bool:
    is_a_noun = language.capitalises_nouns and word[0].istitle() and _is_only_a_word(word, language)
    return is_a_noun or (
        fold(word[0]) in language.public_bodies and bool(_NAMES_ITS_FIELD.match(word.string, word.end()))
    )


def _runs(text: str, words: _Words, language: Language, has_capitals: bool) -> Iterator[_Words]:
    """Capitalised words in a row, with the small words between them."""
    run: _Words = []
    for word in words:
        is_small = word[0] in _SMALL_WORDS
        is_part = not word[0].islower() if has_capitals else not _is_only_a_word(word, language)
        is_part = is_part and not is_small and not (word[0][0].isdecimal() or word[0].startswith("Nº"))
        if run and language.capitalises_nouns and is_small and _is_only_a_word(run[-1], language):
            run = []  # `Sohn von Rambow`
        if run and not ((is_part or is_small) and _JOINS_A_NAME.fullmatch(text, run[-1].end(), word.start())):
            yield from _trimmed(text, run, language)
            run = []
        if is_part or (run and is_small):
            run.append(word)
    yield from _trimmed(text, run, language)


def _trimmed(text: str, run: _Words, language: Language) -> Iterator[_Words]:
    while run and run[-1][0] in _SMALL_WORDS:
        run = run[:-1]
    if run and _is_only_a_word(run[0], language) and _opens_a_sentence(text, run[0]):
        run = run[1:]
    while run and run[0][0] in _SMALL_WORDS:
        run = run[1:]
    if run:
        yield run


def _is_a_label(text: str, run: _Words, hit: Hit) -> bool:
    """`Domicilio:` opens a line of a form. Only the span model can tell it from who speaks in a chat."""
    is_placed_so = text.endswith("\n", 0, run[0].start()) and _ENDS_A_LABEL.match(text, run[-1].end())
    is_a_name = hit.detector is Detector.SPAN_MODEL or is_proper(fold(run[0][0]))
    return bool(is_placed_so) and len(run) == 1 and not is_a_name


def _is_a_company_or_town(text: str, run: _Words, hit: Hit, language: Language) -> bool:
    large = [word for word in run if word[0] not in _SMALL_WORDS]
    value = text[run[0].start() : run[-1].end()]
    is_unknown = not all(language.has_word(fold(word[0])) for word in large)
    if is_region(value) or companies.is_generic(value) or (value.isupper() and len(value) <= 4):
        return False
    if len(large) == 1:
        is_a_noun = language.capitalises_nouns and _has_an_article(text, run[0], language)
        return is_unknown and hit.score >= 0.9 and not is_a_noun
    return is_unknown or (hit.score >= 0.9 and len(large) == len(run) and not value.isupper())


def _is_a_person(text: str, run: _Words, hit: Hit, language: Language) -> bool:
    words = [fold(word[0]) for word in run if word[0] not in _SMALL_WORDS]
    value = text[run[0].start() : run[-1].end()]
    unknown = [word for word in words if not language.has_word(word)]
    if any(map(is_proper, unknown)) or (len(words) > 1 and is_proper(words[0])):
        return True
    if len(words) == 1 and _has_an_article(text, run[0], language) and not (unknown and hit.score >= 0.99):
        return False
    if value.islower() or (value.isupper() and len(words) == 1 and len(value) > 1):
        return (
            len(unknown) == len(words)
            and (len(words) > 1 or hit.detector is Detector.SPAN_MODEL)
            and hit.score >= 0.9
        )
    if unknown:
        return True
    # `Herrero` is a word too, and so is a form's label.
    if language.capitalises_nouns or value.isupper() or _opens_a_sentence(text, run[0]):
        return any(map(is_proper, words)) and (len(words) > 1 or hit.score >= 0.9)
    return (
        hit.score >= 0.9
        and language.public_bodies.isdisjoint(words)
        and not text.startswith(":", run[-1].end())
    )


def _has_an_article(text: str, word: re.Match[str], language: Language) -> bool:
    before = _WORD_BEFORE.search(text, max(0, word.start() - _REACH), word.start())
    return before is not None and before[1].lower() in language.articles


def _is_only_a_word(word: re.Match[str], language: Language) -> bool:
    folded = fold(word[0])
    return folded in language.articles or (language.has_word(folded) and not is_proper(folded))


def _opens_a_sentence(text: str, word: re.Match[str]) -> bool:
    return _OPENS_A_SENTENCE.search(text, max(0, word.start() - _REACH), word.start()) is not None
