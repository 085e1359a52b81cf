"""What a column holds, judged by its label or by a sample of its values."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from deid_engine import data
from deid_engine.hits import Hit
from deid_engine.kinds import Kind

_Words = tuple[str, ...]

_TABLES = data.load("columns")
_INFERENCE = _TABLES["inference"]
SAMPLE_SIZE: int = _INFERENCE["samples"]

_LONGEST_LABEL = 120
_LONGEST_VALUE = 300
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")
_SYNONYMS = {short: word for word, shorts in _TABLES["synonyms"].items() for short in shorts}
_PEOPLE = frozenset(_TABLES["people"])
_ROLES_OF_THINGS = frozenset(_TABLES["roles_of_things"])
_CONNECTORS = frozenset(_TABLES["connectors"])
_QUALIFIERS = frozenset(_TABLES["qualifiers"]) | _CONNECTORS
_CONTAINERS = frozenset(_TABLES["containers"])
_VETOES = frozenset(_TABLES["vetoes"])
_NAME_OF = {word: Kind(kind) for kind, words in _TABLES["name_of"].items() for word in words}
_PLACEHOLDERS = frozenset(_TABLES["placeholders"])
_PLACEHOLDERS_THAT_ARE_NAMES = frozenset(_TABLES["placeholders_that_are_names"])
_NAME_PARTICLES = frozenset(_TABLES["name_particles"])
_SENTENCE_WORDS = frozenset(_TABLES["sentence_words"])
_PARTS_OF_A_DATE = frozenset({"date", "day", "month", "iso", "value", "seconds", "numberlong", "timestamp"})


def _fused(phrase: str) -> str:
    return "".join(_SYNONYMS.get(word, word) for word in phrase.split())


def _by_phrase(table: dict[str, list[str]]) -> dict[str, Kind]:
    return {_fused(phrase): Kind(kind) for kind, phrases in table.items() for phrase in phrases}


# Phrases are looked up without their spaces, so it does not matter where a label breaks its words.
_AMBIGUOUS = _by_phrase(_TABLES["ambiguous_terms"])
_TERMS = _by_phrase(_TABLES["terms"]) | _AMBIGUOUS
_NEVER = frozenset(map(_fused, _TABLES["never"]))
_MAYBE_PEOPLE = frozenset(map(_fused, _TABLES["maybe_people"]))
_VOCABULARY = frozenset(
    word
    for table in (_TABLES["terms"], _TABLES["ambiguous_terms"])
    for phrases in table.values()
    for phrase in phrases
    for word in phrase.split()
).union(_SYNONYMS, _PEOPLE, _QUALIFIERS, _NAME_OF, _VETOES, _CONTAINERS)
# Most short words would split anything: `report` is not a rep's `Ort`.
_PARTS = frozenset(word for word in _VOCABULARY if len(word) > 3).union(_TABLES["short_parts"])


def label_words(label: str) -> list[str]:
    """A label's words in lower case, without accents, digits or a remark in brackets."""
    plain = _unaccented(label[:_LONGEST_LABEL].replace("#", " number ").replace("º", " "))
    plain = plain.partition("(")[0] or plain
    words: list[str] = []
    for run in _WORD.findall(plain):
        # In `IPAddress` the last capital of the run opens the next word.
        if words and words[-1].isupper() and run.islower() and run != "s" and words[-1] + run in plain:
            words[-1], run = words[-1][:-1], words[-1][-1] + run
        words.append(run)
    return [word.lower() for word in words if word]


def kind_of_label(label: str, path: str = "") -> Kind | None:
    """The kind that a header, key or element name gives to all its values, if it gives one."""
    words = words_in_label(label)
    if not words or len(label) > _LONGEST_LABEL:
        return None
    owner = _owner(label, path)
    if "".join(words) in ("name", "displayname", "fullname", "legalname") and owner:
        if owner[-1] in _TABLES["things"]:
            return None
        return _kind_of_name((*owner, "name")) or _kind(words)
    if kind := _kind(words):
        return kind
    if owner and "".join(words) in _PARTS_OF_A_DATE and _kind(_date_owner(label, path)) is Kind.DOB:
        return Kind.DOB
    # `phone.number` and `name.first` say nothing without their parent.
    if owner and _QUALIFIERS.issuperset(words):
        kind = _kind(owner + words)
        return None if kind in (Kind.USERNAME, Kind.ORG) else kind
    return None


