"""Dates that name a public thing, such as an API's version. Moving one would publish the offset."""

from deid_engine.dates.candidate import Candidate
from deid_engine.dates.forms import Shape
from deid_engine.dates.words import DATA, compiled, folded_set, listed

_URL_WINDOW = 200
_IS = r"""\\?["']?\]? {0,4}[:=>] {0,4}\\?["']?$"""
_KNOWN_VERSIONS = folded_set(DATA["constants"]["versions"])
_LICENCE_DATES = folded_set(DATA["constants"]["licences"])
_VERSION = compiled(rf"(?:version{_IS}|\bversion )$")
_API_VERSION = compiled(rf"(?:\b|~){listed('versioned_things')}[ ~.-]?version(?:{_IS}| $)")
_PRODUCT = compiled(r"(?:\bgecko/|\baws::serverless-)$")
_LICENCE = compiled(r"\b(?:version|v) ?\d(?:\.\d{1,2})?(?:, | - | \(| )\s*$")
_PATH = r"""[^\s"'<>?#]*"""
_VOCABULARY = compiled(
    r"(?:\bhttps?://(?:(?:www\.)?(?:w3\.org|json-schema\.org|purl\.org)|docs\.oasis-open\.org"
    r"|(?:schemas?|xmlns|ns)\.[a-z\d.-]+|[a-z\d.-]+\.amazonaws\.com/docs?)/"
    rf"""|\b(?:xmlns(?::[\w.~-]+)?|targetnamespace|\$schema)["']? ?[:=] ?["'](?:https?|urn):){_PATH}$"""
)
_URL = compiled(rf"\bhttps?://{_PATH}$")
_SCHEMA_FILE = compiled(rf"{_PATH}\.(?:xsd|dtd|wsdl)\b")
_IN_A_URL = (Shape.NUMERIC, Shape.NUMERIC_MONTH, Shape.COMPACT)


def is_constant(found: Candidate) -> bool:
    if found.has_clock or found.has_weekday:
        return False
    if found.reading.form.shape is Shape.WRITTEN:
        return b" ".join(found.value.split()) in _LICENCE_DATES and bool(_LICENCE.search(found.before))
    if found.reading.form.shape not in _IN_A_URL or not found.value[:4].isdigit():
        return False
    return _is_a_version(found) or _is_in_a_vocabulary(found)


def _is_a_version(found: Candidate) -> bool:
    """A bare "version" is also put over the day on which somebody saved a contract."""
    starts_the_text = not found.before.strip()
    if found.value in _KNOWN_VERSIONS and (
        _VERSION.search(found.before) or (found.label.version and starts_the_text)
    ):
        return True
    if found.label.api_version and starts_the_text:
        return True
    return bool(_API_VERSION.search(found.before) or _PRODUCT.search(found.before))


def _is_in_a_vocabulary(found: Candidate) -> bool:
    start = found.reading.start
    if found.before[-1] not in b"/-~:.":
        return False
    before = found.text.view[max(0, start - _URL_WINDOW) : start]
    if _VOCABULARY.search(before):
        return True
    return bool((found.label.namespace or _SCHEMA_FILE.match(found.after)) and _URL.search(before))
