"""Applies the table to every attribute, at any depth, and records what was done."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import groupby
from typing import NamedTuple

from scrubgate.coding_schemes import DICOM_SCHEME
from scrubgate.parser.formats.dicom.elements import Element, Tree
from scrubgate.parser.formats.dicom.table import Rule, Treatment, is_jargon, rule_for
from scrubgate.parser.formats.dicom.values import Values, fitted, label_of
from scrubgate.parser.walk import Visitor
from scrubgate.v1.common_pb2 import ROLE_FIELD, ROLE_PROSE
from scrubgate.wire import Hint

_PATIENT_GROUP = 0x0010
_SINGLE_VALUED = ("LT", "ST", "UR", "UT")
_FORMS = {
    "DS": re.compile(r"[-+\d.,eE \\]*+"),
    "IS": re.compile(r"[-+\d. \\]*+"),
    "TM": re.compile(r"(?: *\d\d(?::?\d\d){0,2}(?:\.\d{0,6})? *(?:\\|\Z)|(?!))*+"),
}
_UID = re.compile(r"[\d.]{1,64}")
_AGE = re.compile(r"(\d{1,3}) ?([DWMY]?)", re.IGNORECASE)
_YEARS = ("a", "y", "yr")
_PUBLIC_CODE = re.compile(r"\S{1,18}")
_CONTACT = re.compile(r"@|\d{3}\D{1,2}\d{2,3}\D\d{4}")
# What the text of a content item is, by the DCM code of its concept.
_KINDS_OF_CONCEPTS = {
    code: kind
    for kind, codes in {
        "mrn": "121030",
        "name": "113870 121008 121029",
        "dob": "121031",
        "org": "113873 121009",
        "username": "128774",
        "device": "110119 113877 113880 121000 121013 121016 121148 121193 121196 122143",
        "id": "110190 111700 111705 111706 111724 113516 113871 113872 121017 121020 121021 121022 121040 "
        "121041 121043 121121 121434 128775",
        "equipment": "111001 111003 113878 113879 121014 121015 121194 121195 122405",
    }.items()
    for code in codes.split()
}
_OPTIONS = {
    "113100": "Basic Application Confidentiality Profile",
    "113101": "Clean Pixel Data Option",
    "113103": "Clean Graphics Option",
    "113104": "Clean Structured Content Option",
    "113105": "Clean Descriptors Option",
    "113106": "Retain Longitudinal Temporal Information Full Dates Option",
    "113107": "Retain Longitudinal Temporal Information Modified Dates Option",
    "113108": "Retain Patient Characteristics Option",
}


class _Place(NamedTuple):
    is_removed: bool = False  # What identifies is still handed over, to become a known value.
    kind: str = ""  # What a code in it stands for.


class Attributes:
    def __init__(self, tree: Tree, visitor: Visitor) -> None:
        self._tree, self._visitor, self._values = tree, visitor, Values(visitor)
        telling = {re.escape(each) for each in _own(tree) if len(each) > (2 if each.isalpha() else 4)}
        self._someone = re.compile(rf"(?i)(?<![^\W_])(?:{'|'.join(sorted(telling)) or '(?!)'})(?![^\W_])")

    def cleaned(self, *, has_pixels: bool) -> Tree:
        clean, values = Tree(), self._values
        for group, tags in groupby(self._tree, lambda tag: tag >> 16):
            with self._visitor.person() if group == _PATIENT_GROUP else nullcontext():
                clean.update(self._elements(self._tree, list(tags), _Place()))
        are_real = values.dates_kept and not values.dates_moved
        dates = "UNMODIFIED" if are_real and not values.dates_cut else "MODIFIED"
        skipped = {"113101": not has_pixels, "113106": dates != "UNMODIFIED", "113107": dates != "MODIFIED"}
        codes = [
            Tree().put(CodeValue=code, CodingSchemeDesignator="DCM", CodeMeaning=meaning)
            for code, meaning in _OPTIONS.items()
            if not skipped.get(code)
        ]
        if has_pixels:
            clean.put(BurnedInAnnotation="NO")
        return clean.put(
            PatientIdentityRemoved="YES",
            DeidentificationMethod="PS3.15 basic profile with options"
            + "\\dates cut to the year" * values.dates_cut,
            DeidentificationMethodCodeSequence=codes,
            LongitudinalTemporalInformationModified=dates,
        )

    def _elements(self, tree: Tree, tags: list[int], place: _Place) -> Iterator[tuple[int, Element]]:
        for tag in tags:
            vr, value = tree[tag]
            rule = _in_context(rule_for(tag, vr), tree, place)
            goes = place.is_removed or rule.treatment is Treatment.REMOVED
            if isinstance(value, list):
                inner = _Place(goes, rule.kind)
                value = [self._item(item, inner) for item in value]
            elif isinstance(value, str) and value and (not goes or rule.kind not in ("", "date", "dob")):
                value = self._text(value, vr, rule, tree)
            elif isinstance(value, bytes) and rule.treatment is Treatment.REPLACED:
                value = b""
            if not goes:
                yield tag, Element(vr, value)

    def _item(self, item: Tree, place: _Place) -> Tree:
        clean = Tree(self._elements(item, list(item), place))
        number = item.text("NumericValue").partition(".")[0]
        is_an_age = (
            item.code("MeasurementUnitsCodeSequence") in _YEARS and number.isdecimal() and len(number) < 4
        )
        if is_an_age and (capped := self._values.years(int(number), "NumericValue")) != int(number):
            for keyword in ("FloatingPointValue", "RationalNumeratorValue", "RationalDenominatorValue"):
                clean.take(keyword)
            clean.put(NumericValue=str(capped))
        return clean

    def _text(self, text: str, vr: str, rule: Rule, around: Tree) -> str:
        if vr in _FORMS:
            return text if _FORMS[vr].fullmatch(text) else ""
        if vr in _SINGLE_VALUED:
            return self._value(text, vr, rule, around)
        return "\\".join(self._value(each, vr, rule, around).replace("\\", "/") for each in text.split("\\"))

    def _value(self, text: str, vr: str, rule: Rule, around: Tree) -> str:
        values, (treatment, keyword, kind) = self._values, rule
        match vr:
            case "DA" | "DT":
                return "19000101" if treatment is Treatment.DUMMY else values.moment(text, vr, keyword, kind)
            case "UI":
                return text if treatment is Treatment.KEPT and _UID.fullmatch(text) else values.uid(text)
            case "AS":
                return self._age(text, keyword)
            case "PN":
                with nullcontext() if keyword == "PatientName" else self._visitor.person():
                    return fitted(values.person(text, keyword), vr)
        clean = self._words(text, rule, around)
        return text if clean == text else fitted(clean, vr)

    def _words(self, text: str, rule: Rule, around: Tree) -> str:
        treatment, keyword, kind = rule
        match treatment:
            case Treatment.KEPT if text.isalpha() or not self._someone.fullmatch(text):
                return text
            case Treatment.REPLACED | Treatment.REMOVED:
                return self._values.declared(text, keyword, kind or "id")
            case Treatment.FIXED if not (self._someone.search(text) or _CONTACT.search(text)):
                return self._values.fixed(text, keyword)
            case Treatment.TERM | Treatment.FIXED | Treatment.KEPT:
                return self._values.term(text, keyword)
            case Treatment.CLEANED if keyword != "TextValue" and is_jargon(text):
                return self._values.term(text, keyword)
        concept = around.find("ConceptNameCodeSequence") if keyword == "TextValue" else None
        if concept and isinstance(concept.value, list) and concept.value:
            meaning = concept.value[0].text("CodeMeaning")
            return self._values.text(text, Hint(ROLE_FIELD, meaning, f"{keyword}.{meaning}"))
        label = label_of(keyword).replace("Name", "Description")  # `Protocol Name` is not a person's.
        return self._values.text(text, Hint(ROLE_PROSE if "\n" in text else ROLE_FIELD, label, keyword))

    def _age(self, text: str, keyword: str) -> str:
        if not (found := _AGE.fullmatch(text.strip())):
            return ""
        count, unit = int(found[1]), found[2].upper() or "Y"
        return f"{self._values.years(count, keyword) if unit == 'Y' else count:03}{unit}"


def _in_context(rule: Rule, around: Tree, place: _Place) -> Rule:
    """A code's meaning and a content item's value are whatever the elements beside them say."""
    keyword = rule.keyword
    if keyword in ("CodeValue", "LongCodeValue", "URNCodeValue", "CodeMeaning"):
        if place.kind:
            return Rule(Treatment.REPLACED, keyword, place.kind if keyword == "CodeMeaning" else "id")
        is_public = DICOM_SCHEME.fullmatch(around.text("CodingSchemeDesignator"))
        if is_public:
            is_a_code = keyword != "CodeMeaning" and _PUBLIC_CODE.fullmatch(around.text(keyword))
            return Rule(Treatment.KEPT if is_a_code else Treatment.FIXED, keyword)
    elif keyword in ("TextValue", "Date", "DateTime"):
        kind = _KINDS_OF_CONCEPTS.get(around.code("ConceptNameCodeSequence"), "")
        if keyword != "TextValue":
            return rule._replace(kind="dob") if kind == "dob" else rule
        if kind:
            return (
                Rule(Treatment.FIXED, keyword)
                if kind == "equipment"
                else Rule(Treatment.REPLACED, keyword, kind)
            )
    return rule


def _own(tree: Tree) -> Iterator[str]:
    """The names and record numbers in a file, at any depth."""
    for tag, (vr, value) in tree.items():
        if isinstance(value, list):
            for item in value:
                yield from _own(item)
        elif isinstance(value, str):
            rule = rule_for(tag, vr)
            if vr == "PN":
                yield from re.split(r"[\^=\\, ]", value)
            elif rule.kind == "mrn" or rule.keyword == "AccessionNumber":
                yield from map(str.strip, value.split("\\"))