def suggests_person(label: str) -> bool:
    """Whether values under this label are often people, though the label alone does not settle it."""
    words = words_in_label(label)
    if not words or not _VETOES.isdisjoint(words[:-1]):
        return False
    if words[-1] == "by":
        return len(words) > 1 and "".join(words) not in _NEVER
    if "".join(words) in _MAYBE_PEOPLE:
        return True
    rest = [word for word in words if word != "name" and word not in _QUALIFIERS]
    if not rest:
        return "name" in words
    return _is_person(rest[-1]) and "number" not in words and "".join(words) not in _NEVER


def is_placeholder(value: str) -> bool:
    """Whether a cell says only that it has no value, or yes or no."""
    if len(value) > _LONGEST_VALUE:
        return not any(map(str.isalnum, value))
    bare = _unaccented(value).lower().strip(" \t\r\n.!?-_*()[]<>\"'")
    return bare in _PLACEHOLDERS or not any(map(str.isalnum, value))


def fits(kind: Kind, value: str) -> bool:
    """Whether a whole cell may be of its column's kind. A cell that is not is read as ordinary text."""
    value = value.strip()
    if is_placeholder(value):
        return kind is Kind.NAME and value in _PLACEHOLDERS_THAT_ARE_NAMES
    if len(value) > _LONGEST_VALUE:
        return kind is Kind.SECRET
    words = value.split()
    return _FITS[kind](value, words) if kind in _FITS else _fits_number(kind, value, words)


def infer(samples: Sequence[tuple[str, Sequence[Hit]]]) -> Kind | None:
    """The kind that fills most of a column's sampled cells, each given with what was found in it."""
    cells = [sample for sample in samples if not is_placeholder(sample[0])][:SAMPLE_SIZE]
    votes = Counter(kind for text, hits in cells for kind in _kinds_filling(text, hits))
    if len(cells) < _INFERENCE["minimum"] or not votes:
        return None
    kind, count = votes.most_common(1)[0]
    return kind if count / len(cells) >= _INFERENCE["share"] else None


def _kinds_filling(text: str, hits: Sequence[Hit]) -> Iterator[Kind]:
    size = sum(map(str.isalnum, text))
    ordered = sorted(hits, key=lambda hit: (hit.kind, hit.start))
    for kind, group in groupby(ordered, key=lambda hit: hit.kind):
        covered = position = 0
        for hit in group:
            covered += sum(map(str.isalnum, text[max(position, hit.start) : hit.end]))
            position = max(position, hit.end)
        if kind in _INFERENCE["kinds"] and covered / size >= _INFERENCE["cell_cover"]:
            yield kind


def _fits_name(value: str, words: list[str]) -> bool:
    return any(map(str.isalpha, value)) and not _is_link(value) and not _is_sentence(words)


def _fits_address(value: str, words: list[str]) -> bool:
    is_place = any(map(str.isdigit, value)) or not _is_sentence(words)
    return is_place and not _is_link(value) and not value.startswith("0x")


def _fits_phone(value: str, words: list[str]) -> bool:
    return sum(map(str.isdigit, value)) >= 4 and not _is_sentence(words)


_FITS: dict[Kind, Callable[[str, list[str]], bool]] = {
    **dict.fromkeys((Kind.NAME, Kind.ORG, Kind.LOCATION), _fits_name),
    Kind.ADDRESS: _fits_address,
    Kind.PHONE: _fits_phone,
    Kind.USERNAME: lambda value, words: len(words) <= 4 and not _is_sentence(words),
    Kind.EMAIL: lambda value, words: len(words) == 1 and value.count("@") == 1,
    Kind.SECRET: lambda value, words: True,
}


def _fits_number(kind: Kind, value: str, words: list[str]) -> bool:
    digits = sum(map(str.isdigit, value))
    match kind:
        case Kind.AGE:
            return 1 <= digits <= 5 and len(words) <= 4
        case Kind.IP:
            return len(words) == 1 and (value.count(".") == 3 or value.count(":") >= 2)
        case Kind.MAC:
            return len(words) == 1 and len(value) >= 12
        case Kind.GEO:
            is_quantity = value.lstrip("-").isdigit() and digits < 7  # `long` also labels amounts.
            return digits >= 2 and not is_quantity and not _is_sentence(words)
        case Kind.PLATE | Kind.DEVICE:
            return len(words) <= 3 and (digits > 0 or len(words) == 1 or value.isupper())
        case _:
            return digits > 0 and value != "0" and not _is_sentence(words)


def _is_link(value: str) -> bool:
    return "://" in value or ("@" in value and " " not in value)


def _is_sentence(words: list[str]) -> bool:
    if len(words) < 3:
        return False
    plain = [word for word in words if word.islower() and word not in _NAME_PARTICLES]
    telling = sum(word in _SENTENCE_WORDS for word in plain)
    return len(plain) > 5 or (len(plain) >= 3 and telling > 0)


def _unaccented(text: str) -> str:
    if text.isascii():
        return text
    decomposed = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    return "".join(char for char in decomposed if not unicodedata.combining(char))


def words_in_label(label: str) -> _Words:
    """With compounds split, and one spelling for synonyms."""
    return tuple(_SYNONYMS.get(part, part) for word in label_words(label) for part in _parts(word))


def _parts(word: str) -> _Words:
    """`customeremail` and `lieferadresse` as the fewest known words; any other word as itself."""
    best: dict[int, _Words] = {0: ()}
    for end in range(2, len(word) + 1):
        splits = [(*head, word[start:end]) for start, head in best.items() if word[start:end] in _PARTS]
        if splits:
            best[end] = min(splits, key=len)
        elif word[end - 1] == "s" and end - 1 in best:  # A plural, or the joint of a German compound.
            best[end] = best[end - 1]
    parts = best.get(len(word), (word,))
    return parts if len(parts) > 1 else (word,)


def _owner(label: str, path: str) -> _Words:
    """The words of the nearest key above the label that is more than a wrapper."""
    above = path.removesuffix(label) if path.endswith(label) else path.rpartition(".")[0]
    for step in reversed(above[-_LONGEST_LABEL:].split(".")):
        if words := tuple(word for word in words_in_label(step) if word not in _CONTAINERS):
            return words
    return ()


def _date_owner(label: str, path: str) -> _Words:
    """`birthDate`, for `birthDate.$date.$numberLong`."""
    steps = map(words_in_label, reversed(path.removesuffix(label)[-_LONGEST_LABEL:].split(".")))
    return next((words for words in steps if words and "".join(words) not in _PARTS_OF_A_DATE), ())


def _is_person(word: str) -> bool:
    return word in _PEOPLE or word.removesuffix("s") in _PEOPLE


def _is_owner(word: str) -> bool:
    return _is_person(word) or _NAME_OF.get(word) is Kind.ORG


def _kind(words: _Words) -> Kind | None:
    if any("".join(words[start:]) in _NEVER for start in range(len(words))):
        return None
    spans = [(start, end) for end in range(len(words), 0, -1) for start in range(end)]
    # The longest phrase decides, then the last: `ip address` is no address, `address city` is a city.
    for start, end in sorted(spans, key=lambda span: span[0] - span[1]):
        phrase = "".join(words[start:end])
        if phrase in _TERMS and _stands_for_itself(phrase, words[:start], words[end:]):
            return _TERMS[phrase]
    return _kind_of_name(words)


def _stands_for_itself(phrase: str, before: _Words, after: _Words) -> bool:
    """Whether the words around a term only say whose or which it is, as `verified` or `type` do not."""
    if "your" in before:  # A form's question: `What is your email?`
        before = before[before.index("your") :]
    if not _VETOES.isdisjoint(before):
        return False
    if _TERMS[phrase] in (Kind.USERNAME, Kind.ORG) and phrase in _AMBIGUOUS:
        # These words also own things: `company phone`, `user number`, `user agent`.
        return not after and all(word in _QUALIFIERS or _is_owner(word) for word in before)
    around = before + after if phrase in _AMBIGUOUS else after
    return all(
        word in _QUALIFIERS or _is_owner(word) or _TERMS.get(word) is _TERMS[phrase] for word in around
    )


def _kind_of_name(words: _Words) -> Kind | None:
    """`customer name`, `nom du client`, `vendor name`: a name is of its owner's kind."""
    rest = [word for word in words if word not in _QUALIFIERS and word != "display"]
    if len(rest) < 2 or "name" not in (rest[0], rest[-1]) or not _VETOES.isdisjoint(rest):
        return None
    owner = rest[-2] if rest[-1] == "name" else rest[1]
    if rest[-1] != "name" and len(rest) > 2:
        return None
    if _is_person(owner):
        return None if owner.removesuffix("s") in _ROLES_OF_THINGS else Kind.NAME
    return _NAME_OF.get(owner) or _NAME_OF.get(owner.removesuffix("s"))
